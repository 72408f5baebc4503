package chat_test

import (
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/channeltest"
)

func TestAGuestProvesAnAddressByAMailedCode(t *testing.T) {
	var mail *channeltest.Mail
	r := newRig(t, func(r *rig) {
		r.agentConfig.Guests, r.config.SignInURL = true, r.shopURL+"/sign-in"
		mail = channeltest.Add(&r.agentConfig)
	})
	assert.Must(r.agent.Start(t.Context(), ann)) // so that her claims are known
	const stored = "JSON.stringify([sessionStorage, localStorage])"
	submit := func(text string) {
		r.Fill("#proof:not([hidden], [aria-busy=true]) input", text)
		r.Press("\r")
	}
	askForCode := func(draft string) string {
		r.say("A refund, please.", claudetest.Use("ask_to_sign_in", "{}"), claudetest.Say("I need your account."))
		r.WaitText("#log:not(:has(.partial, .progress))", "I need your account.")
		r.Fill("#text", draft)
		r.Click(".sign-in + .prove")
		submit("ann" + channeltest.Domain)
		r.Text("#proof-sent:not([hidden])")
		return mail.Code(t)
	}
	isNewGuest := func() {
		r.Text("#welcome:not([hidden])")
		assert.Lacks(t, "what is left", r.Eval(stored+` + document.querySelector("#text").value`), "okpass_", "My draft")
	}
	r.Resize(360, 640)
	r.Go(r.web.URL + prefix + "/chat")

	code := askForCode("My draft")
	r.Reload()
	r.WaitText("#proof-sent", "ann@mail.example")
	submit("BCD-FGH-JKL")
	r.WaitText("#proof-problem", "wrong")
	r.Shot("chat-proof")
	assert.Equal(t, "faults", r.AccessibilityFaults(), "")
	assert.Equal(t, "it scrolls sideways", r.Eval(scrollsSideways), "false")
	r.api.Script(useRefund(900))
	submit(code)
	r.Text(".card.ask")
	r.Reload()
	r.Click(".card.ask .confirm")
	r.WaitText(".card", "Done")
	r.assertRefunds(900)
	assert.Equal(t, "the draft", r.Text("#text"), "My draft")
	assert.Lacks(t, "what outlasts the tab", r.Eval("JSON.stringify(localStorage)"), "okpass_", "My draft")
	r.Click("#new")
	isNewGuest()

	// A code that is typed as a message is taken as a code. The token then ends.
	code = askForCode("x")
	r.Click("#proof-cancel")
	r.Text("#composer:not([hidden])")
	r.say("My draft " + code)
	r.WaitText("#log", "You are now signed in.")
	r.assertStored("A refund, please.")
	pass := r.Eval(stored + `.match(/okpass_[\w.]+/)[0]`)
	r.locked(func() { r.revoked["Bearer "+pass] = true })
	r.Reload()
	isNewGuest()

	// A sign-in replaces the pass for good. It resumes a chat, although other channels have later messages.
	submit(askForCode("My draft"))
	r.WaitText("#log", "You are now signed in.")
	proved := r.latestConversation().ID
	r.api.Script(claudetest.Say("By mail."), claudetest.Say("By bridge."))
	channeltest.Receive(t, r.agent, channeltest.From("ann", "A mail."))
	bridged := okaygate.Customer{ID: "ann", Channel: "agent:sms"}
	id := assert.Must(r.agent.Start(t.Context(), bridged)).ID
	assert.Must(r.agent.Send(t.Context(), bridged, id, "A text."))
	r.waitIdle(bridged, id)
	r.Go(r.web.URL + prefix + "/chat#token=" + sign("bob"))
	isNewGuest()
	r.openChat()
	r.WaitText("#log", "I need your account.")
	r.Click("#show-history")
	r.WaitText("#history", "A mail.")

	own := assert.Must(r.agent.Start(t.Context(), ann)).ID
	assert.Must(r.agent.Send(t.Context(), ann, own, "Hello."))
	r.waitIdle(ann, own)
	for _, id := range assert.Must(sealed.Unwrap(r.agent).Reader.Unread(t.Context(), identity.Proved("ann", proved))).Chats {
		assert.Equal(t, "an unread chat that a pass is told of", id, proved)
	}
}
