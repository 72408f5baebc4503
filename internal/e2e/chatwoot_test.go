package e2e_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestARefundIsConfirmedWithChatwootsButtons(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		h := newHelpdesk(t)
		c := h.cw.Start(chatwoottest.Widget, annVerified)
		h.api.Script(claudetest.Blocks(claudetest.Text("One moment."), refund("ord_1", 500)))
		events := c.Write("Refund ord_1.")
		h.cw.Deliver(append(events, events...)...)
		first := c.Await("Please confirm")

		h.ask(c, "Yes.", claudetest.Say("Please press the button."))
		const asked = `One moment. | Please confirm: Pay back 500 on ord_1. | Please press the button. | Please confirm: Pay back 500 on ord_1.`
		equal(t, "before a button is pressed", h.sent(c), asked)
		h.paid()

		second := c.Await("Please confirm")
		c.Press(second, "Confirm")
		c.Await("Noted.")
		c.Press(second, "Confirm") // as when the message is read
		const done = asked + " | Done: Pay back 500 on ord_1. | Noted."
		equal(t, "after it", h.sent(c), done)

		c.Press(first, "Confirm")
		c.Press(first, "Confirm")
		equal(t, "after the older button", h.sent(c), done+" | That button is out of date, so it changed nothing. This is where the request stands. Done: Pay back 500 on ord_1.")
		h.paid(500)

		must(h.Erase(h.ctx, ann.ID))
		equal(t, "a button after erasure", c.Press(first, "Cancel"), http.StatusOK)
		equal(t, "conversations", len(h.records()), 0)
	})
}

func TestAButtonCountsOnlyAsItWasOfferedAndFromItsOwner(t *testing.T) {
	h := newHelpdesk(t)
	c, other := h.cw.Start(chatwoottest.Widget, chatwoottest.Contact{Identifier: ann.ID, Verified: true, Language: "de"}), h.cw.Start(chatwoottest.Widget, bobVerified)
	h.ask(c, "Refund ord_1.", claudetest.Blocks(refund("ord_1", 500)))
	h.ask(other, "Hello.")
	h.sent(c)
	a := h.first().Actions[0]
	asked := c.Await("Pay back 500")

	c.Submit(asked, chatwoottest.Item{Title: "Bestätigen", Value: "confirm " + a.ID + " " + a.Digest + " 00"})
	c.Submit(c.Reply(chatwoottest.Message{Content: "Rate us", Items: asked.Items, Private: true}), asked.Items[0])
	other.Submit(other.Await("Noted."), asked.Items[0])
	for _, contact := range []chatwoottest.Contact{{Identifier: ann.ID}, bobVerified} {
		c.Identify(contact)
		c.Press(asked, "Bestätigen")
	}
	equal(t, "the action", h.first().Actions[0].State, okaygate.AwaitingCustomer)

	c.Identify(annVerified)
	c.Press(asked, "Abbrechen")
	equal(t, "after her own button", h.first().Actions[0].State, okaygate.Withdrawn)
	h.paid()
}

func TestAButtonForAnEarlierRevisionConfirmsNothing(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Refund ord_1.", claudetest.Blocks(refund("ord_1", 500)))
	old := c.Await("Please confirm")
	h.shop.change("ord_1", func(o *order) { o.Status = "returned" })
	c.Press(old, "Confirm")
	fresh := c.Await("Something has changed")

	c.Press(old, "Cancel")
	c.Await("out of date")
	h.paid()
	c.Press(fresh, "Confirm")
	c.Await("Done")
	h.paid(500)
}

func TestAnInboxWithNoButtonsGetsTheLink(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.API, annVerified)
	h.ask(c, "Refund ord_1.", claudetest.Blocks(refund("ord_1", 500)))
	contains(t, "the request", h.sent(c), "sign in: https://support.shop.example/confirm/"+h.first().Actions[0].ID)
}

func TestOnlyAVerifiedContactIsACustomer(t *testing.T) {
	h := newHelpdesk(t, withGuests)
	c := h.cw.Start(chatwoottest.Widget, chatwoottest.Contact{Identifier: ann.ID})
	h.ask(c, "I am a stranger.")
	h.sent(c)
	c.Identify(annVerified)
	h.ask(c, "I am Ann.", claudetest.Blocks(refund("ord_1", 6000)))
	h.sent(c)
	c.Identify(bobVerified)
	h.ask(c, "I am Bob.")
	before := h.sent(c)

	all := h.records()
	equal(t, "whose they are", []any{len(all), all[0].Customer.IsGuest(), all[1].Customer.ID, all[2].Customer.ID}, []any{3, true, ann.ID, bob.ID})
	requests := h.api.Requests()
	assert.Lacks(t, "what the model read for Bob", string(must(json.Marshal(requests[len(requests)-1].Messages))), "stranger", "I am Ann")

	hers := &chat{rig: h.rig, who: ann, id: all[1].ID}
	hers.approve(sam, hers.last())
	h.eventually("her outcome goes to staff", func() bool { return h.records()[1].Wait.Active() })
	equal(t, "messages that Bob got since", len(c.FromBot()), strings.Count(before, " | ")+1)
}

func TestTextStaysTextInChatwoot(t *testing.T) {
	h := newHelpdesk(t) // the mock fails the test if it gets a template, a mention or an image
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Hello.", claudetest.Say("**Hi** {{contact.email}} ![a](https://a.example/b)"), passToStaff("[@all](mention://team/1/all) {% raw %}"))
	c.Await("**Hi**")
	h.ask(c, "A person, please.")
	contains(t, "the note", c.Await("handed this conversation over").Content, `\[@all]`)
}

func TestARetryRepeatsNothingThatChatwootHasTaken(t *testing.T) {
	h := newHelpdesk(t)
	failed := false
	h.cw.Intercept(func(_, content string) (status int) {
		if !failed && strings.HasPrefix(content, "Please confirm") {
			failed, status = true, http.StatusBadGateway
		}
		return status
	})
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Refund ord_1.", claudetest.Blocks(claudetest.Text("One moment."), refund("ord_1", 500)))
	h.eventually("a try fails", func() bool { return strings.Contains(h.log.String(), "Chatwoot answered 502") })
	h.advance(time.Minute)
	equal(t, "what was sent", h.sent(c), "One moment. | Please confirm: Pay back 500 on ord_1.")
}

func TestAnEventThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	body := must(json.Marshal(c.Write("Hello.")[0]))
	signed := func(body []byte) int {
		return h.cw.Post(chatwoottest.Sign(chatwoottest.Secret, body, time.Now()), body)
	}
	equal(t, "another secret", h.cw.Post(chatwoottest.Sign("another", body, time.Now()), body), http.StatusUnauthorized)
	equal(t, "no JSON", signed([]byte("{")), http.StatusBadRequest)
	equal(t, "no conversation", signed([]byte(`{"event":"message_created","id":1}`)), http.StatusBadRequest)
	equal(t, "another kind of event", signed([]byte(`{"event":"webwidget_triggered"}`)), http.StatusOK)
	equal(t, "conversations", len(h.records()), 0)

	h.die()
	equal(t, "with the store down", c.Say("Hello?"), http.StatusInternalServerError)
	equal(t, "the status in Chatwoot", c.Status(), "open")
}

func TestChatwootsFilesAreTakenButNeverHoldUpTheText(t *testing.T) {
	h := newHelpdesk(t)
	var fetched atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Store(true) }))
	defer elsewhere.Close()
	var photo bytes.Buffer
	h.must(png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))))

	c := h.cw.Start(chatwoottest.Widget, annVerified)
	equal(t, "a photo", c.Say("", chatwoottest.File{Name: "my mug.png", Data: photo.Bytes(), Late: true}), http.StatusOK)
	contains(t, "its name", h.first().Messages[0].Attachments[0].Name, "my mug")

	equal(t, "files that don't come", c.Say("It is broken.",
		chatwoottest.File{Name: "slow.png", Size: 100, Hangs: true},
		chatwoottest.File{Name: "huge.png", Size: 1 << 30, Hangs: true},
		chatwoottest.File{Name: "longer.png", Size: 10, Data: photo.Bytes()},
		chatwoottest.File{Size: 100, URL: elsewhere.URL + "/rails/active_storage/linked.png"},
	), http.StatusOK)
	assert.Contains(t, "the notices", h.sent(c), "slow.png. A file is no longer", "huge.png. This file is too large", "longer.png", "linked.png")
	equal(t, "the model got the text", h.everSent("It is broken."), true)
	equal(t, "another origin was asked", fetched.Load(), false)
}
