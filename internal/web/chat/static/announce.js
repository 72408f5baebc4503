// Tells a screen reader about new messages.

import { $, h, words } from "./dom.js";
import { markdown } from "./markdown.js";

/** @typedef {import("./conversation.js").Message} Message */

/** Finds the messages that one person has not been told about. */
export class News {
  /** @type {{id?: string | null, count?: number}} How many of a conversation's messages are known. */
  #known = {};
  /** @type {Set<string>} */
  #knownNotices = new Set();

  /**
   * Returns what others have added to a conversation since the last call. Its earlier messages are not news.
   * @param {import("./conversation.js").Conversation} conversation
   * @returns {Message[]}
   */
  messages({ id, messages }) {
    const added = this.#known.id === id ? messages.slice(this.#known.count) : [];
    this.#known = { id, count: messages.length };
    return added.filter((m) => m.role !== "customer");
  }

  /**
   * Returns the latest notice of each request, unless an earlier call has returned it.
   * @param {import("./conversation.js").ActionView[]} requests
   * @returns {Message[]}
   */
  notices(requests) {
    const added = requests.flatMap(({ notice }) => (notice && !this.#knownNotices.has(notice.id) ? [notice] : []));
    for (const { id } of added) this.#knownNotices.add(id);
    return added;
  }
}

/**
 * Has a screen reader say these messages.
 * @param {Message[]} messages
 * @returns {void}
 */
export function announce(messages) {
  for (const { role, text } of messages) {
    const line = h("div", {}, `${words[role]}: `, role === "agent" ? spokenText(text) : text);
    $("#spoken").append(line);
    setTimeout(() => line.remove(), 10_000);
  }
}

/**
 * @param {string} text The agent's Markdown.
 * @returns {string} Its words, with spaces between blocks, so that the cells 1 and 2 are not read as 12.
 */
function spokenText(text) {
  const reply = h("div", {}, markdown(text));
  for (const block of reply.querySelectorAll("p, h3, pre, ul, ol, li, th, td, br")) block.before(" ");
  return reply.textContent.trim();
}
