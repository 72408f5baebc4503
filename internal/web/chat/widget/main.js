// This part of widget.js puts okaygate's chat on the page, and defines the global okaygate.
//
// The page's own policy may forbid inline styles and HTML made from strings,
// so the script uses neither.

const { accent, onAccent } = settings;
let { title, words } = settings;
const script = document.currentScript;
const { tokenUrl, tokenFunction, signInUrl, signInFunction, target } = script.dataset;
const chat = new URL("chat", script.src);
const storageKey = `okaygate ${chat}`;
const namedLocale = new URL(script.src).searchParams.get("locale");
if (namedLocale) chat.searchParams.set("locale", namedLocale);
if (!tokenUrl === !tokenFunction) {
  throw new Error("okaygate: give the script either data-token-url or data-token-function");
}

const bubble = "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4z";
const chevron = "M6 9l6 6 6-6";

const createElement = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
svg.setAttribute("viewBox", "0 0 24 24");
svg.append(path);

const status = createElement("p", { role: "status" });
const retry = createElement("button", { onclick: load });
const dismiss = createElement("button", { onclick: close, hidden: !!target });
const cover = createElement("div", { className: "cover" }, status, retry, dismiss);
const panel = createElement("div", { className: target ? "panel" : "panel floating", role: target ? "region" : "dialog" }, cover);
const launcher = createElement("button", { className: "launcher", hidden: !!target, onclick: () => (panel.hidden ? open() : close()) }, svg);
const element = createElement("okaygate-chat");
const root = element.attachShadow({ mode: "open" });
const dots = { chat: false, stored: false }; // whether the chat, or the check that needs no chat, has found something unread
const watcher = watchDot({
  chat, root, getToken,
  used: (value) => Boolean(remember("localStorage", value === undefined ? value : value ? "used" : "")),
  locale: () => launcher.lang,
  onAnswer({ unread = false, language }) {
    dots.stored = unread;
    if (language && !frame) setLanguage(language);
    show(!panel.hidden);
  },
});

let frame, helloTimer;
let ready = false;
let calls = 0; // how many times send() has been called
let refreshes = 0; // how many times refresh() has been called
let focusLeft = false; // the focus has left this window
const queue = [];
/** @type {Map<number, Promise<{token: string, late: boolean}>>} The token at each send(), until the chat asks for it. */
const tokensAtCall = new Map();
/** @type {BroadcastChannel | undefined} Connects to the widgets in the site's other windows. */
let otherWindows;

function load() {
  clearTimeout(helloTimer);
  frame?.remove();
  frame = createElement("iframe", { src: chat, title, onload: sendHello });
  panel.append(frame);
  remember("localStorage", "used");
  setReady(false);
}

// A frame that the browser blocked also fires its load event, but it never answers.
function sendHello() {
  setReady(false);
  post({ okaygate: "hello", floating: !target, closed: panel.hidden, offersSignIn: Boolean(signInUrl || signInFunction) });
  helloTimer = setTimeout(() => {
    status.textContent = words.unavailable;
    retry.hidden = false;
    console.error(`okaygate: ${chat} did not answer; is ${origin} among the server's cors_origins?`);
  }, 3000);
}

function setReady(value) {
  clearTimeout(helloTimer);
  ready = cover.hidden = value;
  panel.classList.toggle("ready", ready);
  status.textContent = words.loading;
  retry.hidden = true;
  if (ready) queue.splice(0).forEach(post);
}

const post = (message) => frame.contentWindow.postMessage(message, chat.origin);
const postWhenReady = (message) => (ready ? post(message) : queue.push(message));

addEventListener("message", ({ source, origin, data }) => {
  if (!frame || source !== frame.contentWindow || origin !== chat.origin) return;
  switch (data?.okaygate) {
    case "ready": return setReady(true);
    case "token": return answerTokenRequest(data.id, data.call);
    case "unread":
      dots.chat = data.unread;
      return show(!panel.hidden);
    case "language": return setLanguage(data);
    case "sign-in": return signIn();
    case "focus": return onFocus();
    case "blur": return onBlur();
    case "close": return close();
  }
});

/**
 * Checks who is signed in, and what they have to read.
 * @param {boolean} conceal Whether the last answer is hidden meanwhile.
 * @returns {void}
 */
function check(conceal) {
  if (ready) post({ okaygate: conceal ? "refresh" : "check" }); // a chat that is still loading has not made its first check yet
  dots.stored &&= !conceal;
  show(!panel.hidden);
  if (panel.hidden && element.isConnected && !document.hidden) watcher.check();
}

/**
 * Notes whether the focus has left the window, rather than moved between the page and a frame.
 * @returns {void}
 */
function onBlur() {
  setTimeout(() => (focusLeft ||= !document.hasFocus())); // during the event, the focus may have no owner yet
}

/**
 * Asks the chat to check who is signed in. The chat conceals itself meanwhile only if the focus has come back from
 * another window, so that a click which moves the focus within the page still reaches its button.
 * @returns {void}
 */
function onFocus() {
  check(focusLeft);
  focusLeft = false;
}

/**
 * Exchanges hints with the site's other windows, because one that stays in view gets no event when
 * somebody signs in elsewhere. Signing in or out usually loads a page, so each load is a hint.
 * @returns {void}
 */
function joinOtherWindows() {
  otherWindows = new BroadcastChannel(storageKey);
  otherWindows.onmessage = ({ data }) => document.hidden || check(data === "refresh");
  otherWindows.postMessage("check");
}

/**
 * Closes the channel, because a message on it would evict the page from the back/forward cache.
 * @returns {void}
 */
function leaveOtherWindows() {
  otherWindows?.close();
  otherWindows = undefined;
}

addEventListener("blur", onBlur);
addEventListener("focus", onFocus);
addEventListener("pagehide", leaveOtherWindows);
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  joinOtherWindows();
  check(true);
});
// The chat's message to hide the badge may not arrive before the page is frozen in the back/forward cache.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) {
    dots.chat = dots.stored = false;
    watcher.stop();
    show(!panel.hidden);
  } else if (panel.hidden) {
    watcher.check();
  }
});

function setLanguage(language) {
  ({ title, words } = language);
  panel.ariaLabel = title;
  if (frame) frame.title = title;
  for (const part of [launcher, panel]) Object.assign(part, { lang: language.locale, dir: language.dir });
  retry.textContent = words.retry;
  dismiss.textContent = words.close;
  show(!panel.hidden);
}

function show(shown) {
  const unread = !shown && (dots.chat || dots.stored);
  panel.hidden = !shown;
  path.setAttribute("d", shown ? chevron : bubble);
  launcher.classList.toggle("unread", unread);
  launcher.ariaExpanded = shown;
  launcher.ariaLabel = shown ? words.close : unread ? `${words.open}: ${words.unread}` : words.open;
}

// Stores a value, or reads it if none is given. The session has whether the chat is open, so that it lasts from one page to the next.
function remember(area, value) {
  try {
    if (value === undefined) return window[area].getItem(storageKey);
    return value ? window[area].setItem(storageKey, value) : window[area].removeItem(storageKey);
  } catch {
    return null; // the visitor allows no storage
  }
}

/**
 * Shows the chat, which checks who is signed in before it shows any content.
 * @param {boolean} focus Whether the text box takes the focus.
 * @returns {void}
 */
function showChat(focus) {
  if (!frame) load();
  if (focus || panel.hidden) postWhenReady({ okaygate: "open", focus });
  dots.stored = false;
  watcher.stop();
  show(true);
  if (!target) remember("sessionStorage", "open");
}

function open() {
  showChat(true);
}

function close() {
  if (target || panel.hidden) return;
  show(false);
  postWhenReady({ okaygate: "close" });
  remember("sessionStorage", "");
  watcher.checkLater(); // the chat itself watches only the conversation in view
  launcher.focus();
}

// The token is asked for here, because the chat may not load until somebody else has signed in.
function send(text, files = []) {
  const reply = requestToken();
  reply.catch(() => {}); // answerTokenRequest reports the failure
  tokensAtCall.set(++calls, reply);
  showChat(false);
  postWhenReady({ okaygate: "send", text: String(text), files: [...files], call: calls });
}

function refresh() {
  refreshes++;
  otherWindows?.postMessage("refresh");
  check(true);
}

function mount() {
  const parent = target ? document.querySelector(target) : document.body;
  if (!parent) throw new Error(`okaygate: nothing on the page matches data-target="${target}"`);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${styles} .launcher { --accent: ${accent}; --on-accent: ${onAccent}; }`);
  root.adoptedStyleSheets = [sheet];
  root.prepend(launcher, panel);
  element.toggleAttribute("inline", !!target);
  parent.append(element);
  if (panel.hidden && !document.hidden) watcher.check();
}

panel.hidden = !target && remember("sessionStorage") !== "open";
setLanguage(settings);
if (!panel.hidden) load();
joinOtherWindows();
window.okaygate = Object.freeze({ open, close, send, refresh });
if (document.readyState === "loading") addEventListener("DOMContentLoaded", mount);
else mount();
