// Sends messages in order, and keeps each until the server has accepted or refused it.

import { backOff, pause } from "./retry.js";

/**
 * @typedef {object} Outgoing
 * @property {string} key Its idempotency key, which makes trying again safe.
 * @property {string} text
 * @property {import("./conversation.js").Attachment[]} [files]
 * @property {string | null} conversation
 * @property {number} [place] How many messages the conversation had when this one was first sent.
 * @property {"sending" | "unsent" | "too_fast"} status
 */

export class Outbox {
  /** @type {Outgoing[]} The oldest is first. */
  entries = [];
  #sending = false;
  #signal;
  #handlers;

  /**
   * @param {AbortSignal} signal Is aborted when the person changes.
   * @param {{deliver: (entry: Outgoing) => Promise<void>, onRefused: (entry: Outgoing, error: import("./http.js").HTTPError) => void, onChange: () => void}} handlers
   */
  constructor(signal, handlers) {
    this.#signal = signal;
    this.#handlers = handlers;
  }

  /** @returns {void} */
  add(conversation, text, files) {
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID needs HTTPS
    this.entries.push({ key, text, files, conversation, status: "sending" });
    this.#handlers.onChange();
    this.flush();
  }

  /** @returns {Promise<void>} */
  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    const { deliver, onRefused, onChange } = this.#handlers;
    for (let entry, failures = 0; (entry = this.entries[0]) && !this.#signal.aborted; onChange()) {
      try {
        await deliver(entry);
        failures = 0;
      } catch (error) {
        if (![400, 404, 409, 413, 422].includes(error.status)) {
          entry.status = error.status === 429 ? "too_fast" : "unsent";
          onChange();
          await Promise.all([pause(error.retryAfter || 0), backOff(failures++)]);
          continue;
        }
        onRefused(entry, error);
      }
      this.entries.shift();
    }
    this.#sending = false;
  }
}
