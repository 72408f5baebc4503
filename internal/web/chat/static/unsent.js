// Keeps a customer's unsent text for a day after their tab has closed. It comes back as a draft, so
// nothing is sent later without a click.

import { browser } from "./storage.js";

const lifeMs = 24 * 3600_000;

// This is wider than the server's test for a card number, because the customer can type a number again.
const longNumber = /\p{Nd}(?:[\s.,\/\p{Pd}]{0,3}\p{Nd}){11,}/gu;
const mask = (text) => text.replace(longNumber, (number) => number.replace(/\p{Nd}/gu, "•"));

/** @typedef {import("./outbox.js").Outgoing} Outgoing */
/** @typedef {{conversation: string | null, draft: string, outbox: Outgoing[]}} Unsent */

/**
 * @param {import("./api.js").Person} person
 * @param {Unsent} unsent
 * @returns {void}
 */
export function keepUnsent(person, { conversation, draft, outbox }) {
  if (!draft && !outbox.length) return forgetUnsent();
  outbox = outbox.map(({ text, conversation, place }) => ({ text: mask(text), conversation, place }));
  browser.set("unsent", { person, conversation, draft: mask(draft), outbox, at: Date.now() });
}

/** @returns {void} */
export function forgetUnsent() {
  browser.set("unsent", null);
}

/**
 * Returns the person's unsent text. It deletes any that is somebody else's, or is too old.
 * @param {import("./api.js").Person} person
 * @returns {Unsent | null}
 */
export function findUnsent(person) {
  const kept = browser.get("unsent");
  if (kept?.person === person && Date.now() - kept.at < lifeMs) return kept;
  forgetUnsent();
  return null;
}

/**
 * Reports whether a message is in its conversation, although the reply to sending it has not come.
 * @param {Outgoing} entry
 * @param {import("./conversation.js").Message[]} messages
 * @returns {boolean}
 */
export function hasArrived({ text, place }, messages) {
  const sent = [...text];
  const matches = (stored) => stored.length === sent.length && stored.every((char, i) => char === sent[i] || char === "•" || sent[i] === "•");
  return messages.slice(place ?? Infinity).some((m) => m.role === "customer" && matches([...m.text]));
}
