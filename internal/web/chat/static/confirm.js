// Runs the page on which a customer answers one action. Only a click on its card decides anything.

import { announce, News } from "./announce.js";
import { API } from "./api.js";
import { isOpen } from "./card.js";
import { Conversation } from "./conversation.js";
import { $, applyAccent, setText, settings, words } from "./dom.js";
import * as host from "./host.js";
import { namedLocale, useLocale } from "./language.js";
import { backOff, wakeAll } from "./retry.js";
import { SignIn } from "./signin.js";
import { drawAction } from "./transcript.js";

const actionID = location.pathname.split("/").at(-1);
const redirectedKey = `okaygate sign-in ${location.pathname}`;

/** Follows the page's action for one person. */
class Visit {
  /** @type {Conversation | undefined} */
  conversation;
  notFound = false; // the action does not exist, or is another customer's
  offline = false;
  news = new News();
  #ended = new AbortController();
  #finishing = false;

  /** @returns {Promise<void>} */
  async start() {
    const { signal } = this.#ended;
    for (let failures = 0; !signal.aborted; await backOff(failures++)) {
      try {
        const { conversation } = await api.get(`v1/actions/${actionID}`, signal);
        this.offline = false;
        this.conversation = new Conversation(api, signal, conversation, () => this.#changed());
        return this.conversation.follow(() => this.#setNotFound());
      } catch (error) {
        if (error.status === 404 || error.status === 422) return this.#setNotFound();
        this.offline = true;
        draw();
      }
    }
  }

  /** @returns {void} */
  end() {
    this.#ended.abort();
  }

  /** @returns {void} */
  #setNotFound() {
    Object.assign(this, { notFound: true, offline: false, conversation: undefined });
    draw();
  }

  /**
   * Draws the page. Once the action has ended, this reads its last notice and stops following, so
   * that the outcome stays in view when the token expires.
   * @returns {void}
   */
  #changed() {
    const { conversation } = this;
    const action = conversation?.actions.get(actionID);
    if (action && !isOpen(action) && !this.#finishing) {
      this.#finishing = true;
      conversation.reload().then(() => conversation.leave(), () => (this.#finishing = false));
    }
    draw();
  }
}

/** @type {Visit | undefined} This is set while somebody is signed in. */
let visit;
let leaving = false; // the browser is on its way to the sign-in page

const signIn = new SignIn(host.getToken, changePerson, draw);
const api = new API(signIn);

/**
 * @param {import("./api.js").Person | null} person
 * @returns {void}
 */
function changePerson(person) {
  visit?.end();
  visit = person === null ? undefined : new Visit();
  $("#spoken").replaceChildren();
  if (visit) {
    setRedirected(false);
    visit.start();
  } else if (settings.signInURL && !signIn.token && setRedirected(true)) {
    leaving = true;
    location.replace(host.signInAddress());
  }
}

/**
 * Records whether this tab has been sent to sign in and has not come back with a good token. It is
 * sent only once, so a sign-in page that gives no token can't cause a loop.
 * @param {boolean} redirected
 * @returns {boolean} Whether the record changed. It can't if the browser allows no storage.
 */
function setRedirected(redirected) {
  try {
    const before = sessionStorage.getItem(redirectedKey) !== null;
    if (redirected) sessionStorage.setItem(redirectedKey, "");
    else sessionStorage.removeItem(redirectedKey);
    return before !== redirected;
  } catch {
    return false;
  }
}

/**
 * Returns the words that say why the action can't be shown, or "" if nothing is wrong so far.
 * @returns {string}
 */
function problem() {
  if (signIn.status !== "known" || leaving) return "";
  if (!visit) return signIn.token ? words.sign_in_refused : words.sign_in_first;
  return visit.notFound ? words.not_found : "";
}

/** @returns {void} */
function draw() {
  const view = signIn.status === "known" ? visit?.conversation?.view(actionID) : undefined;
  useLocale(visit?.conversation?.locale || namedLocale || signIn.locale, draw);
  const cause = problem();
  document.title = `${words.request} · ${settings.title}`;
  setText($("h1"), settings.title);
  $("#offline").hidden = !(signIn.status === "failed" || visit?.offline || visit?.conversation?.offline);
  $("#loading").hidden = Boolean(view || cause);
  $("#problem").hidden = !cause;
  $("#log").hidden = !view;
  setText($("#cause"), cause);
  drawAction(view);
  if (view) announce(visit.news.notices([view]));
}

applyAccent();
if (settings.signInURL) $("#sign-in").href = host.signInAddress();
$("[data-retry]").onclick = wakeAll;
host.listen({ refresh: () => signIn.invalidate() });
