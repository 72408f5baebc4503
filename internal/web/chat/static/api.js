// Calls the API as the customer, or as a guest.

import { GUEST, guest } from "./guest.js";
import { request, upload } from "./http.js";
import { isProved, isVisitor, pass } from "./pass.js";
import { readEvents } from "./stream.js";

// Parses JSON, giving each number as a string of its digits, which JSON.parse would round.
function parse(json) {
  return JSON.parse(json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g, (string, number) => (number ? `"${number}"` : string)));
}

const read = async (response) => (response.status === 204 ? null : parse(await response.text()));

/**
 * A person is a customer together with whoever acts for them, as a string that is only for comparing.
 * @typedef {string} Person
 */

// Each request takes a signal that is aborted when the person changes. A request
// with an aborted signal is not sent, so none is sent with the next person's token.
export class API {
  #signIn;
  /** @type {Promise<string> | undefined} This is set while a guest's token is being made. */
  #newGuest;
  /** @type {Promise<void> | undefined} Resolves when the last code has been accepted or refused. */
  #proving;

  /** @param {import("./signin.js").SignIn} signIn */
  constructor(signIn) {
    this.#signIn = signIn;
  }

  /** @returns {string} The result is empty for a guest who has not written yet, and so has nothing to read. */
  get token() {
    if (isProved(this.#signIn.person)) return pass.token;
    return this.#signIn.person === GUEST ? guest.token : this.#signIn.token;
  }

  /**
   * Gets a new token if the host can give one.
   * @returns {Promise<boolean>} Whether the host gave one.
   */
  renew() {
    return this.#signIn.check();
  }

  async #send(path, options, transport = request) {
    const { token } = this;
    try {
      return await transport(token, path, options);
    } catch (error) {
      await this.#proving; // the right code ends the guest's token and conversation before its own reply arrives
      if (error.status !== 401 || options.signal.aborted) throw error;
      if (isVisitor(this.#signIn.person)) {
        this.forgetVisitor(); // the token has expired, or another tab has signed in
      } else {
        await this.#signIn.verify(token);
      }
      return transport(this.token, path, options);
    }
  }

  /**
   * Forgets the token of a guest, or of one who has proved an address. The visitor is then a guest.
   * @returns {void}
   */
  forgetVisitor() {
    (isProved(this.#signIn.person) ? pass : guest).forget();
    this.#signIn.restart();
  }

  /**
   * Gives a mailed code. If it is right, the person changes before this resolves.
   * @returns {Promise<void>}
   */
  async prove(conversation, signal, code) {
    await this.#beforeWrite(signal);
    const options = { signal, method: "POST", body: JSON.stringify({ code }), headers: { "Content-Type": "application/json" } };
    const done = request(this.token, `v1/conversations/${conversation}/proof`, options).then(read).then((proof) => {
      signal.throwIfAborted();
      pass.use(proof.token, proof.conversation.id);
      this.#signIn.restart();
    });
    this.#proving = done.catch(() => {});
    return done;
  }

  // A write needs a new check that finds the same person. A visitor becomes a guest at their first write.
  async #beforeWrite(signal) {
    await this.#signIn.verify();
    signal.throwIfAborted();
    if (this.#signIn.person !== GUEST) return;
    const create = async () => (await read(await request("", "v1/guests", { method: "POST" }))).token;
    const token = guest.token || (await (this.#newGuest ??= create().finally(() => (this.#newGuest = undefined))));
    signal.throwIfAborted();
    guest.use(token);
  }

  get(path, signal) {
    return this.#send(path, { signal }).then(read);
  }

  /** @returns {Promise<Blob>} */
  async download(path, signal) {
    return (await this.#send(path, { signal })).blob();
  }

  async post(path, signal, body, headers) {
    await this.#beforeWrite(signal);
    return read(await this.#send(path, { signal, method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } }));
  }

  async upload(path, signal, file, onProgress) {
    await this.#beforeWrite(signal);
    return read(await this.#send(path, { signal, body: file, onProgress }, upload));
  }

  // Says what the person has seen. Nothing is done in their name, so it needs no new check.
  markRead(conversation, event, signal) {
    return this.#send(`chat/read/${conversation}/${event}`, { signal, method: "POST", keepalive: true }).then(read);
  }

  // Passes each event after the given ID to onEvent, until the stream ends.
  async follow(path, signal, after, onOpen, onEvent) {
    const response = await this.#send(path, { signal, headers: { "Last-Event-ID": after } });
    onOpen();
    for await (const { id, event, data } of readEvents(response.body)) onEvent(event, parse(data), Number(id ?? 0));
  }
}
