package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestStreamingRetractionAndHandOver(t *testing.T) {
	r := newRig(t)
	r.openChat()
	thinking, resume := stalledReply("Hello there.")
	thinking.StallAfter = 1
	r.say("Hello", thinking)
	r.WaitText(".progress", "Thinking")
	r.checkLayout("thinking")
	resume()
	r.waitGone(".progress, .partial")
	r.assertTexts(".agent .text", "Hello there.")

	discarded, _ := stalledReply("Rash words that nobody should keep.")
	r.say("Where is my parcel?", discarded)
	r.WaitText(".partial", "Rash words")
	id := assert.Must(r.agent.Conversations(t.Context(), ann, okaygate.ConversationFilter{}))[0].ID
	assert.Equal(t, "taking over", r.agent.TakeOver(t.Context(), sam, id), nil)
	r.waitGone(".partial")
	r.WaitText("#subtitle", "You are with our team")
	r.WaitText(".notice", "has joined")
	assert.Must(r.agent.Send(t.Context(), sam, id, "It is **out** for delivery."))
	r.WaitText(".staff", "Support team")
	r.assertTexts(".staff .text", "It is **out** for delivery.")
	r.assertTexts(".agent .text", "Hello there.")
	r.checkLayout("staff")

	assert.Equal(t, "releasing", r.agent.Release(t.Context(), sam, id), nil)
	r.WaitText("#subtitle", "AI assistant")
	r.lookups.Add(1)
	defer r.lookups.Done()
	r.say("Refund it, please.", useRefund(1200))
	r.WaitText(".progress", "Looking into it")
}

func TestAReloadOrADisconnectLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	r.openChat()
	reply, resume := stalledReply("One two three four.")
	r.say("First", reply)
	r.WaitText(".partial", "One two")
	r.Type("#text", "Half a thought")
	r.Reload()
	r.WaitText(".partial", "One two")
	assert.Equal(t, "the draft", r.Text("#text"), "Half a thought")

	r.intercept("", unavailable)
	r.web.CloseClientConnections()
	r.WaitText("#offline:not([hidden])", "Can't connect")
	r.say("Second")
	r.WaitText(".unsent", "Not sent yet")
	r.checkLayout("offline")
	r.intercept("/messages", unavailable)
	r.Eval("dispatchEvent(new Event('online'))")
	r.Text("#offline[hidden]")
	r.assertTexts(".partial .text", "One two")
	resume()
	r.waitGone(".partial")

	r.Reload()
	r.WaitText(".unsent", "Second")
	r.intercept("/messages", loseReply)
	r.WaitText("#log", "Noted.")
	r.assertTexts(".customer .text", "First", "Second")
	r.stopIntercepting()
	r.Reload()
	r.say("Second")
	r.Text(".customer ~ .customer ~ .customer ~ .agent:not(.partial)")
	r.assertTexts(".message .text", "First", "One two three four.", "Second", "Noted.", "Second", "Noted.")
	r.assertStored("First", "Second", "Second")
}

func TestMessagesThatAreRefused(t *testing.T) {
	r := newRig(t, func(r *rig) { r.agentConfig.Limits = okaygate.Limits{MessageChars: 10, MessagesPerMinute: 1} })
	r.openChat()
	r.say("Far too long")
	r.WaitText("#refusal", "too long")
	assert.Equal(t, "the draft", r.Text("#text"), "Far too long")
	r.intercept("/messages", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.say("Short")
	r.Text(".delivery.too_fast")
	r.stopIntercepting()
	r.WaitText("#log", "Noted.")
	assert.Equal(t, "the refusal", r.Text("#refusal"), "")
	r.say("Too soon")
	r.WaitText(".unsent", "will be sent in a moment")
	r.assertStored("Short")
}

func TestEarlierAndClosedConversations(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.Click("#show-history")
	r.WaitText("#history", "no conversations yet")
	r.Press("\x1b")
	r.say("About my mug", useRefund(1200))
	r.Text(".card")

	r.Click("#new")
	r.Text("#welcome:not([hidden])")
	r.say("About my lamp", claudetest.Reply{Status: http.StatusBadRequest, Error: "prompt is too long: 300000 tokens > 200000 maximum"})
	r.WaitText("#closed:not([hidden])", "This conversation is closed.")
	r.checkLayout("closed")
	r.Click("#start-again")
	r.say("About my rug")
	r.WaitText("#log", "Noted.")

	r.Click("#show-history")
	r.WaitText("#history li:last-child", "Needs your answer")
	r.assertTexts(".topic", "About my rug", "About my lamp", "About my mug")
	r.checkLayout("history")
	r.Click("#history li:last-child button")
	r.Text(".card")
	r.Reload()
	r.Click(".confirm")
	r.WaitText(".card.done", "Done")
	r.assertTexts(".customer .text", "About my mug")

	// The conversation is erased before the next page load.
	r.intercept(r.Eval("JSON.parse(Object.values(sessionStorage)[0]).conversation"), func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		http.NotFound(w, req)
	})
	r.Reload()
	r.Text("#welcome:not([hidden])")
}

func TestALongReplyIsFollowedUntilTheReaderScrollsUp(t *testing.T) {
	r := newRig(t)
	r.Resize(375, 500)
	r.openChat()
	const atEnd = "this.scrollHeight - this.scrollTop - this.clientHeight < 2"
	r.say("Tell me all", claudetest.Say(strings.Repeat("A line.\n\n", 40)+"The end."))
	r.WaitText(".agent:not(.partial)", "The end.")
	assert.Equal(t, "at the end", r.EvalOn("main", atEnd), "true")

	r.EvalOn("main", "new Promise(done => requestAnimationFrame(() => done(this.scrollTop = 0)))")
	r.Text("#latest:not([hidden])")
	assert.Must(r.agent.Send(t.Context(), ann, r.latestConversation().ID, "From another tab"))
	r.WaitText("#log", "Noted.")
	assert.Equal(t, "the scroll position", r.EvalOn("main", "this.scrollTop"), "0")
	r.Click("#latest")
	r.Text("#latest[hidden]")
	assert.Equal(t, "at the end again", r.EvalOn("main", atEnd), "true")
}

func TestAHiddenTabClosesItsStream(t *testing.T) {
	r := newRig(t)
	ended := make(chan struct{}, 8)
	r.intercept("/events", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(w, req)
		ended <- struct{}{}
	})
	r.openChat()
	reply, resume := stalledReply("Back in a moment.")
	r.say("Hello", reply)
	r.Text(".partial")

	const hide = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange"))`
	r.Eval(fmt.Sprintf(hide, true))
	r.await("the end of the stream", ended)
	resume()
	r.latestConversation()
	r.Eval(fmt.Sprintf(hide, false))
	r.waitGone(".partial")
	r.assertTexts(".agent .text", "Back in a moment.")
}

func TestAskingForAPerson(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.say("Hello", claudetest.Reply{Content: []claudetest.Block{claudetest.Text("One two three.")}, StallAfter: 3})
	r.Text(".partial")
	r.intercept("/handover", unavailable)
	r.Click("#person")
	r.WaitText("#refusal", "could not reach our team")
	r.checkLayout("person")
	r.stopIntercepting()
	r.Click("#person")
	r.WaitText("#subtitle", "Waiting for our team")
	r.waitGone(".partial")
	r.Text("#person[hidden]")

	r.Click("#new") // and before any message
	r.Click("#person:not([hidden])")
	r.WaitText("#log", "passed to our team")
	assert.Equal(t, "the state", r.latestConversation().State, okaygate.WithHuman)
}

func TestAMessageIsShownOnceWithoutFetchingTheConversation(t *testing.T) {
	r := newRig(t)
	r.openChat()
	reply, resume := stalledReply("One two three.")
	r.say("First", reply)
	r.WaitText(".partial", "One two") // so the stream is open
	resume()
	r.waitGone(".partial")

	applied := make(chan string, 1)
	r.intercept("/messages", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(w, req)
		applied <- w.Header().Get("Preference-Applied")
	})
	r.say("Second")
	assert.Equal(t, "the preference", <-applied, "return=minimal")
	r.WaitText("#log", "Noted.")
	r.assertTexts(".message .text", "First", "One two three.", "Second", "Noted.")
}
