// Decides whose message a text from okaygate.send() is.

import { backOff } from "./retry.js";

/** @typedef {import("./api.js").Person} Person */

/**
 * Finds the person who owns a text that the page has just passed to send().
 * @param {import("./signin.js").SignIn} signIn
 * @param {Promise<import("./host.js").TokenReply>} reply Answers the request for a token that the page made at the call.
 * @returns {Promise<{person: Person, asDraft: boolean} | null>} The text belongs to nobody if this is null.
 *   With asDraft, it may be offered to the person, but must not be sent for them.
 */
export async function findSender(signIn, reply) {
  const before = signIn.person;
  const answer = signIn.nextAnswer();
  const atCall = await reply.catch(() => undefined);
  const owner = atCall && (await identifyWithRetry(signIn, atCall.token));
  const after = await answer;
  if (after === null || (atCall && owner !== after)) return null;
  if (atCall && !atCall.late) return { person: after, asDraft: false };

  // It is not certain who was signed in at the call, so the answers before and after it decide.
  // A failure may hide a sign-out of any length, so the person must then send the text themselves.
  return before === after ? { person: after, asDraft: !atCall } : null;
}

/**
 * Asks the server whose token this is, until it answers.
 * @param {import("./signin.js").SignIn} signIn
 * @param {string} token
 * @returns {Promise<Person | null>}
 */
async function identifyWithRetry(signIn, token) {
  for (let failures = 0; ; await backOff(failures++)) {
    try {
      return (await signIn.identify(token)).person;
    } catch {
      // The checks of who is signed in get the same failure, and report it.
    }
  }
}
