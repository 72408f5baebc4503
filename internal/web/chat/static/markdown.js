// Shows the agent's Markdown. The parser's tokens become a fixed set of
// elements, and whatever else it finds, HTML included, stays text.
// It departs from CommonMark where that would change a price, a range or a date.
// The Go package internal/text/markdown has the same rules, and the tests of both.

import { h } from "./dom.js";
import { lexer, Tokenizer } from "./marked/marked.js";

export function markdown(text) {
  try {
    return nodes(lexer(prepared(text), { gfm: true, breaks: true, tokenizer: new Rules() }));
  } catch {
    return text; // the text is nested too deeply for the stack
  }
}

// The scripts in which no space need follow a word, with their punctuation.
const unspaced = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}\p{sc=Thai}\u3001-\u30ff\uff01-\uffef`;
const unspacedChar = new RegExp(`[${unspaced}]`, "u");

// Two symbols that nobody writes stand in for a * and a ~ that are text. The filler is a noncharacter, which the parser takes for a letter.
const standIns = { "*": "\u2425", "~": "\u2426" };
const filler = "\ufdd0";
const restored = (text) => text.replaceAll(standIns["*"], "*").replaceAll(standIns["~"], "~").replaceAll(filler, "");

/** Prepares each run of * or ~ that the parser would get wrong. Escapes, rules and fences are left alone. */
function prepared(text) {
  return text.replace(/\\.|^[ >]*(?:\*{3,} *$|~{3,})|(\*+|~+)/gm, (match, run, at) => {
    if (!run) return match;
    const end = at + run.length;
    const neighbours = ([...text.slice(Math.max(0, at - 2), at)].at(-1) ?? " ") + ([...text.slice(end, end + 2)][0] ?? " ");
    if (isLiteral(run, neighbours)) return standIns[run[0]].repeat(run.length);
    // CommonMark wants a space outside **注意：**, which these scripts do not write.
    return run.length > 1 && !/\s/.test(neighbours) && unspacedChar.test(neighbours) ? filler + run + filler : run;
  });
}

/** Says whether a run is text, as in ~$5, 2~4, 2*$5, ****4242 and j***n. */
function isLiteral(run, neighbours) {
  if (/^\p{Nd}\p{Nd}$/u.test(neighbours)) return true;
  if (run[0] === "~") return run.length !== 2;
  if (run.length === 1) return /^(?:\p{Nd}[\p{L}(]|[\p{L}\p{Nd}\p{Sc})%][\p{Nd}\p{Sc}])$/u.test(neighbours);
  return run.length > 3 || (run.length === 3 && /^[a-z\d][a-z\d@]$/i.test(neighbours));
}

const amountLine = /^ *(?:[+>] *[\d\p{Sc}]|\d{4,}[.)])/u; // as in "+ $5 postage", "> 50 €" and "2026. Then"
const afterURL = new RegExp(String.raw`[>"\p{Pi}\p{Pf}„…–—،؛؟${filler}${unspaced}]`, "u");

class Rules extends Tokenizer {
  list(source) { return amountLine.test(source) ? undefined : super.list(source); }
  blockquote(source) { return amountLine.test(source) ? undefined : super.blockquote(source); }

  // A definition needs a URL, so that "[Total]: $20" does not vanish.
  def(source) {
    const token = super.def(source);
    return token && safeURL.test(token.href) ? token : undefined;
  }

  url(source) {
    const token = super.url(source);
    const end = token?.raw.search(afterURL) ?? -1;
    return end < 0 ? token : super.url(source.slice(0, end));
  }
}

const nodes = (tokens) => tokens.map(node);

function node(token) {
  const wrap = (tag) => h(tag, {}, nodes(token.tokens));
  switch (token.type) {
    case "space": case "def": return "";
    case "text": return token.tokens ? nodes(token.tokens) : decoded(token.text);
    case "escape": case "image": return restored(token.text);
    case "paragraph": return wrap("p");
    case "heading": return wrap("h3");
    case "strong": case "em": case "del": case "blockquote": return wrap(token.type);
    case "br": case "hr": return h(token.type);
    case "codespan": return h("code", {}, restored(token.text));
    case "code": return h("pre", {}, h("code", {}, restored(token.text)));
    case "checkbox": return token.checked ? "☑ " : "☐ ";
    case "list": return token.ordered ? h("ol", { start: token.start }, nodes(token.items)) : h("ul", {}, nodes(token.items));
    case "list_item": return h("li", numberOf(token), nodes(token.tokens));
    case "table": return h("div.table", {}, h("table", {}, row("th", token.header), token.rows.map((cells) => row("td", cells))));
    case "link": return link(decoded(token.href), nodes(token.tokens));
    default: return token.block ? h("p", {}, restored(token.raw)) : restored(token.raw);
  }
}

// An item keeps the number that was written, since "3. Mai" and "10. Mai" are not items 3 and 4.
function numberOf(item) {
  const value = Number.parseInt(item.raw, 10);
  return Number.isNaN(value) ? {} : { value };
}

const row = (tag, cells) => h("tr", {}, cells.map(({ align, tokens }) => h(`${tag}.${align ?? "start"}`, {}, nodes(tokens))));

const safeURL = /^(https?:\/\/|mailto:)/i;

function link(href, label) {
  if (!safeURL.test(href)) return label;
  return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label);
}

// The parser leaves named entities for an HTML parser, which is never used here.
const entities = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0" };
const decoded = (text) => restored(text).replace(/&(amp|lt|gt|quot|nbsp);/g, (_, name) => entities[name]);
