// Lists the customer's conversations.

import { isOpen } from "./card.js";
import { stateKey } from "./conversation.js";
import { h, time, words } from "./dom.js";

// Returns the elements of the list at once, and fills them when the conversations have loaded.
export function renderHistory(session, open) {
  const body = h("div");
  const load = async () => {
    body.replaceChildren(h("p.empty", {}, words.loading));
    try {
      const [all] = await Promise.all([session.list(), session.unread.refresh()]);
      const items = all.map((c) => item(c, c.id === session.conversation.id, session.unread.chats.includes(c.id), open));
      body.replaceChildren(items.length ? h("ul", {}, items) : h("p.empty", {}, words.no_history));
    } catch {
      body.replaceChildren(h("p.empty", { role: "alert" }, `${words.unavailable} `, h("button.link", { onclick: load }, words.retry)));
    }
  };
  load();
  return [h("h2", {}, words.history), body];
}

function item(conversation, current, unread, open) {
  const { id, messages } = conversation;
  const topic = messages[0].text || messages[0].attachments?.[0].name || "";
  return h("li", {}, h(unread ? "button.unread" : "button", { onclick: () => open(id), ariaCurrent: current },
    h("span.topic", { dir: "auto" }, topic.slice(0, 200)),
    h("span.status", {}, time(messages.at(-1).created_at), [unread && "unread", ...states(conversation)].map((key) => key && ` · ${words[key]}`))));
}

// Returns the keys of the words for the state of the action that matters most, and for that of the conversation.
function states({ state, staff_joined, actions }) {
  const own = stateKey(state, staff_joined);
  if (actions.some((action) => action.state === "awaiting_customer")) return ["needs_you"];
  const action = actions.findLast(isOpen) ?? actions.at(-1);
  return action && own === "ongoing" ? [action.state] : [action?.state, own];
}
