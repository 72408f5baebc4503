package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// requestsDuring returns the URLs that okaygate is asked for while f runs.
func (r *rig) requestsDuring(f func()) (urls string) {
	var before int
	r.locked(func() { before = len(r.urls) })
	f()
	r.locked(func() { urls = strings.Join(r.urls[before:], " ") })
	return urls
}

// awaitRequest runs f, and waits until okaygate has answered a request whose path has part in it.
func (r *rig) awaitRequest(part string, f func()) {
	r.t.Helper()
	answered := make(chan struct{}, 1)
	r.intercept("", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if next.ServeHTTP(w, req); strings.Contains(req.URL.Path, part) {
			select {
			case answered <- struct{}{}:
			default:
			}
		}
	})
	f()
	r.await("a request for "+part, answered)
	r.stopIntercepting()
}

func TestAReturningCustomerIsShownWhatTheyHaveNotRead(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	older := assert.Must(r.agent.Start(ctx, ann)).ID
	assert.Must(r.agent.Send(ctx, ann, older, "Where is my parcel?"))
	r.waitIdle(ann, older)
	assert.Equal(t, "handing over", r.agent.HandOver(ctx, ann, older), nil)
	r.askInChat(1200)

	assert.Lacks(t, "the requests for the dot", r.requestsDuring(func() {
		r.Go(r.shopURL)
		r.Text(widget + ".launcher.unread")
	}), "/v1/", "main.js")
	r.awaitRequest("/chat/read/", func() { r.Click(widget + ".launcher") })
	r.Click(framed + "#show-history.unread")
	r.WaitText(framed+"#history li:first-child :not(.unread) .status", "Needs your answer")
	r.WaitText(framed+"#history .unread", "New message · Waiting for our team")
	r.Shot("chat-unread-list")
	r.awaitRequest("/chat/read/"+older, func() { r.Click(framed + "#history .unread") })
	r.WaitText(framed+"#subtitle", "Waiting for our team")
	r.Click(framed + "#new")
	r.Eval("okaygate.close()")

	r.awaitRequest("/chat/unread", func() { r.Go(r.shopURL + "/other") })
	r.Text(widget + ".launcher:not(.unread)")
	assert.Equal(t, "taking over", r.agent.TakeOver(ctx, sam, older), nil)
	assert.Must(r.agent.Send(ctx, sam, older, "See https://post.example/t?n=1 (or https://post.example/a_(b)), https://post.example/ja。次 javascript:alert(1)"))
	r.Go(r.shopURL)
	r.Click(widget + ".launcher.unread")
	r.WaitText(framed+"#subtitle", "You are with our team")
	assert.Equal(t, "the links", r.EvalOn(framed+".staff", `[...this.querySelectorAll("a")].join(" ")`),
		"https://post.example/t?n=1 https://post.example/a_(b) https://post.example/ja")
}

func TestUnsentTextOutlastsItsTabForItsOwnCustomer(t *testing.T) {
	r := newRig(t)
	// A new tab differs from a new page only in having no session storage.
	reopen := func(token string) {
		r.EvalOn(framed+"body", "(sessionStorage.clear(), Storage.prototype.setItem = () => {}, 0)")
		r.signIn(token)
		r.stopIntercepting()
		r.Go(r.shopURL + "/inline")
	}
	stored := func() string { return r.EvalOn(framed+"body", "JSON.stringify(localStorage)") }
	r.Go(r.shopURL + "/inline")
	r.intercept("/messages", loseReply)
	r.Fill(framed+"footer:not([hidden]) #text", "Arrived")
	r.Press("\r")
	r.WaitText(framed+"#log", "Noted.")
	r.intercept("/messages", unavailable)
	r.Press("Lost\r")
	r.Insert("My card is 4242 4242 4242 4242")
	r.WaitText(framed+".unsent", "Lost")
	assert.Lacks(t, "the browser's storage", stored(), "4242 4242")

	reopen(newTokenForAnn())
	r.WaitText(framed+"#log", "Noted.")
	assert.Equal(t, "the draft", r.Text(framed+"#text"), "Lost\nMy card is •••• •••• •••• ••••")
	r.assertStored("Arrived")

	reopen(sign("bob"))
	r.Text(emptyChat)
	assert.Lacks(t, "what Bob finds", stored()+r.Text(framed+"#text"), "Lost")
	r.Fill(framed+"#text", "Bob's draft")
	assert.Contains(t, "the browser's storage", stored(), "Bob's draft")

	// The page after a sign-out does not load the chat.
	r.signIn("")
	r.Go(r.shopURL)
	r.EvalOn(framed+"body", `new Promise((done) => setInterval(() => localStorage.length || done(), 20))`)
}

func TestACardStaysInReachAndSilenceIsNoticed(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.agentConfig.Messages = map[string]map[string]string{"ar": {"chat.needs_you": "بانتظار ردك"}}
	})
	r.Resize(375, 500)
	r.Go(r.web.URL + prefix + "/chat?locale=ar#token=" + sign("ann"))
	r.Eval(`{
		const set = setTimeout, clear = clearTimeout, timers = new Map();
		window.setTimeout = (f, delay) => { const id = set(f, delay > 16000 ? 1e9 : delay); timers.set(id, {f, delay}); return id };
		window.clearTimeout = (id) => { timers.delete(id); clear(id) };
		window.waitTwentySeconds = () => [...timers.values()].forEach(({f, delay}) => delay > 16000 && delay <= 20000 && f());
	}`)
	r.say("أريد استرداد المبلغ", useRefund(1200))
	r.Text("html[dir=rtl][lang=ar] .card.ask")
	assert.Equal(t, "the empty text box's direction", r.EvalOn("#text", "getComputedStyle(this).direction"), "rtl")
	assert.Equal(t, "a long heading is cut off", r.EvalOn("#subtitle", `(this.textContent = "Você está falando com nossa equipe de suporte", this.scrollWidth > this.clientWidth)`), "false")
	assert.Equal(t, "the customer's bubble is on the left", r.EvalOn(".customer", "this.getBoundingClientRect().left < 20"), "true")
	assert.Equal(t, "the page scrolls sideways", r.Eval(scrollsSideways), "false")
	r.Shot("chat-rtl")
	assert.Equal(t, "the invisible characters that are marked", r.Eval(`import("./chat/dom.js").then(({markInvisible}) =>
		["می\u200cشود", "10\u200c01", "می\u202eشود", "رد \u200f5", "Refund \u200f5"].map((text) => markInvisible(text).some((part) => part.tagName)).join())`), "false,true,true,false,true")
	r.say("Tell me all", claudetest.Say(strings.Repeat("A line.\n\n", 30)+"The end."))
	r.WaitText("#log:not(:has(.partial, .progress))", "The end.")
	r.WaitText("#unanswered:not([hidden])", "بانتظار ردك")
	r.Shot("chat-unanswered")
	r.Click("#unanswered")
	r.Text("body:has(#unanswered[hidden]) .card.ask:focus")

	// The open stream has nothing to say, as if the network had gone. No more time passes for the chat's time-outs.
	r.intercept("", func(_ http.ResponseWriter, req *http.Request, _ http.Handler) {
		select {
		case <-req.Context().Done():
		case <-t.Context().Done():
		}
	})
	r.Eval("waitTwentySeconds()")
	r.Text("#offline:not([hidden])")
}

func TestFilesArePastedDroppedRetriedAndRemoved(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.Text("#welcome:not([hidden])")
	bring := func(event, name string) {
		r.Eval(fmt.Sprintf(`{
			const data = new DataTransfer();
			data.items.add(new File([Uint8Array.from(%s)], %q));
			const init = {bubbles: true, clipboardData: data, dataTransfer: data};
			document.querySelector("#text").dispatchEvent(new %s);
		}`, strings.ReplaceAll(fmt.Sprintf("%d", photo()), " ", ","), name, event))
	}
	release := make(chan struct{})
	r.intercept("/attachments", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		select {
		case <-release:
		case <-t.Context().Done():
		}
		unavailable(w, req, nil)
	})
	bring(`ClipboardEvent("paste", init)`, "pasted.png")
	r.Text("#tray .uploading progress")
	r.say("Look")
	r.WaitText("#refusal", "Not every file")
	close(release)
	r.WaitText("#tray .failed", "not uploaded")
	r.stopIntercepting()
	r.Click("#tray .link")
	r.Text("#tray .ready")
	bring(`DragEvent("drop", init)`, "dropped.png")
	r.Text("#tray .ready + .ready")
	r.Reload()
	r.Click("#tray .ready:first-child .remove")
	r.Click("#send")
	r.WaitText("#log", "Noted.")
	assert.Equal(t, "the thumbnail's width", r.EvalOn(".customer:not(.unsent) img[src]", "this.decode().then(() => this.naturalWidth)"), "64")
	sent := r.latestConversation().Messages[0]
	assert.Equal(t, "the message", []any{sent.Text, len(sent.Attachments), sent.Attachments[0].Name}, []any{"Look", 1, "dropped.png"})
}

func TestAGuestInTheWidgetSignsInAtTheShop(t *testing.T) {
	r := newRig(t, forGermanGuests)
	r.signIn("")
	r.Go(r.shopURL + "/guests?locale=de")
	r.Text(widget + `.launcher[lang=de]:not([aria-label="Open the chat"])`)
	r.api.Script(claudetest.Use("ask_to_sign_in", "{}"), claudetest.Say("Dafür brauche ich Ihr Konto."))
	r.Eval(`okaygate.send("Kaputt!")`)
	r.WaitText(framed+"#log:not(:has(.partial, .progress))", "Ihr Konto")
	r.Fill(framed+"#text", "Ein Entwurf")

	r.api.Script(useRefund(9000))
	r.Click(framed + ".sign-in")
	r.WaitText(framed+".card.ask", "Erstattung")
	assert.Equal(t, "the draft", r.Text(framed+"#text"), "Ein Entwurf")
	r.assertStored("Kaputt!")

	// On a page that names no language, the conversation's own still counts.
	r.Go(r.shopURL + "/guests")
	r.Text(widget + ".launcher[lang=de]")
	r.beforeRefresh(func() { r.signIn("") })
	r.WaitText(framed+"html[lang=en] #welcome:not([hidden])", "How can we help?")
	assert.Lacks(t, "what the next visitor finds", r.EvalOn(framed+"body", "this.textContent + JSON.stringify(localStorage)"), "Kaputt", "Entwurf", "guest")
}
