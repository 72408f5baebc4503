// Draws the form in which a guest proves an address.

import { $, setText, words } from "./dom.js";

const form = $("#proof");
const field = $("#proof-field");

const fields = {
  address: { type: "email", autocomplete: "email", autocapitalize: "none" },
  code: { type: "text", autocomplete: "one-time-code", autocapitalize: "characters" },
};

/** @type {import("./proof.js").Proof | undefined} */
let shown;
let shownStep;

form.onsubmit = (event) => {
  event.preventDefault();
  shown?.submit(field.value.trim());
};
$("#proof-cancel").onclick = () => shown?.show(undefined);
$("#proof-again").onclick = () => shown?.show("address");

/**
 * Draws the form, or empties and hides it.
 * @param {import("./proof.js").Proof} [proof]
 * @returns {boolean} Whether the step has changed, so that the focus must move.
 */
export function drawProof(proof) {
  const { step, address = "" } = proof?.state ?? {};
  const moved = step !== shownStep;
  if (moved) Object.assign(field, fields[step], { value: step === "address" ? address : "" });
  [shown, shownStep] = [proof, step];

  form.hidden = !step;
  form.ariaBusy = Boolean(proof?.busy);
  $("#proof-sent").hidden = $("#proof-again").hidden = step !== "code";
  setText($("#proof-address"), step === "code" ? address : "");
  setText($("#proof-label"), step === "code" ? words.code_enter : words.code_address);
  setText($("#proof-problem"), words[proof?.problem] ?? "");
  return moved;
}
