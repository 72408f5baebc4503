// Lays a conversation out as rows, and redraws only those that have changed.

import { card } from "./card.js";
import { $, dates, externalLink, h, icon, invisibleInProse, markInvisible, time, words } from "./dom.js";
import { linkify } from "./linkify.js";
import { markdown } from "./markdown.js";

const log = $("#log");
const longGap = 30 * 60_000;
const statesOnly = /^action_(awaiting_customer|awaiting_review|approved|running|accepted|unknown|succeeded|failed|denied|rejected|withdrawn|expired)$/;
let drawn = new Map(); // {signature, element}, by key
let drawnDates; // changes with the language

/** @typedef {{key: string, signature: string, draw: () => HTMLElement}} Row Its signature changes when its content does. */

const row = (key, content, draw) => ({ key, signature: JSON.stringify([content]), draw });

/**
 * @typedef {object} Transcript
 * @property {import("./conversation.js").Conversation} conversation
 * @property {import("./outbox.js").Outgoing[]} unsent
 * @property {import("./elsewhere.js").PlacedAction[]} elsewhere
 * @property {import("./attachments.js").Attachments} attachments
 * @property {(() => void) | undefined} signIn This is set for a guest who has a way to sign in.
 * @property {(() => void) | undefined} prove This is set for a guest who can ask for a mailed code.
 */

/**
 * Draws a conversation, or nothing.
 * @param {Transcript | undefined} transcript
 * @returns {void}
 */
export function drawTranscript(transcript) {
  drawRows(transcript ? rows(transcript) : []);
}

/**
 * Draws one action alone, or nothing.
 * @param {import("./conversation.js").ActionView | undefined} view
 * @returns {void}
 */
export function drawAction(view) {
  drawRows(view ? actionRows(view) : []);
}

/**
 * @param {Iterable<Row>} wanted
 * @returns {void}
 */
function drawRows(wanted) {
  const focused = document.activeElement.closest(".card")?.id;
  const before = drawn;
  drawn = new Map();
  for (const { key, signature, draw } of wanted) {
    const current = drawnDates === dates && before.get(key)?.signature === signature;
    drawn.set(key, current ? before.get(key) : { signature, element: draw() });
  }
  drawnDates = dates;
  for (const [key, old] of before) if (drawn.get(key) !== old) old.element.remove();
  let next = log.firstChild;
  for (const { element } of drawn.values()) {
    if (element === next) next = next.nextSibling;
    else log.insertBefore(element, next);
  }
  if (focused && document.activeElement === document.body) drawn.get(focused)?.element.focus({ preventScroll: true });
}

function* rows({ conversation, unsent, elsewhere, attachments, signIn, prove }) {
  const { messages, actions, replies, state, usingTool } = conversation;
  const placed = new Map(); // by action ID: the number of messages before its card, not counting notices
  const lastNotices = new Map(messages.map((m) => [m.action, m]));
  const cardRow = (action) => {
    const status = conversation.verdictStatus(action);
    return row(action.id, [action, status], () => card(action, status, (...verdict) => conversation.decide(...verdict)));
  };

  const elsewhereRows = (place) => elsewhere.filter((view) => view.place === place).flatMap((view) => [
    row(`${view.action.id} origin`, null, () => h("p.when.elsewhere", {}, words.elsewhere)),
    ...actionRows(view),
  ]);

  const needsSignIn = (signIn || prove) && messages.findLast((m) => m.code === "sign_in_needed");
  let messageCount = 0;
  for (const [i, message] of messages.entries()) {
    yield* elsewhereRows(i);
    const { id, role, text, created_at, sources } = message;
    if (i === 0 || Date.parse(created_at) - Date.parse(messages[i - 1].created_at) > longGap) {
      yield row(`${id} time`, null, () => h("p.when", {}, time(created_at)));
    }
    if (role !== "notice") {
      messageCount++;
      yield row(id, text, () => bubble(role, text, attachments.draw(message.attachments), sources && links(sources)));
      continue;
    }
    // A card is shown at the position of its first notice. Until the next message it
    // replaces its notices, unless the last says more than the card.
    const action = actions.get(message.action);
    if (action && !placed.has(action.id)) {
      placed.set(action.id, messageCount);
      yield cardRow(action);
    }
    const nextToCard = action && placed.get(action.id) === messageCount;
    if (!nextToCard || (lastNotices.get(action.id) === message && saysMore(message))) {
      yield row(id, nextToCard, () => notice(message, !nextToCard && action?.id));
    }
  }

  if (needsSignIn) {
    yield row(`${needsSignIn.id} choices`, [Boolean(signIn), Boolean(prove)], () => h("div.choices", {},
      signIn && h("button.button.primary.sign-in", { onclick: signIn }, words.sign_in),
      prove && h("button.button.prove", { onclick: prove }, words.code_offer)));
  }
  for (const action of actions.values()) if (!placed.has(action.id)) yield cardRow(action);
  yield* elsewhereRows(messages.length);
  for (const [id, text] of replies) yield row(id, [text], () => bubble("agent.partial", text));
  for (const { key, text, files, status } of unsent) {
    yield row(key, status, () => bubble("customer.unsent", text, attachments.draw(files), h(`p.delivery.${status}`, { role: "status" }, words[status])));
  }
  if (state === "working" && !replies.size) {
    const label = usingTool ? words.working : words.thinking;
    yield row("progress", label, () => h("p.progress", {}, h("span.dots", {}, h("i"), h("i"), h("i")), label));
  }
}

/**
 * Lays out an action apart from its conversation: its card, and the latest notice once there is something to report.
 * @param {import("./conversation.js").ActionView} view
 * @returns {Generator<Row>}
 */
function* actionRows({ action, notice: latest, status, decide }) {
  const asking = action.state === "awaiting_customer";
  yield row(action.id, [action, status], () => {
    const element = card(action, status, decide);
    element.classList.add("apart");
    return element;
  });
  if (latest && (!asking || saysMore(latest))) yield row(latest.id, null, () => notice(latest));
  if (asking) yield row(`${action.id} caution`, null, () => h("p.caution", {}, words.caution));
}

/**
 * @param {import("./conversation.js").Message} notice A notice about an action.
 * @returns {boolean} Whether the notice says more than the action's card.
 */
function saysMore({ code, params }) {
  return Boolean(params?.notes) || !statesOnly.test(code);
}

function bubble(kind, text, ...below) {
  const [role] = kind.split(".");
  const format = { agent: markdown, staff: linkify }[role] ?? String;
  return h(`div.message.${kind}`, {},
    h(role === "staff" ? "p.who" : "p.who.visually-hidden", {}, words[role]),
    text && h("div.text", { dir: "auto" }, format(text)),
    below);
}

// A relative URL starts from the server's root, as this page's own URLs do.
function links(sources) {
  const link = ({ title, url }) => h("li", {}, externalLink(url, title));
  return h("div.sources", {}, h("p", {}, words.sources), h("ul", {}, sources.filter(({ url }) => /^(https?:\/\/|help\/)/i.test(url)).map(link)));
}

function notice(message, cardID) {
  const view = () => document.getElementById(cardID).focus();
  return h("div.notice", { role: "note", ariaLabel: words.notice },
    icon("info"),
    h("p", { dir: "auto" }, noticeText(message)),
    cardID && h("button.link", { onclick: view }, words.view));
}

// A reviewer's reason for declining can have links. The rest of a notice can't, since the model chooses what a summary shows.
function noticeText({ text, code, params }) {
  const marked = (part) => markInvisible(part, invisibleInProse);
  const start = code === "action_rejected" && params?.notes ? text.lastIndexOf(params.notes) : -1;
  if (start < 0) return marked(text);
  const reason = marked(params.notes).map((part) => (typeof part === "string" ? linkify(part) : part));
  return [marked(text.slice(0, start)), reason.flat(), marked(text.slice(start + params.notes.length))].flat();
}
