// Prints what the chat's renderer makes of each case.

import cases from "./cases.json" with { type: "json" };
import { html } from "./dom.js";
import { markdown } from "./markdown.js";

console.log(JSON.stringify(cases.map(([source]) => html(markdown(source)))));
