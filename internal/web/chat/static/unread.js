// Knows which conversations have messages that the customer has not read, and tells the server when they have.

export class Unread {
  /** @type {string[]} The IDs of the conversations, the latest first. */
  chats = [];
  /** @type {Map<string, string>} The last message that has been marked as read, by conversation. */
  #marked = new Map();
  #refreshes = 0; // in progress
  #api;
  #signal;
  #onChange;

  /**
   * @param {import("./api.js").API} api
   * @param {AbortSignal} signal Is aborted when the person changes.
   * @param {() => void} onChange
   */
  constructor(api, signal, onChange) {
    this.#api = api;
    this.#signal = signal;
    this.#onChange = onChange;
  }

  /** @returns {Promise<void>} It never rejects, because the chat works without the dots. */
  async refresh() {
    if (!this.#api.token) return;
    this.#refreshes++;
    const reply = await this.#api.get("chat/unread", this.#signal).catch(() => this);
    this.#refreshes--;
    this.chats = reply.chats ?? [];
    this.#onChange();
  }

  /**
   * Notes that the end of a conversation is on the screen.
   * @param {import("./conversation.js").Conversation} conversation
   * @returns {void}
   */
  seen({ id, messages, state, lastEvent }) {
    if (this.#refreshes) return; // its answer must not depend on which request arrives first
    this.chats = this.chats.filter((other) => other !== id);
    const last = messages.at(-1);
    if (!last || last.role === "customer" || state === "working" || this.#marked.get(id) === last.id) return;
    this.#marked.set(id, last.id);
    this.#api.markRead(id, lastEvent, this.#signal).catch(() => this.#marked.delete(id)); // the next drawing tries again
  }
}
