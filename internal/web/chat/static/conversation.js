// Keeps a copy of one conversation up to date.

import { SilenceError } from "./http.js";
import { backOff, pause } from "./retry.js";

/** @typedef {{id: string, name: string, type: string}} Attachment */
/** @typedef {{id: string, role: string, text: string, created_at: string, action?: string, code?: string, params?: object, attachments?: Attachment[]}} Message */
/** @typedef {{id: string, conversation: string, state: string, summary: string, digest: string, fields?: {label: string, value: string}[]}} Action */

/**
 * What it takes to show an action apart from its conversation.
 * @typedef {object} ActionView
 * @property {Action} action
 * @property {Message | undefined} notice The latest notice about it.
 * @property {string | undefined} status The result of sending the customer's last verdict.
 * @property {(action: Action, verdict: "approve" | "reject") => Promise<void>} decide
 */

/**
 * @param {string} state A conversation's state.
 * @param {boolean} staffJoined
 * @returns {string} The key of the words for it.
 */
export function stateKey(state, staffJoined) {
  if (state === "with_human") return staffJoined ? "with_human" : "waiting_human";
  return state === "closed" ? "closed" : "ongoing";
}

export class Conversation {
  state = "idle";
  staffJoined = false;
  /** @type {string | undefined} */
  locale;
  messages = [];
  actions = new Map(); // by ID
  replies = new Map(); // the text so far, by message ID
  usingTool = false;
  offline = false;
  streaming = false;

  #api;
  #onChange;
  #verdicts = new Map(); // by action ID
  #lastEvent = 0;
  #abortOnLeave = new AbortController();
  #signal;
  #sessionSignal;

  // Without an ID, it is a conversation that the first message will start.
  constructor(api, signal, id, onChange) {
    this.id = id;
    this.loaded = !id;
    this.#api = api;
    this.#sessionSignal = signal;
    this.#signal = AbortSignal.any([signal, this.#abortOnLeave.signal]);
    this.#onChange = onChange;
  }

  get #path() {
    return `v1/conversations/${this.id}`;
  }

  /** @returns {number} The ID of the latest event that this copy includes. */
  get lastEvent() {
    return this.#lastEvent;
  }

  leave() {
    this.#abortOnLeave.abort();
  }

  // Follows the conversation until it is left, or until the server says that it no longer exists.
  async follow(onNotFound) {
    for (let failures = 0; !this.#signal.aborted; ) {
      // Over HTTP/1 a browser has six connections for all its tabs, so a hidden tab keeps none open.
      if (document.hidden) {
        await pause(60_000);
        continue;
      }
      const hidden = new AbortController();
      document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
      try {
        await this.#connect(AbortSignal.any([this.#signal, hidden.signal]), () => (failures = 0));
      } catch (error) {
        if (this.#signal.aborted) return;
        if (error.status === 404) return onNotFound();
        this.offline = failures > 0 || error instanceof SilenceError; // a single quick failure shows no banner
        this.#onChange();
      } finally {
        this.streaming = false;
        hidden.abort();
      }
      await backOff(failures++);
      if (!this.#signal.aborted) await this.#api.renew(); // if this fails, the current token may still work
    }
  }

  async #connect(signal, onOpen) {
    const snapshot = await this.#api.get(this.#path, signal);
    this.#lastEvent = 0; // after a restore, the server is behind this copy
    this.replies.clear(); // the server sends the partial text again
    this.merge(snapshot);
    const opened = () => {
      this.offline = false;
      this.streaming = true;
      onOpen();
      this.#onChange();
    };
    await this.#api.follow(`${this.#path}/events`, signal, this.#lastEvent, opened, (...event) => this.#apply(...event));
  }

  /**
   * Reads the conversation once.
   * @returns {Promise<void>}
   */
  async reload() {
    const before = this.#lastEvent;
    const snapshot = await this.#api.get(this.#path, this.#signal);
    if (this.#lastEvent === before) this.#lastEvent = 0; // after a restore, the server is behind this copy
    this.merge(snapshot);
  }

  /**
   * @param {string} id An action's ID.
   * @returns {ActionView | undefined} The result is undefined if this copy lacks the action.
   */
  view(id) {
    const action = this.actions.get(id);
    const notice = this.messages.findLast((m) => m.action === id);
    return action && { action, notice, status: this.verdictStatus(action), decide: (...verdict) => this.decide(...verdict) };
  }

  // Applies a snapshot that a request returned, unless the stream is ahead of it.
  merge({ state, staff_joined, locale, messages, actions, last_event }) {
    if (Number(last_event) < this.#lastEvent) return;
    Object.assign(this, { state, staffJoined: Boolean(staff_joined), locale, messages, actions: new Map(actions.map((a) => [a.id, a])), loaded: true });
    this.#lastEvent = Number(last_event);
    this.#afterUpdate();
  }

  /**
   * Shows a message that the server has stored, unless the stream was quicker. The stream then puts it in its place.
   * @param {Message} message
   * @returns {void}
   */
  addSent(message) {
    if (!this.messages.some((m) => m.id === message.id)) this.messages.push(message);
    this.#afterUpdate();
  }

  #apply(type, data, id) {
    if (id && id <= this.#lastEvent) return;
    this.#lastEvent = id || this.#lastEvent;
    this.usingTool = type === "progress";
    switch (type) {
      case "message":
        this.messages = [...this.messages.filter((m) => m.id !== data.id), data];
        this.staffJoined ||= data.code === "taken_over";
        break;
      case "action": this.actions.set(data.id, data); break;
      case "state":
        this.state = data.state;
        this.staffJoined &&= data.state === "with_human";
        break;
      case "delta": this.replies.set(data.message, (this.replies.get(data.message) ?? "") + data.text); break;
      case "retract": this.replies.delete(data.message); break;
    }
    this.#afterUpdate();
  }

  #afterUpdate() {
    for (const { id } of this.messages) this.replies.delete(id);
    this.#onChange();
  }

  // Sends a verdict on an action as it was shown. It is never retried automatically.
  async decide({ id, digest }, verdict) {
    this.#verdicts.set(id, { status: "sending" });
    this.#onChange();
    let status;
    try {
      // The verdict is still sent if the customer opens another conversation during the check of who they are.
      await this.#api.post(`v1/actions/${id}/decisions`, this.#sessionSignal, { verdict, digest });
    } catch (error) {
      status = error.status === 409 ? "changed" : "undecided";
    }
    // The reply has no event ID, so it can't be ordered against the stream. A fresh read can.
    await this.#api.get(this.#path, this.#signal).then((snapshot) => this.merge(snapshot), () => {});
    const now = this.actions.get(id);
    const arrived = now?.digest === digest && now.decisions.some((d) => d.role === "customer" && d.verdict === verdict && d.digest === digest);
    this.#verdicts.set(id, { status: arrived ? undefined : status, state: now?.state });
    this.#onChange();
  }

  // Returns the status of the last verdict on an action, unless the state of the action has changed since then.
  verdictStatus({ id, state }) {
    const decision = this.#verdicts.get(id);
    return decision?.status === "sending" || decision?.state === state ? decision.status : undefined;
  }
}
