// Tells the widget whether to show its dot, without loading the chat. It runs in a hidden frame, because the
// shop's policy need not let the shop's own pages call the server. Only the listed origins may frame it.

import { fetchWords, request } from "./http.js";
import { pass } from "./pass.js";
import { browser } from "./storage.js";

addEventListener("message", async ({ source, origin, data }) => {
  if (source !== parent || data?.okaygate !== "dot") return;
  const answer = await check(data).catch(() => ({ pending: true })); // so the widget asks again
  parent.postMessage({ okaygate: "dot", id: data.id, ...answer }, origin);
});

/**
 * @param {{token: string, locale: string}} page The token is empty if nobody is signed in.
 * @returns {Promise<{unread?: boolean, pending?: boolean, language?: object, nobody?: boolean}>}
 */
async function check({ token, locale }) {
  if (!token) browser.set("unsent", null); // the customer has signed out, and the computer may be shared
  if (token && !token.startsWith("okguest_")) pass.forget(); // a sign-in replaces it, even if the chat is never opened
  token = pass.token || token || browser.get("guest");
  if (!token) return { nobody: true };
  try {
    const found = await (await request(token, "chat/unread")).json();
    const language = found.locale && found.locale !== locale ? await fetchWords(found.locale) : undefined;
    return { unread: found.request || found.chats?.length > 0, pending: found.pending, language };
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) throw error;
    return { nobody: true };
  }
}
