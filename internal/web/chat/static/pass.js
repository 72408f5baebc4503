// Holds the token of a guest who has proved an address. It opens one conversation.
//
// Only the tab keeps it, because it acts for a customer, and the visitor has no way to sign out.

import { GUEST } from "./guest.js";
import { tab } from "./storage.js";

const prefix = "\nproved ";

/** @type {{token: string, conversation: string} | null} */
let held = tab.get("pass");

/** Reports whether a person is a guest who has proved an address. */
export const isProved = (person) => Boolean(person?.startsWith(prefix));

/** Reports whether a person is using the chat without the site's sign-in. */
export const isVisitor = (person) => person === GUEST || isProved(person);

export const pass = {
  /** @returns {string} The result is empty if there is no pass. */
  get token() {
    return held?.token ?? "";
  },

  /** @returns {string | undefined} */
  get conversation() {
    return held?.conversation;
  },

  /** @returns {import("./api.js").Person} Who a visitor is in this tab. */
  get visitor() {
    return held ? prefix + held.conversation : GUEST;
  },

  /** @returns {void} */
  use(token, conversation) {
    tab.set("pass", (held = { token, conversation }));
  },

  /**
   * Forgets the token, and whatever its holder had not sent.
   * @returns {void}
   */
  forget() {
    held = null;
    for (const name of ["pass", "proved view"]) tab.set(name, null);
  },
};
