// Holds the token of a visitor who has not signed in.
//
// The browser keeps it, so that a guest can come back for a reply from staff. A tab also keeps it once
// the guest has acted there, and only such a tab gives the conversation to a customer who signs in.

import { browser, tab } from "./storage.js";

/** The person who is not signed in, before and after they get a token. No customer's ID has a line break. */
export const GUEST = "\nguest";

let own = tab.get("guest");

export const guest = {
  /** @returns {string} The result is empty until the visitor has written. */
  get token() {
    return own ?? browser.get("guest") ?? "";
  },

  /** @returns {string | null} The token, if the guest has acted in this tab. */
  get claimable() {
    return own;
  },

  /**
   * Notes that the guest with this token is acting in this tab.
   * @param {string} token
   * @returns {void}
   */
  use(token) {
    own = token || null;
    tab.set("guest", own);
    browser.set("guest", own);
  },

  /** @returns {void} */
  forget() {
    this.use("");
  },
};
