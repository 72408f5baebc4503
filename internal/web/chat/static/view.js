// Draws the chat from a session, or draws it with no customer's content.

import { concealDraft, showDraft } from "./composer.js";
import { concealContent } from "./conceal.js";
import { stateKey } from "./conversation.js";
import { $, setText, settings, words } from "./dom.js";
import { GUEST } from "./guest.js";
import { drawProof } from "./proof-form.js";
import { followsEnd, keepPlace, recordScroll } from "./scroll.js";
import { drawTranscript } from "./transcript.js";
import { drawTray } from "./tray.js";

/** @type {(() => void) | undefined} This is set while the customer's content is concealed. */
let restoreContent;

$("#scroller").onscroll = () => restoreContent || recordScroll(); // an empty view has no position

/**
 * Drops the content for good, whether or not it is concealed.
 * @returns {void}
 */
export function clearView() {
  restoreContent = undefined;
  $("#spoken").replaceChildren();
  drawTranscript();
  drawProof();
  drawTray();
}

/**
 * @param {import("./session.js").Session | null} session It is null if nobody is signed in.
 * @param {boolean} historyShown
 * @param {(() => void) | undefined} startSignIn This is set if the visitor has a way to sign in.
 * @returns {HTMLElement | undefined} The element that should get the focus, once there is one.
 */
export function drawChat(session, historyShown, startSignIn) {
  const restored = restoreContent !== undefined;
  restoreContent?.();
  restoreContent = undefined;

  const conversation = session?.conversation?.loaded ? session.conversation : undefined;
  const unsent = conversation ? session.unsent : [];
  const elsewhere = conversation ? session.elsewhere.place(conversation.messages.length) : [];
  const chatting = conversation && !historyShown;
  const blank = !conversation?.messages.length && !unsent.length;
  const closed = conversation?.state === "closed";
  const withStaff = conversation?.state === "with_human";
  const isGuest = session?.person === GUEST;
  const proving = conversation && !closed && session.proof.state.step && session.proof.state.conversation === conversation.id;
  const prove = isGuest && settings.codes && !closed && !proving ? () => session.proof.open(conversation.id) : undefined;

  for (const [selector, shown] of Object.entries({
    "#offline": session?.offline || session?.conversation?.offline,
    "#loading": session !== null && !conversation && !historyShown,
    "#signed-out": session === null,
    "#welcome": chatting && blank,
    "#log": chatting && (!blank || elsewhere.length > 0),
    "#history": historyShown,
    "#show-history": session?.conversation && !historyShown,
    "#back": historyShown,
    "#new": session?.conversation,
    "#closed": closed,
    "#composer": !closed && !proving,
    "#person": !closed && !withStaff,
    footer: chatting,
  })) $(selector).hidden = !shown;

  setText($("#subtitle"), withStaff ? words[stateKey(conversation.state, conversation.staffJoined)] : words.subtitle);
  setText($("#refusal"), session?.refusal ?? "");
  setText($("#sign-in"), startSignIn ? words.sign_in : words.retry);
  showDraft(session?.draft ?? "", Boolean(conversation && session.uploads.of(conversation.id).some(({ attachment }) => attachment)));
  drawTranscript(conversation && { conversation, unsent, elsewhere, attachments: session.attachments, signIn: isGuest ? startSignIn : undefined, prove });
  const field = proving ? "#proof-field" : "#text";
  if (drawProof(proving ? session.proof : undefined) && document.hasFocus()) $(field).focus();
  drawTray(conversation && session);
  keepPlace(chatting, restored);

  if (chatting && followsEnd) for (const seen of [conversation, ...session.elsewhere.asking]) session.unread.seen(seen);
  markList(Boolean(session?.unread.chats.some((id) => id !== conversation?.id)));
  if (chatting) return $(closed ? "#start-again" : field);
  return session === null ? $("#sign-in") : undefined;
}

function markList(unread) {
  $("#show-history").classList.toggle("unread", unread);
  $("#show-history").ariaLabel = unread ? `${words.history}: ${words.unread}` : words.history;
}

/**
 * @param {import("./session.js").Session | null | undefined} session
 * @param {boolean} failed Whether the check of who is signed in has failed.
 * @returns {void}
 */
export function drawConcealed(session, failed) {
  if (!restoreContent) {
    recordScroll();
    restoreContent = concealContent();
  }
  for (const id of ["signed-out", "welcome", "log", "history", "show-history", "back", "new", "latest", "unanswered", "closed"]) $(`#${id}`).hidden = true;
  $("#offline").hidden = !failed;
  $("#loading").hidden = false;
  $("footer").hidden ||= failed || !session?.conversation;
  $("#spoken").replaceChildren();
  setText($("#subtitle"), words.subtitle);
  for (const id of ["refusal", "proof-address"]) setText($(`#${id}`), "");
  concealDraft();
  drawTray();
}
