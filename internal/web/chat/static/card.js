// Shows an action as a card. All of its content comes from the stored action, and none from the model's text.

import { h, icon, markInvisible, time, words } from "./dom.js";

const stateClasses = {
  awaiting_customer: "ask",
  awaiting_review: "wait", approved: "wait", running: "wait", accepted: "wait", unknown: "wait",
  succeeded: "done",
  failed: "stop", denied: "stop", rejected: "stop",
  withdrawn: "void", expired: "void",
};

// These are the keys of the words that say what the customer can do next.
const nextSteps = { failed: "next_retry", expired: "next_retry", denied: "next_contact", rejected: "next_contact", unknown: "next_wait" };

/**
 * @param {import("./conversation.js").Action} action
 * @returns {boolean} Whether the action has yet to end.
 */
export const isOpen = ({ state }) => ["ask", "wait"].includes(stateClasses[state]);

// The status is the result of sending the customer's last verdict. The function decide sends a verdict.
export function card(action, status, decide) {
  const { id, state, summary, digest } = action;
  const asking = state === "awaiting_customer";
  const cancellable = asking || state === "awaiting_review" || state === "approved";

  const button = (name, label, verdict) => h(`button.button.${name}`, {
    disabled: status === "sending",
    onclick(event) {
      if (event.detail > 1) return; // a double click must not reach a button that replaced this one
      element.focus({ preventScroll: true });
      decide(action, verdict);
    },
  }, label);

  const element = h(`section.card.${stateClasses[state]}`, { id, tabIndex: -1, role: "group", ariaLabel: `${words[state]}: ${summary}` },
    h("p.state", {}, icon(stateClasses[state]), words[state]),
    h("p.summary", { dir: "auto" }, markInvisible(summary)),
    action.repeats && h("p.warning", {}, words.repeats),
    nextSteps[state] && h("p.next", {}, words[nextSteps[state]]),
    action.fields?.length > 0 && h("details", {}, h("summary", {}, words.details), h("dl", {}, action.fields.map(field))),
    status && status !== "sending" && h("p.warning", { role: "alert" }, words[status]),
    cancellable && h("div.choices", {},
      asking && button("primary.confirm", words.confirm, "approve"),
      button("cancel", asking ? words.cancel : words.withdraw, "reject"),
      action.expires_at && h("p.expiry", {}, `${words.expires} `, time(action.expires_at))));
  element.classList.toggle("revised", asking && action.decisions.length > 0);
  Object.assign(element.dataset, { state, digest });
  return element;
}

const field = ({ label, value }) => [label, value].map((text, i) => h(i ? "dd" : "dt", {}, h("bdi", {}, markInvisible(text))));
