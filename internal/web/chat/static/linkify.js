// Makes the web addresses in plain text into links. A link's text is always its address.

import { externalLink } from "./dom.js";

// Chinese and Japanese have no space after an address, so their characters end it.
const address = /(https?:\/\/[^\s<>"«»“”„\p{C}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]+)/iu;

/**
 * @param {string} text
 * @returns {(string | Node)[]}
 */
export function linkify(text) {
  return text.split(address).flatMap((part, i) => {
    const href = i % 2 ? withoutPunctuation(part) : "";
    return URL.canParse(href) ? [externalLink(href, href), part.slice(href.length)] : part;
  });
}

// Removes the punctuation of the sentence from the end of an address. A bracket that closes one in the address stays.
function withoutPunctuation(href) {
  let unopened = href.split(")").length - href.split("(").length;
  let end = href.length;
  while (/[.,;:!?'’*\]…،؟]/.test(href[end - 1]) || (href[end - 1] === ")" && unopened-- > 0)) end--;
  return href.slice(0, end);
}
