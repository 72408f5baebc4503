// Stands in for the chat's dom.js, and builds HTML as text.

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const html = (nodes) => [nodes].flat(Infinity).map((n) => n.html ?? escaped(n)).join("");

export function h(tag, { href, start, value } = {}, ...children) {
  const shown = Object.entries({ href: href && encodeURI(href), start: start === 1 ? undefined : start, value });
  const open = `<${tag}${shown.map(([name, v]) => (v === undefined ? "" : ` ${name}="${v}"`)).join("")}>`;
  return { html: ["br", "hr"].includes(tag) ? open : `${open}${html(children)}</${tag}>` };
}
