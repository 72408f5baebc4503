// Shows the files in messages. They are fetched with the customer's token, so no address alone gives one away.

import { h, icon, words } from "./dom.js";

/** @typedef {import("./conversation.js").Attachment} Attachment */

export class Attachments {
  /** @type {Map<string, Promise<string>>} The address of each file's copy in the browser, by ID. */
  #copies = new Map();
  #api;
  #signal;

  /**
   * @param {import("./api.js").API} api
   * @param {AbortSignal} signal Is aborted when the person changes, which deletes the copies.
   */
  constructor(api, signal) {
    this.#api = api;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#copies.forEach((copy) => copy.then(URL.revokeObjectURL, () => {})));
  }

  /**
   * @param {Attachment[] | undefined} files
   * @returns {HTMLElement | false}
   */
  draw(files) {
    return files?.length > 0 && h("ul.files", {}, files.map((file) => h("li", {}, isImage(file) ? this.#photo(file) : this.#download(file))));
  }

  /**
   * @param {Attachment} file
   * @param {() => void} [onFailure]
   * @returns {Element} A small picture of an image, or an icon for any other file.
   */
  thumbnail(file, onFailure) {
    if (!isImage(file)) return icon("file");
    const image = h("img", { alt: "" });
    this.#copy(file).then((src) => (image.src = src), onFailure ?? (() => {}));
    return image;
  }

  #photo(file) {
    const toggle = () => (button.ariaExpanded = button.ariaExpanded !== "true");
    const button = h("button.photo", { ariaLabel: file.name, ariaExpanded: false, onclick: toggle },
      this.thumbnail(file, () => button.replaceWith(this.#download(file))));
    return button;
  }

  #download(file) {
    const problem = h("span.problem", { role: "alert" });
    const save = async () => {
      problem.textContent = "";
      try {
        h("a", { href: await this.#copy(file), download: file.name }).click();
      } catch {
        problem.textContent = words.offline;
      }
    };
    return h("button.file", { onclick: save }, icon("file"), h("bdi", {}, file.name), problem);
  }

  #copy({ id }) {
    if (!this.#copies.has(id)) {
      const copy = this.#api.download(`v1/attachments/${id}`, this.#signal).then(URL.createObjectURL);
      copy.catch(() => this.#copies.delete(id)); // the next use tries again
      this.#copies.set(id, copy);
    }
    return this.#copies.get(id);
  }
}

const isImage = ({ type }) => type.startsWith("image/");
