// Takes a guest through proving an address: first the address, and then the code that was mailed to it.

const group = "[BCDFGHJKLMNPQRSTVWXZ]{3}";
const looksLikeCode = new RegExp(`(?<![a-z0-9])${group}(?:[\\s\\p{Pd}]*${group}){2}(?![a-z0-9])`, "iu");

/**
 * @typedef {object} ProofState
 * @property {string} [conversation] The only one in which the code works.
 * @property {"address" | "code"} [step] The form is closed without one.
 * @property {string} [address] Where a code was last asked for.
 */

export class Proof {
  /** @type {ProofState} It outlasts a reload, because a phone may drop the page while its owner reads their mail. */
  state = {};
  /** @type {string | undefined} The key of the words for what went wrong. */
  problem;
  busy = false;

  #api;
  #signal;
  #onChange;

  /**
   * @param {import("./api.js").API} api
   * @param {AbortSignal} signal Is aborted when the person changes, as they do after the right code.
   * @param {() => void} onChange
   */
  constructor(api, signal, onChange) {
    this.#api = api;
    this.#signal = signal;
    this.#onChange = onChange;
  }

  /**
   * Opens the form, at the code if one has been asked for in this conversation.
   * @param {string} conversation
   * @returns {void}
   */
  open(conversation) {
    if (this.state.conversation !== conversation) this.state = { conversation };
    this.show(this.state.address ? "code" : "address");
  }

  /** @param {ProofState["step"]} step */
  show(step) {
    this.state = { ...this.state, step };
    this.problem = undefined;
    this.#onChange();
  }

  /**
   * Sends what was typed in the form. It is never retried automatically, because tries are counted.
   * @param {string} typed
   * @returns {Promise<void>}
   */
  async submit(typed) {
    if (this.busy || !typed) return;
    const { conversation, step } = this.state;
    this.busy = true;
    this.show(step);
    try {
      if (step === "code") return await this.#api.prove(conversation, this.#signal, typed);
      await this.#api.post(`v1/conversations/${conversation}/code`, this.#signal, { email: typed });
      this.state = { conversation, address: typed, step: this.state.step && "code" };
    } catch (error) {
      this.problem = { 422: step === "code" ? "code_wrong" : "code_bad_address", 429: "code_limit" }[error.status] ?? "code_failed";
    } finally {
      this.busy = false;
      this.#onChange();
    }
  }

  /**
   * Finds a code that was typed as a message, once one has been asked for.
   * @param {string} text
   * @returns {{code: string, rest: string} | undefined}
   */
  findCode(text) {
    const plain = text.normalize("NFKC");
    const code = this.state.address && plain.match(looksLikeCode)?.[0];
    return code ? { code, rest: plain.replace(code, "").trim() } : undefined;
  }
}
