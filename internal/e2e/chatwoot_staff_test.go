package e2e_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestChatwootsStaffHaveAConversationUntilTheyHandItBack(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		h := newHelpdesk(t)
		c := h.cw.Start(chatwoottest.Widget, annVerified)
		h.ask(c, "Refund ord_1.", claudetest.Blocks(refund("ord_1", 6000)))
		h.sent(c)
		late := c.Write("Are you there?")
		h.ask(c, "A person, please.", passToStaff("She is upset."))
		before := h.sent(c)
		equal(t, "the note is private", c.Await("She is upset.").Private, true)
		equal(t, "the status", c.Status(), "open")

		h.cw.Deliver(late...) // it still says pending
		h.ask(c, "This is for staff.")
		equal(t, "it waits in the inbox", h.records()[0].Wait.Active(), false)
		hers := &chat{rig: h.rig, who: ann, id: h.first().ID}
		isErr(t, "a release here", h.Release(h.ctx, sam, hers.id), okaygate.ErrConflict)

		must(h.AskCustomer(h.ctx, sam, hers.last().ID, "", "Is it damaged?"))
		c.Await("Is it damaged?")
		h.ask(c, "It is in pieces.")
		contains(t, "her answer", said(h.first(), okaygate.RoleCustomer), "It is in pieces.")
		hers.approve(sam, hers.last())
		c.SetStatus("pending")
		equal(t, "meanwhile", h.sent(c), before+" | Is it damaged? | Done: Pay back 6000 on ord_1.")

		h.ask(c, "One more thing.", claudetest.Say("Go on."))
		c.Await("Go on.")
		equal(t, "the model was warned", h.everSent("can't see what was said there"), true)
		equal(t, "it read what was for staff", h.everSent("This is for staff."), false)
	})
}

func TestChatwootsStaffCanStepInByThemselves(t *testing.T) {
	for name, stepIn := range map[string]func(*chatwoottest.Conversation){
		"by opening it":          func(c *chatwoottest.Conversation) { c.SetStatus("open") },
		"by writing":             func(c *chatwoottest.Conversation) { c.Reply(chatwoottest.Message{Content: "Kim here."}) },
		"with the event lost":    func(c *chatwoottest.Conversation) { c.Toggle("open") },
		"by putting it to sleep": func(c *chatwoottest.Conversation) { c.SetStatus("snoozed") },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHelpdesk(t)
			c := h.cw.Start(chatwoottest.Widget, annVerified)
			h.ask(c, "Hello.")
			h.sent(c)
			stepIn(c)
			h.ask(c, "Hello, Kim.")
			equal(t, "what the bot said", h.sent(c), "Noted.")
			equal(t, "its status, its state and its wait", []any{c.Status(), h.first().State, h.records()[0].Wait.Active()}, []any{"open", okaygate.WithHuman, false})

			c.SetStatus("resolved")
			equal(t, "once it is resolved", h.first().State, okaygate.Idle)
			h.ask(c, "Hello again.")
			equal(t, "what the bot said then", h.sent(c), "Noted. | Noted.")
		})
	}
}

func TestAStatusThatComesLateOrANoteSilencesNothing(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	opened := c.Toggle("open")
	c.SetStatus("pending")
	h.ask(c, "Hello.")
	h.cw.Deliver(opened...)
	c.Reply(chatwoottest.Message{Content: "Watch this one.", Private: true})
	equal(t, "what the bot said", h.sent(c), "Noted.")
	equal(t, "the state", h.first().State, okaygate.Idle)
}

func TestAReviewerCannotReleaseToTheModelWhatChatwootsStaffHave(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Hello.")
	h.sent(c)
	c.SetStatus("open")
	id := h.first().ID
	h.must(h.TakeOver(h.ctx, sam, id))
	h.ask(c, "For Sam.")
	equal(t, "she waits for Sam", h.records()[0].Wait.Active(), true)
	must(h.Send(h.ctx, sam, id, "Sam *here*."))
	h.must(h.Release(h.ctx, sam, id))
	equal(t, "what was sent", h.sent(c), `Noted. | Sam \*here\*.`)
	equal(t, "Chatwoot's staff have it", h.records()[0].HeldElsewhere(), true)
}

func TestAHandOverThatFailsWaitsInTheInbox(t *testing.T) {
	h := newHelpdesk(t) // guests are off, so a stranger goes to staff
	h.cw.Intercept(func(route, _ string) int {
		return map[string]int{"toggle_status": http.StatusServiceUnavailable}[route]
	})
	c := h.cw.Start(chatwoottest.Widget, chatwoottest.Contact{Identifier: ann.ID})
	h.ask(c, "Hello.")
	h.eventually("a try fails", func() bool { return strings.Contains(h.log.String(), "Chatwoot answered 503") })
	h.ask(c, "Anyone?")
	equal(t, "it waits in the inbox", h.records()[0].Wait.Active(), true)

	h.cw.Intercept(nil)
	h.advance(time.Minute)
	assert.Contains(t, "what was sent", h.sent(c), "Someone will reply here. | okaygate handed this conversation over. The sender is not a verified customer")
	equal(t, "its status and its wait", []any{c.Status(), h.records()[0].Wait.Active(), len(c.FromBot()), len(h.api.Requests())}, []any{"open", false, 2, 0})
}
