// The inbox works without this script. The script refreshes pages, and adds shortcuts.

import { notify } from "./notify.js";
import "./drafts.js";

const main = document.getElementById("main");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Refreshing fetches the page again, and swaps the parts marked data-live. None
// of them holds a form, so nothing that is being typed or pressed is replaced.
// A page with nothing to refresh still gets the counts, and learns if its reviewer is signed out.

async function refresh() {
  const { viewer, base } = document.body.dataset;
  const live = "refresh" in main.dataset;
  const home = new URL(live ? main.dataset.refresh : main.dataset.home ?? base, location.href).href.split("#")[0];
  const response = await fetch(live ? home : `${base}/backlog`, {
    headers: { "Okaygate-Refresh": viewer },
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status === 401 || response.status === 404) {
    document.body.hidden = true;
    return location.replace(home);
  }
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const count = /^(\(\S+\) )?/;
  document.title = document.title.replace(count, count.exec(fresh.title)[0]);
  notify(fresh);
  if (!live) return all("[data-every-page]").forEach((part) => swap(part, fresh.getElementById(part.id), response.url));

  // A button must not change its meaning while a reviewer is about to click it, so it is disabled instead.
  const latest = fresh.getElementById("main").dataset;
  const revised = latest.digest !== main.dataset.digest;
  if (revised || latest.task !== main.dataset.task) {
    document.getElementById("stale").hidden = false;
    for (const button of all("[data-decides] button")) button.disabled = true;
  }
  // What this refresh shows counts as read.
  for (const field of all("input[name=seen]")) field.value = fresh.querySelector("input[name=seen]")?.value ?? field.value;
  for (const part of all("[data-live]")) {
    const next = fresh.getElementById(part.id);
    // Half of a new revision must not be shown beside half of the old.
    if (next && !(revised && "revision" in part.dataset)) swap(part, next, response.url);
  }
}

function swap(part, next, from) {
  // This page may be at a form's address, from which the same link leads elsewhere.
  for (const link of all("a[href]", next)) link.setAttribute("href", new URL(link.getAttribute("href"), from));
  for (const link of all("a[href]", part)) link.setAttribute("href", link.href); // so that equal parts compare as equal
  for (const { id } of all("details[open][id]", part)) next.ownerDocument.getElementById(id)?.toggleAttribute("open", true);
  if (part.innerHTML === next.innerHTML) return;
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const atEnd = part.scrollHeight - part.scrollTop - part.clientHeight < 40;
  patch(part, next);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  if (atEnd) part.scrollTop = part.scrollHeight;
}

// patch changes only the nodes that differ, so that selected text stays selected as messages arrive.
function patch(part, next) {
  const old = [...part.childNodes];
  const fresh = [...next.childNodes];
  for (const [i, node] of fresh.entries()) {
    if (!old[i]) part.append(node);
    else if (old[i].isEqualNode(node)) continue;
    else if (node.nodeType === Node.ELEMENT_NODE && old[i].cloneNode().isEqualNode(node.cloneNode())) patch(old[i], node);
    else old[i].replaceWith(node);
  }
  for (const gone of old.slice(fresh.length)) gone.remove();
}

async function refreshLoop() {
  const offline = document.getElementById("offline");
  for (;;) {
    const seconds = document.hidden ? 20 : main.dataset.seconds ?? 2;
    await new Promise((resolve) => {
      const timer = new AbortController();
      const done = () => (timer.abort(), resolve());
      setTimeout(done, seconds * 1000);
      document.addEventListener("visibilitychange", done, { signal: timer.signal });
    });
    offline.hidden = await refresh().then(() => true, () => false);
  }
}

// Shortcuts. No single key decides anything: "a" only moves the focus to the button.

const useKeys = document.getElementById("use-keys");

function handleShortcut(event) {
  const typing = event.target.matches("input, textarea, select");
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return event.target.form?.requestSubmit();
  if (typing && event.key === "Escape") return event.target.blur();
  if (typing || !useKeys?.checked || event.ctrlKey || event.metaKey || event.altKey) return;

  const step = { j: 1, k: -1 }[event.key];
  const rows = all(".row");
  const toClick = all("[data-key]").find((e) => e.dataset.key === event.key);
  const toFocus = step
    ? rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(document.activeElement) + step))]
    : all("[data-focus-key]").find((e) => e.dataset.focusKey === event.key);
  if (toClick || toFocus) event.preventDefault();
  toClick?.click();
  toFocus?.focus();
}

// A form is sent only once, and is marked as busy meanwhile. Ctrl-Enter can't send a stale form.
function handleSubmit(event) {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy === "true" || event.target.querySelector("button:disabled")) return event.preventDefault();
  event.target.ariaBusy = "true";
}

document.addEventListener("keydown", handleShortcut);
document.addEventListener("submit", handleSubmit);
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));
for (const details of all("details")) {
  details.addEventListener("toggle", () => details.open && details.querySelector("textarea")?.focus());
}
for (const transcript of all(".transcript")) transcript.scrollTop = transcript.scrollHeight;
if (useKeys) {
  useKeys.checked = localStorage.getItem("okaygate-keys") !== "off";
  useKeys.addEventListener("change", () => localStorage.setItem("okaygate-keys", useKeys.checked ? "on" : "off"));
}
if (document.body.dataset.viewer) refreshLoop();
