package e2e_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestAReplyInChatwootLinksToItsArticles(t *testing.T) {
	search := okaygate.NewTool("search", "Search.", okaygate.Read[struct{}]{Authorize: okaygate.Anyone[struct{}]},
		func(context.Context, okaygate.Call, struct{}) (string, error) { return "Found.", nil })
	sealed.Unwrap(search).Sources = func(string) []record.Source {
		return []record.Source{{Title: "*Returns* [1]", URL: "https://shop.example/returns?a=1&b=2"}, {Title: "Local", URL: "/local"}}
	}
	h := newHelpdesk(t, withTools(search))
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Returns?", claudetest.Use("search", `{}`), claudetest.Say("Within **30** days."))
	equal(t, "the reply", h.sent(c), "Within **30** days.\n\n"+`\*Returns\* \[1]: https://shop.example/returns?a=1&b=2`)
}

func TestErasingACustomerEndsWhatWasDueInChatwoot(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		h := newHelpdesk(t)
		h.cw.Intercept(func(string, string) int { return http.StatusBadGateway })
		c := h.cw.Start(chatwoottest.Widget, annVerified)
		h.ask(c, "I live in Quimperle.", claudetest.Blocks(claudetest.Text("Quimperle is far."), refund("ord_1", 500)))
		h.eventually("a try fails", func() bool { return strings.Contains(h.log.String(), "Chatwoot answered 502") })

		must(h.Erase(h.ctx, ann.ID))
		equal(t, "what is left", []any{h.stored("Quimperle"), len(h.queued()), len(h.records())}, []any{false, 0, 0})
		h.listen() // reading SQLite's files has restarted the agent
		h.cw.Intercept(nil)
		h.advance(time.Minute)
		h.ask(c, "Hello again.")
		equal(t, "what was sent", h.sent(c), "Noted.")
		equal(t, "the new conversation", said(h.first(), okaygate.RoleCustomer), "Hello again.")
	})
}

func TestAButtonThatChatwootReportsAgainAfterARestorePaysNothing(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Refund ord_1.", claudetest.Blocks(refund("ord_1", 500)))
	h.sent(c)
	asked := c.Await("Please confirm")
	restore := h.backUp(t)
	c.Press(asked, "Confirm")
	h.sent(c)
	h.paid(500)

	restore()
	h.listen()
	h.sent(c)
	fresh := c.Await("restore our records")
	c.Press(asked, "Confirm") // as when the message is read
	c.Await("out of date")
	h.sent(c)
	equal(t, "the action", h.first().Actions[0].State, okaygate.AwaitingCustomer)

	c.Press(fresh, "Confirm")
	h.sent(c)
	equal(t, "the action after a fresh button", h.first().Actions[0].State, okaygate.AwaitingReview)
	h.paid(500)
}

func TestAClosedConversationsReplyDoesNotReachTheNextContact(t *testing.T) {
	h := newHelpdesk(t)
	h.cw.Intercept(func(string, string) int { return http.StatusBadGateway })
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Where do I live?", claudetest.Say("In Quimperle."))
	h.eventually("a try fails", func() bool { return strings.Contains(h.log.String(), "Chatwoot answered 502") })
	h.must(h.CloseConversation(h.ctx, sam, h.first().ID))

	c.Identify(bobVerified)
	c.SetStatus("resolved")
	h.cw.Intercept(nil)
	h.advance(time.Minute)
	h.eventually("the next try ends", func() bool { return len(c.FromBot()) > 0 || h.records()[0].Wait.Active() })
	equal(t, "messages that Bob got", len(c.FromBot()), 0)
}

func TestALateEventDoesNotSendAClosedConversationsReplyToTheNextContact(t *testing.T) {
	h := newHelpdesk(t)
	h.cw.Intercept(func(string, string) int { return http.StatusBadGateway })
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	h.ask(c, "Where do I live?", claudetest.Say("In Quimperle."))
	h.eventually("a try fails", func() bool { return strings.Contains(h.log.String(), "Chatwoot answered 502") })
	h.must(h.CloseConversation(h.ctx, sam, h.first().ID))

	c.Identify(bobVerified)
	c.SetStatus("resolved")
	c.Identify(annVerified)
	late := c.Write("It is me again.")[0] // the change of status
	c.Identify(bobVerified)
	c.SetStatus("resolved")
	h.cw.Deliver(late)
	h.cw.Intercept(nil)
	h.advance(time.Minute)
	h.eventually("the next try ends", func() bool { return len(c.FromBot()) > 0 || h.records()[0].Wait.Active() })
	equal(t, "messages that Bob got", len(c.FromBot()), 0)
}
