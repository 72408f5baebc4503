// Shows the draft in the text box. While the chat is concealed, the box shows
// only what is typed from then on, so it keeps the focus and loses no keystroke.

import { $ } from "./dom.js";

const field = $("#text");

/**
 * Describes the concealed draft, and is null while the draft is shown. The
 * caret counts from the end, because a refused message is put back at the start of the draft.
 * @type {{afterCaret: number, selected: number, typed: number} | null}
 */
let concealed = null;
let hasFiles = false;

/**
 * Shows the draft. If it was concealed, the caret goes back to its place.
 * @param {string} draft
 * @param {boolean} withFiles A message with files needs no text.
 * @returns {void}
 */
export function showDraft(draft, withFiles) {
  hasFiles = withFiles;
  if (field.value !== draft) field.value = draft;
  if (concealed) {
    const end = Math.max(0, draft.length - concealed.afterCaret);
    field.setSelectionRange(Math.max(0, end - concealed.selected), end);
    concealed = null;
  }
  fitToText();
}

/**
 * Takes the draft out of the text box.
 * @returns {void}
 */
export function concealDraft() {
  if (!concealed) {
    const { value, selectionStart, selectionEnd } = field;
    concealed = { afterCaret: value.length - selectionEnd, selected: selectionEnd - selectionStart, typed: 0 };
    field.value = "";
  }
  fitToText();
}

/**
 * Returns the whole draft after a change to the text box.
 * @param {string} draft The draft before the change.
 * @returns {string}
 */
export function editDraft(draft) {
  if (!concealed) return field.value;
  const end = Math.max(0, draft.length - concealed.afterCaret);
  const start = Math.max(0, end - concealed.selected - concealed.typed);
  Object.assign(concealed, { selected: 0, typed: field.value.length });
  return draft.slice(0, start) + field.value + draft.slice(end);
}

/**
 * Empties the text box, and forgets where the caret was.
 * @returns {void}
 */
export function clearDraft() {
  field.value = "";
  concealed = null;
}

/**
 * Updates the height of the text box and the state of its button to match the text.
 * @returns {void}
 */
function fitToText() {
  $("#send").disabled = !field.value.trim() && !hasFiles;
  field.style.height = "auto";
  if (field.value) field.style.height = `${field.scrollHeight}px`;
}
