// Puts the page into the customer's language.

import { setDateLocale, settings, words } from "./dom.js";
import { fetchWords } from "./http.js";
import { backOff } from "./retry.js";

const html = document.documentElement;

/** The language that the page's address names, if any. It overrides the customer's own. */
export const namedLocale = new URLSearchParams(location.search).get("locale") || undefined;

const served = { ...settings, words: { ...words } };
let wanted = namedLocale;
setDateLocale(served.locale, wanted);

/**
 * Changes the page's words, language and direction, unless a later call overtakes this one.
 * @param {string | undefined} tag Without a tag, the page goes back to the language that it was served in.
 * @param {(language: {locale: string, dir: string, title: string, words: object}) => void} onChange
 * @returns {Promise<void>}
 */
export async function useLocale(tag, onChange) {
  if ((tag ||= namedLocale) === wanted) return;
  wanted = tag;
  for (let failures = 0; tag === wanted; await backOff(failures++)) {
    const language = await (tag === namedLocale || tag === served.locale ? served : fetchWords(tag).catch(() => undefined));
    if (language && tag === wanted) {
      apply(language, tag);
      return onChange(language);
    }
  }
}

function apply(language, tag) {
  Object.assign(words, language.words);
  settings.title = language.title;
  Object.assign(html, { lang: language.locale, dir: language.dir });
  setDateLocale(language.locale, tag);
  for (const element of document.querySelectorAll("[data-word]")) element.textContent = words[element.dataset.word];
  for (const element of document.querySelectorAll("[data-label]")) {
    for (const name of ["aria-label", "title", "placeholder"]) {
      if (element.hasAttribute(name)) element.setAttribute(name, words[element.dataset.label]);
    }
  }
}
