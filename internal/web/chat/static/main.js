// Connects the host, the session and the page.

import { announce, News } from "./announce.js";
import { API } from "./api.js";
import { clearDraft, editDraft } from "./composer.js";
import { $, applyAccent, settings } from "./dom.js";
import { GUEST, guest } from "./guest.js";
import { renderHistory } from "./history.js";
import * as host from "./host.js";
import { namedLocale, useLocale } from "./language.js";
import { isProved, isVisitor, pass } from "./pass.js";
import { joinTexts } from "./resume.js";
import { wakeAll } from "./retry.js";
import { followEnd } from "./scroll.js";
import { findSender } from "./sender.js";
import { Session } from "./session.js";
import { SignIn } from "./signin.js";
import { listenForFiles } from "./tray.js";
import { forgetUnsent } from "./unsent.js";
import { clearView, drawChat, drawConcealed } from "./view.js";

const scroller = $("#scroller");
const field = $("#text");

let session; // undefined until the host has answered, and null if nobody is signed in
let historyShown = false; // the list of conversations is in view
let wantsFocus = false;
let news = new News();
let frame;
let panelClosed = false;
let unread = false; // a message arrived while the panel was closed
let badge = false; // the host is showing the unread badge
let wantsUnread = false; // the customer has opened the panel, perhaps because of its dot
let canSignIn = !host.framed && settings.guests && Boolean(settings.signInURL);
let lastFromHost = Promise.resolve(); // keeps the host's texts in order
/** @type {{text: string, files: File[], asDraft: boolean}[]} The host's texts for this person, which wait for the conversation to load. */
const fromHost = [];

const signIn = new SignIn(host.getToken, changePerson, changeVisibility, settings.guests);
const api = new API(signIn);

/**
 * Drops everything that belongs to the previous person, and starts the next one's session.
 * @param {import("./api.js").Person | null} person
 * @returns {void}
 */
function changePerson(person) {
  const signedOut = person === null || isVisitor(person);
  if (signedOut) session?.signOut();
  else session?.end();
  if (signedOut && (session || host.framed)) forgetUnsent(); // a page that was opened with no token shows no sign-out
  if (!isProved(person)) pass.forget();
  wantsFocus ||= isProved(person) && session?.person === GUEST; // it was in the form for the code
  session = person === null ? null : new Session(api, person, changed);
  unread = false;
  news = new News();
  fromHost.length = 0;
  clearDraft();
  clearView();
  showHistory(false);
  session?.start();
}

/**
 * Conceals or shows the chat at once. A hidden tab gets no animation frames, so this does not wait for one.
 * @returns {void}
 */
function changeVisibility() {
  changed();
  draw();
}

/**
 * Sends a text from okaygate.send(), if the person who was signed in at the call is still signed in.
 * @param {string} text
 * @param {File[]} files
 * @param {Promise<import("./host.js").TokenReply>} reply Answers the request for a token that the page made at the call.
 * @returns {void}
 */
function sendForHost(text, files, reply) {
  const found = findSender(signIn, reply);
  lastFromHost = lastFromHost.then(async () => {
    const sender = await found;
    if (!sender || sender.person !== signIn.person) {
      return console.warn("okaygate: the text given to send() was dropped, because the chat could not confirm that it is from the customer who is signed in.");
    }
    fromHost.push({ text, files, asDraft: sender.asDraft });
    changed();
  });
}

function changed() {
  const conversation = session?.conversation;
  const known = signIn.status === "known";
  if (fromHost.length && known && conversation?.state === "closed" && isProved(session.person)) {
    const waiting = fromHost.splice(0);
    session.open(null); // the same visitor goes on as a guest
    fromHost.push(...waiting);
  } else if (conversation?.loaded && known) {
    const added = [...news.messages(conversation), ...news.notices(session.elsewhere.place(conversation.messages.length))];
    unread ||= panelClosed && added.length > 0;
    if (!panelClosed) announce(added);
    for (const { text, files, asDraft } of fromHost.splice(0)) {
      if (files.length) session.sendWithFiles(text, files, asDraft);
      else if (asDraft) session.setDraft(joinTexts(session.draft, text));
      else send(text);
    }
    if (wantsUnread) session.openUnread();
    wantsUnread = false;
  }
  if (known && conversation?.loaded !== false) useLocale(conversation?.locale || namedLocale || signIn.locale, languageChanged);
  const wantsBadge = unread && known && !document.hidden;
  if (badge !== wantsBadge) host.post("unread", { unread: (badge = wantsBadge) });
  frame ??= requestAnimationFrame(draw);
}

function draw() {
  cancelAnimationFrame(frame);
  frame = undefined;
  // A hidden chat is concealed in advance, so nothing stale is painted when it is shown again.
  if (signIn.status !== "known" || document.hidden || panelClosed) return drawConcealed(session, signIn.status === "failed");
  const target = drawChat(session, historyShown, canSignIn ? startSignIn : undefined);
  if (wantsFocus && target) {
    wantsFocus = false;
    target.focus();
  }
}

function languageChanged(language) {
  document.title = $("h1").textContent = scroller.ariaLabel = language.title;
  host.post("language", language);
  changed();
}

function startSignIn() {
  if (session?.person === GUEST) guest.use(guest.token); // the conversation goes with whoever signs in from this tab
  host.startSignIn();
}

function showHistory(on) {
  historyShown = on;
  followEnd();
  $("#history").replaceChildren(...(on ? renderHistory(session, open) : []));
  changed();
}

function open(id) {
  session.open(id);
  focus();
}

function focus() {
  wantsFocus = true;
  showHistory(false);
}

function send(text, withFiles) {
  showHistory(false);
  session.send(text, withFiles);
}

function submit(event) {
  event.preventDefault();
  if (!session?.conversation || !session.checkUploads()) return;
  const text = editDraft(session.draft).trim();
  clearDraft();
  const typed = session.proof.findCode(text);
  session.setDraft(typed?.rest ?? "");
  if (typed) return submitCode(typed.code);
  send(text, true);
  field.focus();
}

// A code that was typed as a message goes to the form instead, in the conversation that asked for it.
function submitCode(code) {
  const { proof, conversation } = session;
  if (conversation.id !== proof.state.conversation) session.open(proof.state.conversation);
  proof.show("code");
  proof.submit(code);
}

$("#composer").onsubmit = submit;
field.oninput = () => session?.conversation && session.setDraft(editDraft(session.draft));
field.onkeydown = (event) => {
  // Safari reports the Enter that ends a composition only by its key code.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
};
listenForFiles((files) => {
  if (!session?.conversation?.loaded || session.conversation.state === "closed") return;
  for (const file of files) session.uploads.add(session.conversation.id, file);
  focus();
});
$("#new").onclick = $("#start-again").onclick = () => open(null);
$("#person").onclick = () => {
  session.askForPerson();
  focus(); // the button is about to go
};
$("#back").onclick = focus;
$("#latest").onclick = () => showHistory(false);
$("#show-history").onclick = () => {
  showHistory(true);
  draw();
  scroller.scrollTop = 0;
  scroller.focus();
};
$("#sign-in").onclick = () => (canSignIn ? startSignIn() : signIn.invalidate());
$("[data-retry]").onclick = wakeAll;
$("#close").onclick = () => host.post("close");
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  if (historyShown) focus();
  else host.post("close");
});

new ResizeObserver(changed).observe(scroller);

// This also fires when the page enters or leaves the back/forward cache.
document.addEventListener("visibilitychange", () => (document.hidden ? changeVisibility() : signIn.invalidate()));

applyAccent();
host.listen({
  hello({ floating, closed, offersSignIn }) {
    $("#close").hidden = !floating;
    panelClosed = closed;
    canSignIn = offersSignIn;
  },
  open(takeFocus) {
    if (takeFocus && historyShown) showHistory(false);
    wantsFocus ||= takeFocus;
    wantsUnread = takeFocus && !unread; // news of the chat's own is in the conversation in view
    panelClosed = unread = false;
    session?.elsewhere.wake();
    signIn.invalidate();
  },
  close() {
    panelClosed = true;
    changeVisibility();
  },
  send: sendForHost,
  check: () => signIn.nextAnswer(),
  refresh: () => signIn.invalidate(),
});
