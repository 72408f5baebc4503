// Keeps track of who is signed in, and of whether that needs a new check.

import { guest } from "./guest.js";
import { request } from "./http.js";
import { isVisitor, pass } from "./pass.js";
import { backOff } from "./retry.js";

/** @typedef {import("./api.js").Person} Person */

export class SignIn {
  /** @type {Person | null | undefined} The last answer. It is null for nobody, and undefined before the first. */
  person;
  /** The token that gave the last answer. */
  token = "";
  /** @type {string | undefined} The language in the customer's token. */
  locale;
  /** @type {"checking" | "failed" | "known"} The last answer may be shown only while this is "known". */
  status = "checking";

  #getToken;
  #onPerson;
  #onStatus;
  #guests;
  #checks = 0;
  #failures = 0;
  #required = false; // a caller relies on the check that is in progress
  /** @type {string | undefined} The last token that got a 401. */
  #refusedToken;
  /** @type {PromiseWithResolvers<boolean>} Resolves when the newest check succeeds or fails. */
  #ended = Promise.withResolvers();
  /** @type {PromiseWithResolvers<Person | null>} Resolves when the newest check succeeds. */
  #answered = Promise.withResolvers();

  /**
   * @param {() => Promise<string>} getToken Returns "" if nobody is signed in, and rejects if it can't find out.
   * @param {(person: Person | null) => void} onPerson Is called when the person changes. It must abort
   *   the signals of the last person's requests before it returns.
   * @param {() => void} onStatus Is called when the status may have changed.
   * @param {boolean} [guests] Whether a visitor who is not signed in is a guest, rather than nobody.
   */
  constructor(getToken, onPerson, onStatus, guests) {
    this.#guests = guests;
    this.#getToken = getToken;
    this.#onPerson = onPerson;
    this.#onStatus = onStatus;
  }

  /** @returns {Person | null} Who a visitor is while the site has nobody signed in. */
  get #nobody() {
    return this.#guests ? pass.visitor : null;
  }

  /**
   * Checks who is signed in when nothing suggests a change, so a failure leaves the status as it is.
   * @returns {Promise<boolean>} Whether the check succeeded.
   */
  check() {
    this.#run(++this.#checks);
    return this.#ended.promise;
  }

  /**
   * Marks the last answer as out of date until a new check succeeds.
   * @returns {void}
   */
  invalidate() {
    if (this.status === "known") this.status = "checking";
    this.check();
    this.#onStatus();
  }

  /**
   * Checks who is signed in before something is done in their name. If the
   * check fails, it rejects, and the status becomes "failed".
   * @param {string} [refusedToken] A token that the server has stopped accepting.
   * @returns {Promise<void>}
   */
  async verify(refusedToken) {
    this.#refusedToken = refusedToken ?? this.#refusedToken;
    this.#required = true;
    if (!(await this.check())) throw new Error("the chat could not check who is signed in");
  }

  /**
   * Checks as verify does, but waits for as many tries as it takes.
   * @returns {Promise<Person | null>}
   */
  nextAnswer() {
    this.#required = true;
    this.check();
    return this.#answered.promise;
  }

  /**
   * Starts again while nobody is signed in, because the visitor has gained or lost a token.
   * @returns {void}
   */
  restart() {
    this.#onPerson((this.person = this.#nobody));
  }

  /**
   * Asks the server whose token this is. It rejects if the server gives no answer.
   * @param {string} token
   * @returns {Promise<{person: Person | null, locale?: string}>}
   */
  async identify(token) {
    if (!token) return { person: this.#nobody };
    try {
      const { id, actor, locale, guest: isGuest } = await (await request(token, "chat/customer")).json();
      if (!isGuest) return { person: actor ? `${id}\n${actor}` : id, locale }; // an ID has no control characters
      if (this.#nobody) guest.use(token); // the site has made the guest itself
    } catch (error) {
      if (error.status !== 401 && error.status !== 403) throw error;
      console.error("okaygate: the customer's token was refused:", error.body);
    }
    return { person: this.#nobody };
  }

  /**
   * Runs one check. Only the newest counts, so a slow reply can neither undo nor delay a later one.
   * @param {number} number The check's sequence number.
   * @returns {Promise<void>}
   */
  async #run(number) {
    let token, person, locale;
    try {
      token = await this.#getToken();
      if (number !== this.#checks) return;
      const unchanged = this.person && token === this.token && token !== this.#refusedToken;
      ({ person, locale } = unchanged ? this : await this.identify(token));
    } catch {
      // The person stays undefined, which means a failure.
    }
    if (number !== this.#checks) return;

    if (person !== undefined) {
      this.#accept(token, person, locale);
    } else if (this.#required || this.status !== "known") {
      this.status = "failed";
      backOff(this.#failures++).then(() => number === this.#checks && this.check());
    }
    this.#required = false;
    this.#ended.resolve(person !== undefined);
    this.#ended = Promise.withResolvers();
    this.#onStatus();
  }

  /**
   * Records the answer of the newest check.
   * @param {string} token
   * @param {Person | null} person
   * @param {string | undefined} locale
   * @returns {void}
   */
  #accept(token, person, locale) {
    if (isVisitor(person)) person = this.#nobody; // a pass may have come or gone during the check
    const changed = person !== this.person;
    Object.assign(this, { token, person, locale, status: "known" });
    this.#failures = 0;
    this.#answered.resolve(person);
    this.#answered = Promise.withResolvers();
    if (changed) this.#onPerson(person);
  }
}
