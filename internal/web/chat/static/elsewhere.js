// Keeps track of the actions that ask for the customer's answer outside the conversation in view, such as an outside agent's.
// It polls, because over HTTP/1 a browser has too few connections for a stream to each of their conversations.

import { isOpen } from "./card.js";
import { Conversation } from "./conversation.js";
import { pause } from "./retry.js";

const intervalMs = 15_000;
const afterVerdictMs = 250; // doubles with each poll, until it reaches intervalMs

/** @typedef {import("./conversation.js").Action} Action */

/**
 * An action from another conversation. Its place is the number of messages above it in the conversation in view.
 * @typedef {import("./conversation.js").ActionView & {place: number}} PlacedAction
 */

export class Elsewhere {
  /** @type {Map<string, {copy: Conversation, place?: number}>} By action ID. An action stays after its answer, to show the outcome. */
  #tracked = new Map();
  /** @type {string | null} The ID of the conversation in view, which shows its own actions. */
  #inView = null;
  #intervalMs = intervalMs;
  /** @type {PromiseWithResolvers<void>} */
  #woken = Promise.withResolvers();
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

  /**
   * Polls while the tab is visible, until the person changes. The first call of setInView starts the first poll.
   * @param {[string, string][]} saved The value of unfinished before the page was loaded.
   * @returns {Promise<void>}
   */
  async watch(saved) {
    for (const [id, conversation] of saved) this.#track(id, conversation);
    while (!this.#signal.aborted) {
      await Promise.race([pause(this.#intervalMs), this.#woken.promise]);
      this.#woken = Promise.withResolvers();
      this.#intervalMs = Math.min(2 * this.#intervalMs, intervalMs);
      if (!document.hidden) await this.#poll().catch(() => {}); // the next poll tries again
    }
  }

  /**
   * Polls now, or as soon as the poll in progress has ended.
   * @returns {void}
   */
  wake() {
    this.#woken.resolve();
  }

  /**
   * Notes which conversation is in view. Unless the last one has just been given this ID, ended
   * actions are dropped and the others move to the end.
   * @param {string | null} id
   * @param {boolean} justStarted
   * @returns {void}
   */
  setInView(id, justStarted) {
    this.#inView = id;
    if (justStarted) return;
    const kept = new Map(this.unfinished);
    for (const [action, entry] of this.#tracked) {
      if (!kept.has(action) || entry.copy.id === id) this.#tracked.delete(action);
      entry.place = undefined;
    }
    this.wake();
  }

  /** @returns {[string, string][]} The ID of each action whose outcome has not been seen, and that of its conversation. */
  get unfinished() {
    return [...this.#tracked].flatMap(([id, { copy }]) => (copy.actions.has(id) && !isOpen(copy.actions.get(id)) ? [] : [[id, copy.id]]));
  }

  /** @returns {Conversation[]} The conversations of the actions that ask for an answer. */
  get asking() {
    return [...this.#tracked].flatMap(([id, { copy }]) => (copy.actions.get(id)?.state === "awaiting_customer" ? copy : []));
  }

  /**
   * Returns the actions to show. One that is new goes below the messages that there are now.
   * @param {number} messageCount
   * @returns {PlacedAction[]}
   */
  place(messageCount) {
    return [...this.#tracked].flatMap(([id, entry]) => {
      const view = entry.copy.view(id);
      if (!view) return [];
      entry.place = Math.min(entry.place ?? Infinity, messageCount);
      /** @type {typeof view.decide} */
      const decide = async (action, verdict) => {
        await view.decide(action, verdict);
        this.#intervalMs = afterVerdictMs;
        this.wake();
      };
      return [{ ...view, decide, place: entry.place }];
    });
  }

  /**
   * @param {string} id An action's ID.
   * @param {string} conversation The ID of its conversation.
   * @returns {void}
   */
  #track(id, conversation) {
    if (this.#tracked.has(id) || conversation === this.#inView) return;
    const shared = [...this.#tracked.values()].find(({ copy }) => copy.id === conversation);
    this.#tracked.set(id, { copy: shared?.copy ?? new Conversation(this.#api, this.#signal, conversation, this.#onChange) });
  }

  /** @returns {Promise<Action[]>} About the oldest 100 actions that wait for the customer. Large ones take several pages. */
  async #confirmations() {
    const all = [];
    for (let cursor = ""; cursor !== null && all.length < 100; ) {
      const page = await this.#api.get(`v1/confirmations${cursor && `?cursor=${cursor}`}`, this.#signal);
      all.push(...page.items);
      cursor = page.next ?? null;
    }
    return all;
  }

  /**
   * Finds new actions, and reads the conversation of each one that has changed, for its notices.
   * @returns {Promise<void>}
   */
  async #poll() {
    const items = await this.#confirmations();
    const before = this.#tracked.size;
    for (const { id, conversation } of items) this.#track(id, conversation);
    if (this.#tracked.size > before) this.#onChange();

    for (const [id, { copy }] of this.#tracked) {
      const known = copy.actions.get(id);
      if (known && !isOpen(known)) continue;
      try {
        const latest = items.find((action) => action.id === id) ?? (await this.#api.get(`v1/actions/${id}`, this.#signal));
        if (JSON.stringify(latest) !== JSON.stringify(known)) await copy.reload();
      } catch (error) {
        if (error.status !== 404) throw error;
        this.#tracked.delete(id); // it has been erased
        this.#onChange();
      }
    }
  }
}
