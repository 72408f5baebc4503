// Decides what a person sees first: where they left off, or else what is newest.

import { GUEST, guest } from "./guest.js";
import { isProved, pass } from "./pass.js";
import { tab } from "./storage.js";
import { findUnsent, hasArrived } from "./unsent.js";

/**
 * @typedef {object} View
 * @property {string | null} conversation
 * @property {string} draft
 * @property {import("./outbox.js").Outgoing[]} [outbox]
 * @property {import("./uploads.js").Upload[]} [uploads]
 * @property {[string, string][]} [elsewhere]
 * @property {import("./proof.js").ProofState} [proof]
 */

export const joinTexts = (...texts) => texts.filter(Boolean).join("\n");

// A visitor has a place of their own, so a customer's draft outlasts a sign-in that expires.
const keyOf = (person) => (person === GUEST ? "guest view" : isProved(person) ? "proved view" : "view");

// Any other conversation is answered by email, in Chatwoot or through a bridge.
const isChat = (c) => !c.external_id && (!c.channel || c.channel === "email_code");

/**
 * Keeps a view for the next page in this tab.
 * @param {import("./api.js").Person} person
 * @param {View} view
 * @returns {void}
 */
export function saveView(person, view) {
  tab.set(keyOf(person), { person, ...view });
  if (person === GUEST && view.conversation) tab.set("guest conversation", view.conversation); // a claim must name one, even from an empty chat
}

/**
 * Returns the view to start with. It rejects if the server gives no answer.
 * @param {import("./session.js").Session} session
 * @param {import("./api.js").API} api
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function firstView(session, api, signal) {
  const { person, unread } = session;
  if (tab.get(keyOf(person))?.person !== person) tab.set(keyOf(person), null);
  const saved = tab.get(keyOf(person));
  if (isProved(person)) return saved ?? { conversation: pass.conversation, draft: leaveGuest() };
  const unsent = person === GUEST ? null : findUnsent(person);
  if (person === GUEST && !guest.token) return { conversation: null, draft: saved?.draft ?? "", outbox: saved?.outbox.filter((entry) => !entry.conversation) };

  const claimed = person !== GUEST && (await claim(api, signal));
  const checked = unread.refresh();
  if (claimed?.conversation) return { ...saved, conversation: claimed.conversation, draft: joinTexts(saved?.draft, claimed.draft) };
  if (saved) return { ...saved, draft: joinTexts(saved.draft, claimed?.draft) };

  const [all] = await Promise.all([session.list(), checked]);
  const find = (id) => all.find((c) => c.id === id);
  const openID = (c) => (c && c.state !== "closed" ? c.id : null);
  const lost = unsent?.outbox.filter((entry) => !hasArrived(entry, find(entry.conversation)?.messages ?? [])) ?? [];
  const draft = joinTexts(...lost.map(({ text }) => text), unsent?.draft, claimed?.draft);
  return { draft, conversation: unsent && draft ? openID(find(unsent.conversation)) : unread.chats[0] ?? openID(all.find(isChat)) };
}

/**
 * Gives the conversations of this tab's guest to the customer who has signed in, and forgets the guest.
 * @returns {Promise<View>} The conversation is null if there was none, or if the server refused.
 */
async function claim(api, signal) {
  const last = tab.get("guest conversation");
  let conversation = null;
  if (last && guest.claimable) {
    try {
      ({ id: conversation } = await api.post(`v1/conversations/${last}/claim`, signal, { guest_token: guest.claimable }));
    } catch (error) {
      if (![401, 403, 404, 409, 422].includes(error.status)) throw error;
    }
  }
  signal.throwIfAborted();
  return { conversation, draft: leaveGuest() };
}

/**
 * Forgets this tab's guest.
 * @returns {string} What they had not sent.
 */
function leaveGuest() {
  const view = tab.get(keyOf(GUEST));
  guest.forget();
  for (const name of [keyOf(GUEST), "guest conversation"]) tab.set(name, null);
  return joinTexts(...(view?.outbox ?? []).map(({ text }) => text), view?.draft);
}
