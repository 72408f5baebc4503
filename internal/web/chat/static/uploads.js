// Uploads the files that will go with the next message.

/** @typedef {import("./conversation.js").Attachment} Attachment */

/**
 * @typedef {object} Upload
 * @property {string} name
 * @property {string | null} conversation
 * @property {"uploading" | "ready" | "failed" | "refused"} status Only a failed upload can be tried again.
 * @property {number} [progress] From 0 to 1.
 * @property {string} [detail] Why the server refused it, in the customer's language.
 * @property {Attachment} [attachment] This is set once it is ready.
 * @property {File} [file]
 * @property {AbortController} [removed]
 */

export class Uploads {
  /** @type {Upload[]} */
  all = [];
  #queue = Promise.resolve(); // one at a time, so that the files keep their order and leave room for messages
  #api;
  #signal;
  #startConversation;
  #onChange;

  /**
   * @param {import("./api.js").API} api
   * @param {AbortSignal} signal Is aborted when the person changes.
   * @param {() => Promise<unknown>} startConversation Gives its ID to each upload that has none.
   * @param {() => void} onChange
   */
  constructor(api, signal, startConversation, onChange) {
    this.#api = api;
    this.#signal = signal;
    this.#startConversation = startConversation;
    this.#onChange = onChange;
  }

  /** @returns {Upload[]} A file can be sent only in the conversation that it was uploaded to. */
  of(conversation) {
    return this.all.filter((upload) => upload.conversation === conversation);
  }

  /** @returns {Promise<void>} Resolves once the file is ready, or has failed. */
  add(conversation, file) {
    const upload = { name: file.name, conversation, file, removed: new AbortController() };
    this.all.push(upload);
    this.retry(upload);
    return this.#queue;
  }

  /** @param {Attachment[]} attachments Files that the server has already. */
  putBack(conversation, attachments) {
    this.all.push(...attachments.map((attachment) => ({ name: attachment.name, conversation, status: "ready", attachment })));
  }

  /** @returns {Attachment[]} The conversation's ready files. They leave the list, as do the refused ones. */
  take(conversation) {
    const ended = this.of(conversation).filter(({ status }) => status === "ready" || status === "refused");
    this.all = this.all.filter((upload) => !ended.includes(upload));
    return ended.flatMap(({ attachment }) => attachment ?? []);
  }

  /** @param {Upload} upload */
  remove(upload) {
    upload.removed?.abort();
    this.all = this.all.filter((other) => other !== upload);
    this.#onChange();
  }

  /** @param {Upload} upload */
  retry(upload) {
    this.#update(upload, { status: "uploading", progress: 0 });
    this.#queue = this.#queue.then(() => this.#send(upload));
  }

  async #send(upload) {
    const signal = AbortSignal.any([this.#signal, upload.removed.signal]);
    try {
      signal.throwIfAborted();
      if (!upload.conversation) await this.#startConversation();
      const path = `v1/conversations/${upload.conversation}/attachments?name=${encodeURIComponent(upload.name)}`;
      const attachment = await this.#api.upload(path, signal, upload.file, (progress) => this.#update(upload, { progress }));
      this.#update(upload, { status: "ready", attachment, file: undefined });
    } catch (error) {
      const refused = error.detail || [403, 404, 409, 413, 415, 422].includes(error.status);
      this.#update(upload, { status: refused ? "refused" : "failed", detail: error.detail });
    }
  }

  #update(upload, fields) {
    Object.assign(upload, fields);
    this.#onChange();
  }
}
