// Takes files by button, paste or drop, and shows them above the text box until they are sent.

import { $, dates, h, icon, words } from "./dom.js";

const tray = $("#tray");
const picker = $("#picker");

/** @type {Map<import("./uploads.js").Upload, {status: string, dates: object, element: HTMLElement}>} */
const drawn = new Map();

/**
 * @param {(files: File[]) => void} onFiles
 * @returns {void}
 */
export function listenForFiles(onFiles) {
  $("#attach").onclick = () => picker.click();
  picker.onchange = () => {
    onFiles([...picker.files]);
    picker.value = ""; // so that the same file can be picked again
  };
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // An office program puts a picture of the copied text beside it.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    onFiles([...files]);
  });

  const highlight = (on) => $("#composer").classList.toggle("dropping", on);
  const withFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the chat to show the file
    highlight(event.type === "dragover");
    handle?.([...event.dataTransfer.files]);
  };
  addEventListener("dragover", withFiles());
  addEventListener("dragleave", withFiles());
  addEventListener("drop", withFiles(onFiles));
}

/**
 * Draws the uploads of the conversation in view, or none. Progress changes no other element, so no click is lost.
 * @param {import("./session.js").Session} [session]
 * @returns {void}
 */
export function drawTray(session) {
  const uploads = session?.uploads.of(session.conversation.id) ?? [];
  for (const [upload, { element }] of drawn) {
    if (uploads.includes(upload)) continue;
    element.remove();
    drawn.delete(upload);
  }
  for (const upload of uploads) {
    const old = drawn.get(upload);
    if (old?.status !== upload.status || old.dates !== dates) {
      const element = item(upload, session);
      if (old) old.element.replaceWith(element);
      else tray.append(element);
      drawn.set(upload, { status: upload.status, dates, element });
    }
    drawn.get(upload).element.querySelector("progress")?.setAttribute("value", upload.progress);
  }
  tray.hidden = !uploads.length;
}

function item(upload, { uploads, attachments }) {
  const { name, status, detail, attachment } = upload;
  const act = (method) => () => {
    uploads[method](upload);
    $("#text").focus(); // the button is about to go
  };
  const problem = { failed: words.upload_failed, refused: detail ?? words.upload_refused }[status];
  return h(`li.${status}`, {},
    attachment ? attachments.thumbnail(attachment) : icon("file"),
    h("div", {},
      h("p.name", {}, h("bdi", {}, name)),
      status === "uploading" && h("progress", { ariaLabel: `${words.sending}: ${name}` }),
      problem && h("p.problem", { role: "alert" }, `${problem} `, status === "failed" && h("button.link", { onclick: act("retry") }, words.retry))),
    h("button.tool.remove", { onclick: act("remove"), title: words.remove, ariaLabel: `${words.remove}: ${name}` }, icon("cross")));
}
