// Talks to the page that frames the chat, which alone knows who is signed in.

import { settings } from "./dom.js";

const trusted = [origin, ...(settings.origins ?? [])];
const greeted = Promise.withResolvers();
const waiting = new Map(); // requests for a token, by ID
let requests = 0;

// Calls the handlers hello, focus, send and refresh as the host asks.
export function listen(handlers) {
  if (parent === window) {
    takeTokenFromAddress();
    addEventListener("hashchange", () => takeTokenFromAddress() && handlers.refresh());
    return;
  }
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent || !trusted.includes(origin)) return;
    switch (data?.okaygate) {
      case "hello":
        greeted.resolve(origin);
        handlers.hello(data.floating);
        return tell("ready");
      case "token": return waiting.get(data.id)?.(data);
      case "send": return handlers.send(String(data.text));
      case "focus": return handlers.focus();
      case "refresh": return handlers.refresh();
    }
  });
}

export async function tell(type, fields) {
  parent.postMessage({ okaygate: type, ...fields }, await greeted.promise);
}

// The tab's history entry keeps the token for a reload, out of sight.
function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState({ token }, "", location.pathname);
  return token !== null;
}

// Returns "" if nobody is signed in, and throws if the host can't say.
export async function getToken() {
  const token = String((parent === window ? history.state?.token : await askHost()) ?? "").trim();
  return /^[!-~]+$/.test(token) ? token : ""; // and not, say, a sign-in page
}

function askHost() {
  const id = ++requests;
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error("the host page gave no token"));
    waiting.set(id, ({ token, failed }) => (failed ? fail() : resolve(token)));
    setTimeout(fail, 20_000);
    tell("token", { id });
  }).finally(() => waiting.delete(id));
}
