// Keeps the reader's place in the conversation, and offers the way to what is out of sight.

import { $ } from "./dom.js";

const scroller = $("#scroller");

/** Whether the view follows the latest message. */
export let followsEnd = true;
let lastTop = 0; // where the view was last scrolled to

/** @returns {void} */
export function followEnd() {
  followsEnd = true;
}

/**
 * Records where the reader has scrolled to. The view stops following the end only on a scroll up, because new content also moves the end.
 * @returns {void}
 */
export function recordScroll() {
  if (!scroller.clientHeight) return; // a hidden view has no position
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 32;
  followsEnd = atEnd || (followsEnd && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
  drawShortcuts();
}

/**
 * Scrolls to where the reader should be after a drawing.
 * @param {boolean} chatting Whether the conversation is in view, rather than the list.
 * @param {boolean} restored Whether concealed content has just been put back.
 * @returns {void}
 */
export function keepPlace(chatting, restored) {
  if (followsEnd && chatting) scroller.scrollTop = scroller.scrollHeight;
  else if (restored) scroller.scrollTop = lastTop;
  drawShortcuts();
}

function drawShortcuts() {
  $("#latest").hidden = followsEnd;
  $("#unanswered").hidden = !cardOutOfSight();
}

// Returns the first card that asks for an answer, and whose button has scrolled away.
function cardOutOfSight() {
  const { top, bottom } = scroller.getBoundingClientRect();
  return [...document.querySelectorAll("#log:not([hidden]) .card.ask")].find((card) => {
    const button = card.querySelector(".confirm").getBoundingClientRect();
    return button.bottom < top || button.top > bottom;
  });
}

// The shortcut only shows the card, so the customer reads what they confirm.
$("#unanswered").onclick = () => {
  const card = cardOutOfSight();
  card?.scrollIntoView({ block: "nearest" });
  card?.focus({ preventScroll: true });
  recordScroll();
};
