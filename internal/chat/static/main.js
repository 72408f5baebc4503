// Joins the host, the session and the page.

import { API } from "./api.js";
import { $, h, settings, words } from "./dom.js";
import { historyOf } from "./history.js";
import * as host from "./host.js";
import { markdown } from "./markdown.js";
import { backOff, wake } from "./retry.js";
import { Session } from "./session.js";
import { drawTranscript } from "./transcript.js";

const scroller = $("#scroller");
const field = $("#text");

let session; // undefined until the host has said, and null if nobody is signed in
let signInFailed = false;
let browsing = false; // the list of conversations is in view
let pinned = true; // the view follows the latest message
let wantsFocus = false;
let heard = {}; // how many of a conversation's messages are old news
let frame;
let signingIn = 0; // how many times the host has been asked who is there, and has yet to say
const fromHost = []; // texts to send once it has, and there is a conversation

const api = new API(host.getToken, (customer) => {
  session?.end();
  session = customer === null ? null : new Session(api, customer, changed);
  $("#spoken").replaceChildren();
  browse(false);
  session?.start();
  draw();
});

async function signIn() {
  signingIn++;
  for (let failures = 0; (signInFailed = await api.renew().then(() => false, () => true)); await backOff(failures++)) changed();
  signingIn--;
  changed();
}

function changed() {
  const conversation = session?.conversation;
  if (conversation?.loaded) {
    announce(conversation);
    if (!signingIn) for (const text of fromHost.splice(0)) send(text);
  }
  frame ??= requestAnimationFrame(draw);
}

// A screen reader hears each message once, when it is whole.
function announce({ id, messages }) {
  const news = heard.id === id ? messages.slice(heard.count).filter((m) => m.role !== "customer") : [];
  heard = { id, count: messages.length };
  for (const { role, text } of news) {
    const line = h("div", {}, `${words[role]}: `, role === "agent" ? h("div", {}, markdown(text)).textContent : text);
    $("#spoken").append(line);
    setTimeout(() => line.remove(), 10_000);
  }
  if (news.length) host.tell("news");
}

function draw() {
  cancelAnimationFrame(frame);
  frame = undefined;
  const conversation = session?.conversation?.loaded ? session.conversation : undefined;
  const unsent = conversation ? session.unsent : [];
  const chatting = conversation && !browsing;
  const blank = !conversation?.messages.length && !unsent.length;
  const closed = conversation?.state === "closed";

  for (const [selector, shown] of Object.entries({
    "#offline": signInFailed || session?.offline || session?.conversation?.offline,
    "#loading": session !== null && !conversation && !browsing,
    "#signed-out": session === null,
    "#welcome": chatting && blank,
    "#log": chatting && !blank,
    "#history": browsing,
    "#show-history": session?.conversation && !browsing,
    "#back": browsing,
    "#new": session?.conversation,
    "#latest": !pinned,
    "#closed": closed,
    "#composer": !closed,
    footer: chatting,
  })) $(selector).hidden = !shown;

  setText($("#subtitle"), conversation?.state === "with_human" ? words.with_human : words.subtitle);
  setText($("#refusal"), words[session?.refusal] ?? "");
  drawField(session?.draft ?? "");
  drawTranscript(conversation, unsent);
  if (pinned && chatting) scroller.scrollTop = scroller.scrollHeight;
  if (wantsFocus && (chatting || session === null)) {
    wantsFocus = false;
    (!chatting ? $("#sign-in") : closed ? $("#start-again") : field).focus();
  }
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function drawField(text) {
  if (field.value !== text) field.value = text;
  $("#send").disabled = !text.trim();
  field.style.height = "auto";
  if (text) field.style.height = `${field.scrollHeight}px`;
}

function browse(on) {
  browsing = on;
  pinned = true;
  $("#history").replaceChildren(...(on ? historyOf(session, open) : []));
  changed();
}

function open(id) {
  session.open(id);
  focus();
}

function focus() {
  wantsFocus = true;
  browse(false);
}

function send(text) {
  browse(false);
  session.send(text);
}

function submit(event) {
  event.preventDefault();
  const text = field.value.trim();
  field.value = "";
  session.setDraft("");
  send(text);
  field.focus();
}

$("#composer").onsubmit = submit;
field.oninput = () => session.setDraft(field.value);
field.onkeydown = (event) => {
  // Safari reports the Enter that ends a composition only by its key code.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
};
$("#new").onclick = $("#start-again").onclick = () => open(null);
$("#back").onclick = focus;
$("#latest").onclick = () => browse(false);
$("#show-history").onclick = () => {
  browse(true);
  draw();
  scroller.scrollTop = 0;
  scroller.focus();
};
$("#sign-in").onclick = signIn;
$("[data-retry]").onclick = wake;
$("#close").onclick = () => host.tell("close");
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  if (browsing) focus();
  else host.tell("close");
});

// Only scrolling up lets go of the end. New content also moves the end away.
let lastTop = 0;
scroller.onscroll = () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 32;
  pinned = atEnd || (pinned && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
  $("#latest").hidden = pinned;
};
new ResizeObserver(changed).observe(scroller);

document.documentElement.style.setProperty("--accent", settings.accent);
document.documentElement.style.setProperty("--on-accent", settings.onAccent);
host.listen({
  hello: (floating) => ($("#close").hidden = !floating),
  send(text) {
    fromHost.push(text);
    signIn(); // the page may have another customer by now
  },
  focus,
  refresh: signIn,
});
signIn();
