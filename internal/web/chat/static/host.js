// Talks to the page that frames the chat, because only that page knows who is signed in.

import { settings } from "./dom.js";
import { silenceMs } from "./http.js";

const trusted = [origin, ...(settings.origins ?? [])];
const hostOrigin = Promise.withResolvers();
const pending = new Map(); // requests for a token, by ID
let requests = 0;

export const framed = parent !== window;

// Calls the handlers hello, open, close, send, check and refresh as the host asks.
export function listen(handlers) {
  if (!framed) {
    // Each entry in the tab's history has its own token.
    addEventListener("popstate", () => {
      takeTokenFromAddress();
      handlers.refresh();
    });
    takeTokenFromAddress();
    return handlers.refresh();
  }
  // The host receives no focus event of its own while the focus is in this frame.
  addEventListener("focus", () => post("focus"));
  addEventListener("blur", () => post("blur"));
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent || !trusted.includes(origin)) return;
    switch (data?.okaygate) {
      case "hello":
        hostOrigin.resolve(origin);
        post("ready");
        handlers.hello(data);
        return handlers.refresh();
      case "token": return pending.get(data.id)?.(data);
      case "send": return handlers.send(String(data.text), data.files ?? [], requestToken(data.call));
      case "open": return handlers.open(data.focus);
      case "close": return handlers.close();
      case "check": return handlers.check();
      case "refresh": return handlers.refresh();
    }
  });
}

export async function post(type, fields) {
  parent.postMessage({ okaygate: type, ...fields }, await hostOrigin.promise);
}

// The tab's history entry keeps the token for a reload, so that it is not in the address bar.
function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  const locale = new URLSearchParams(location.search).get("locale");
  if (token !== null) history.replaceState({ token }, "", location.pathname + (locale ? `?${new URLSearchParams({ locale })}` : ""));
}

/**
 * Returns the sign-in page's URL with return_to added. Its own query is kept as it was written.
 * @returns {string}
 */
export function signInAddress() {
  const url = new URL(settings.signInURL);
  url.search += `${url.search && "&"}return_to=${encodeURIComponent(location.origin + location.pathname)}`;
  return url.href;
}

/**
 * Sends the visitor to sign in: by the host page's own means, or else at the configured page.
 * @returns {void}
 */
export function startSignIn() {
  if (framed) post("sign-in");
  else location.assign(signInAddress());
}

// Returns "" if nobody is signed in, and throws if the host gives no answer.
export async function getToken() {
  return framed ? (await requestToken()).token : toToken(history.state?.token);
}

/**
 * Returns the value as a token, or "" if it is something else, such as a sign-in page.
 * @param {unknown} value
 * @returns {string}
 */
function toToken(value) {
  const token = String(value ?? "").trim();
  return /^[!-~]+$/.test(token) ? token : "";
}

/**
 * A late reply came after a call of okaygate.refresh(), so its token may be the next customer's.
 * @typedef {{token: string, late: boolean}} TokenReply
 */

/**
 * Asks the host for a token, and rejects if it gives none in time.
 * @param {number} [call] Identifies a call of okaygate.send(), to get the token of that moment instead of a new one.
 * @returns {Promise<TokenReply>}
 */
function requestToken(call) {
  const id = ++requests;
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error("the host page gave no token"));
    pending.set(id, ({ token, late, failed }) => (failed ? fail() : resolve({ token: toToken(token), late })));
    setTimeout(fail, silenceMs);
    post("token", { id, call });
  }).finally(() => pending.delete(id));
}
