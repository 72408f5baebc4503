// Builds elements. A string is always text, never markup.

export const settings = JSON.parse(document.getElementById("settings").textContent);
export const { words } = settings;

export const $ = (selector) => document.querySelector(selector);

// h("p.note", {title}, ...children) leaves out children that are false or missing.
export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/**
 * Changes an element's text only if it differs, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives the page the shop's colour. The page's policy allows no inline style.
 * @returns {void}
 */
export function applyAccent() {
  document.documentElement.style.setProperty("--accent", settings.accent);
  document.documentElement.style.setProperty("--on-accent", settings.onAccent);
}

export const externalLink = (href, label) => h("a", { href, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, label);

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.ariaHidden = true;
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

const invisible = /((?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800])/u;

// This is like invisible, but allows the joiners that emoji and some scripts need in prose.
export const invisibleInProse = new RegExp(`(?![\\t\\u200c\\u200d\\ufe0e\\ufe0f])${invisible.source}`, "u");

// Replaces each character that could hide or reorder text with its code point.
export function markInvisible(text, pattern = invisible) {
  const codePoint = (char) => `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(pattern).map((part, i) => (i % 2 ? h("mark", {}, codePoint(part)) : part));
}

/** @type {Intl.DateTimeFormat} */
export let dates;

/**
 * Formats times in the language of the page's words, with the region of the customer or their browser.
 * @param {string} language
 * @param {string} [wanted] The customer's own tag, such as de-CH.
 * @returns {void}
 */
export function setDateLocale(language, wanted) {
  const options = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  const regional = [wanted, ...navigator.languages].find((tag) => tag?.startsWith(`${language}-`));
  try {
    dates = new Intl.DateTimeFormat(regional ?? language, options);
  } catch {
    dates = new Intl.DateTimeFormat(language, options); // the address named a malformed tag
  }
}

export const time = (dateTime) => h("time", { dateTime, dir: "auto" }, dates.format(new Date(dateTime)));
