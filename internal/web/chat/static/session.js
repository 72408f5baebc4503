// Holds everything that belongs to one person: the conversation in view, the actions of other
// conversations, the text being typed, and the messages and files that have not been sent yet.

import { Attachments } from "./attachments.js";
import { Conversation } from "./conversation.js";
import { words } from "./dom.js";
import { Elsewhere } from "./elsewhere.js";
import { namedLocale } from "./language.js";
import { Outbox } from "./outbox.js";
import { isProved, isVisitor } from "./pass.js";
import { Proof } from "./proof.js";
import { firstView, joinTexts, saveView } from "./resume.js";
import { backOff } from "./retry.js";
import { Unread } from "./unread.js";
import { hasArrived, keepUnsent } from "./unsent.js";
import { Uploads } from "./uploads.js";

export class Session {
  conversation; // undefined until it is known which to show
  draft = "";
  refusal; // says why a message was not sent, or why nobody was reached
  offline = false;

  #api;
  #outbox;
  #onChange;
  #ended = new AbortController();
  #signal = this.#ended.signal;
  /** @type {Promise<string> | undefined} This is set while a conversation is being started. */
  #starting;
  #kept = "[]"; // the unsent texts, as they were last given to keepUnsent

  constructor(api, person, onChange) {
    const changed = () => this.#changed();
    this.person = person;
    this.#api = api;
    this.#onChange = onChange;
    this.#outbox = new Outbox(this.#signal, { deliver: (entry) => this.#deliver(entry), onRefused: (...refusal) => this.#putBack(...refusal), onChange: changed });
    this.elsewhere = new Elsewhere(api, this.#signal, changed);
    this.unread = new Unread(api, this.#signal, onChange);
    this.proof = new Proof(api, this.#signal, changed);
    this.attachments = new Attachments(api, this.#signal);
    this.uploads = new Uploads(api, this.#signal, () => this.#startConversation(), changed);
  }

  // Opens the conversation that the person would expect, with whatever they had not sent.
  async start() {
    for (let failures = 0; !this.#signal.aborted; await backOff(failures++)) {
      try {
        const view = await firstView(this, this.#api, this.#signal);
        this.#signal.throwIfAborted();
        this.offline = false;
        this.draft = view.draft;
        this.#outbox.entries = view.outbox ?? [];
        this.uploads.all = view.uploads ?? [];
        this.proof.state = view.proof ?? {};
        if (!isVisitor(this.person)) this.elsewhere.watch(view.elsewhere ?? []); // a visitor reaches no action elsewhere
        this.open(view.conversation);
        return this.#outbox.flush();
      } catch {
        this.offline = true;
        this.#onChange();
      }
    }
  }

  end() {
    this.#ended.abort();
  }

  /**
   * Ends the session because nobody is signed in. Unsent messages join the stored draft, because
   * somebody else may have typed them, and so they must not be sent at the person's next sign-in.
   * @returns {void}
   */
  signOut() {
    for (const entry of this.#outbox.entries.splice(0).reverse()) this.#putBack(entry);
    this.#changed();
    this.end();
  }

  // Returns the conversations that have messages, the most recently active first.
  async list() {
    const all = [];
    for (let cursor = ""; cursor !== null && this.#api.token; ) {
      const page = await this.#api.get(`v1/conversations${cursor && `?cursor=${cursor}`}`, this.#signal);
      all.push(...page.items.filter((c) => c.messages.length));
      cursor = page.next;
    }
    const active = (c) => Date.parse(c.messages.at(-1).created_at);
    return all.sort((a, b) => active(b) - active(a));
  }

  // Shows a conversation, or a new one if id is null.
  open(id, snapshot) {
    if (!id && isProved(this.person)) return this.#api.forgetVisitor(); // a pass opens one conversation, so a guest starts the next
    this.conversation?.leave();
    this.conversation = new Conversation(this.#api, this.#signal, id, this.#onChange);
    this.elsewhere.setInView(id, Boolean(snapshot));
    if (snapshot) this.conversation.merge(snapshot);
    if (id) this.conversation.follow(() => this.open(null));
    this.#changed();
  }

  /**
   * Shows the latest conversation with an unread message, unless the person is writing in the one in view.
   * @returns {Promise<void>}
   */
  async openUnread() {
    const before = this.conversation;
    await this.unread.refresh();
    const { chats } = this.unread;
    if (chats.length && before === this.conversation && !chats.includes(before.id) && !this.draft && !this.unsent.length) this.open(chats[0]);
  }

  setDraft(text) {
    this.draft = text;
    this.refusal = undefined;
    this.#changed();
  }

  /**
   * Sends a text, and perhaps the files that are ready.
   * @param {string} text
   * @param {boolean} [withFiles]
   * @returns {void}
   */
  send(text, withFiles) {
    const files = withFiles ? this.uploads.take(this.conversation.id) : [];
    if (!text.trim() && !files.length) return;
    if (this.conversation.state === "closed") this.open(null);
    this.#outbox.add(this.conversation.id, text, files);
  }

  /**
   * Sends a text once its files have been uploaded. If one fails, or other files are waiting, it joins the draft.
   * @param {string} text
   * @param {File[]} files
   * @param {boolean} asDraft Whether the person must send it themselves in any case.
   * @returns {Promise<void>}
   */
  async sendWithFiles(text, files, asDraft) {
    if (this.conversation.state === "closed") this.open(null);
    await Promise.all(files.map((file) => this.uploads.add(this.conversation.id, file)));
    const uploads = this.uploads.of(this.conversation.id);
    const onlyThese = uploads.length === files.length && uploads.every(({ attachment }) => attachment);
    if (asDraft || !onlyThese) this.setDraft(joinTexts(this.draft, text));
    else this.send(text, true);
  }

  /**
   * Reports whether the draft can be sent, and otherwise says why not. A message must not leave without its files.
   * @returns {boolean}
   */
  checkUploads() {
    const waiting = this.uploads.of(this.conversation.id).some(({ status }) => status === "uploading" || status === "failed");
    this.refusal = waiting ? words.upload_first : undefined;
    this.#onChange();
    return !waiting;
  }

  /**
   * Hands the conversation in view to staff. Asking twice does no harm.
   * @returns {Promise<void>}
   */
  async askForPerson() {
    this.refusal = undefined;
    try {
      const id = this.conversation.id ?? (await this.#startConversation());
      const snapshot = await this.#api.post(`v1/conversations/${id}/handover`, this.#signal, {});
      if (this.conversation.id === id) this.conversation.merge(snapshot);
    } catch {
      this.refusal = words.no_person;
    }
    this.#changed();
  }

  // Returns the outbox's messages for the conversation in view, except any that
  // is there already because the stream was quicker than the request's reply.
  get unsent() {
    const { id, messages } = this.conversation;
    return this.#outbox.entries.filter((entry) => entry.conversation === id && !hasArrived(entry, messages));
  }

  /**
   * Starts one conversation for everything that is waiting for one.
   * @returns {Promise<string>} Its ID.
   */
  #startConversation() {
    this.#starting ??= this.#api
      .post("v1/conversations", this.#signal, { locale: namedLocale })
      .then((started) => {
        for (const waiting of [...this.#outbox.entries, ...this.uploads.all]) waiting.conversation ??= started.id;
        if (!this.conversation.id) this.open(started.id, started);
        return started.id;
      })
      .finally(() => (this.#starting = undefined));
    return this.#starting;
  }

  async #deliver(entry) {
    if (!entry.conversation) await this.#startConversation();
    const inView = () => this.conversation.id === entry.conversation;
    if (inView() && this.conversation.loaded) entry.place ??= this.conversation.messages.length;
    this.#changed();
    const path = `v1/conversations/${entry.conversation}/messages`;
    const body = { text: entry.text, attachments: entry.files?.length ? entry.files.map(({ id }) => id) : undefined };
    // The whole conversation is needed only if it is in view and no stream is keeping it up to date.
    const prefer = inView() && !this.conversation.streaming ? {} : { Prefer: "return=minimal" };
    const reply = await this.#api.post(path, this.#signal, body, { "Idempotency-Key": entry.key, ...prefer });
    if (!inView()) return;
    if (reply.messages) this.conversation.merge(reply);
    else this.conversation.addSent(reply);
  }

  // Moves a message back into the draft. There is an error if the server refused it.
  #putBack({ text, files = [], conversation }, error) {
    this.draft = joinTexts(text, this.draft);
    this.uploads.putBack(conversation, files);
    this.refusal = error && (error.detail ?? words[error.status === 413 ? "too_long" : "refused"]);
  }

  #changed() {
    if (this.#signal.aborted || !this.conversation) return;
    const uploads = this.uploads.all.flatMap(({ name, conversation, status, attachment }) => (attachment ? { name, conversation, status, attachment } : []));
    const view = { conversation: this.conversation.id, outbox: this.#outbox.entries, draft: this.draft, uploads, elsewhere: this.elsewhere.unfinished };
    saveView(this.person, { ...view, proof: this.proof.state });

    // Only a change is kept, so an idle tab does not overwrite another's text. One guest can't be told from the next.
    const texts = JSON.stringify([...view.outbox, view.draft].filter(Boolean));
    if (texts !== this.#kept && !isVisitor(this.person)) keepUnsent(this.person, view);
    this.#kept = texts;
    this.#onChange();
  }
}
