package e2e_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestChatwootIsAnsweredWhileTheStoreIsStuck(t *testing.T) {
	h := newHelpdesk(t)
	c := h.cw.Start(chatwoottest.Widget, annVerified)
	events := c.Write("Hello.")
	body := must(json.Marshal(events[0]))
	req := httptest.NewRequestWithContext(h.ctx, http.MethodPost, "/chatwoot/events", bytes.NewReader(body))
	req.Header = chatwoottest.Sign(chatwoottest.Secret, body, time.Now())

	other := must(sql.Open("sqlite", h.path+"?_pragma=busy_timeout(60000)&_txlock=immediate"))
	defer func() { _ = other.Close() }()
	writing, answer := must(other.BeginTx(h.ctx, nil)), httptest.NewRecorder()
	sealed.Unwrap(h.Agent).Channels.Routes()["POST /chatwoot/events"].ServeHTTP(answer, req)
	h.must(writing.Rollback())
	equal(t, "the answer", answer.Code, http.StatusInternalServerError)
	contains(t, "why it came", h.log.String(), "context deadline exceeded")

	equal(t, "the answer to the next try", h.cw.Deliver(events...), http.StatusOK)
	equal(t, "what was sent", h.sent(c), "Noted.")
	equal(t, "what was stored", said(h.first(), okaygate.RoleCustomer), "Hello.")
}

func TestAnEmailInboxStopsAnsweringAContactWhoKeepsWriting(t *testing.T) {
	for _, name := range []string{"in one thread", "in new threads"} {
		t.Run(name, func(t *testing.T) {
			h := newHelpdesk(t, withGuests)
			start := func(contact int64) *chatwoottest.Conversation {
				return h.cw.Start(chatwoottest.Email, chatwoottest.Contact{ID: contact})
			}
			c, answers := start(1000), 0
			for range 12 {
				if name == "in new threads" {
					c = start(1000)
				}
				before := len(c.FromBot())
				h.ask(c, "Your ticket has been received.")
				h.sent(c)
				answers += len(c.FromBot()) - before
			}
			equal(t, "answers", answers, 10)
			all := h.records()
			equal(t, "the last waits in the inbox", all[len(all)-1].Wait.Active(), true)

			other := start(1001)
			h.ask(other, "Hello.")
			equal(t, "another contact's answer", h.sent(other), "Noted.")
		})
	}
}

func TestAnEmailInboxStopsAnsweringAResponderThatChangesItsAddress(t *testing.T) {
	h := newHelpdesk(t, withGuests)
	answers := func(inbox string) (n int) {
		for range mailRepliesPerHour + 2 {
			c := h.cw.Start(inbox, chatwoottest.Contact{})
			h.ask(c, "Your ticket has been received.")
			n += strings.Count(h.sent(c), "Noted.")
		}
		return n
	}
	equal(t, "answers on the website, which do not count", answers(chatwoottest.Widget), mailRepliesPerHour+2)
	equal(t, "answers by mail", answers(chatwoottest.Email), mailRepliesPerHour)
}

func TestAnEmailInboxAnswers50MessagesAWeekAndAWebsiteInboxMore(t *testing.T) {
	h := newHelpdesk(t, withGuests)
	mail, site := h.cw.Start(chatwoottest.Email, chatwoottest.Contact{}), h.cw.Start(chatwoottest.Widget, annVerified)
	for i := range 51 {
		if i%10 == 0 {
			h.advance(61 * time.Minute)
		}
		h.ask(mail, "Again.")
		h.ask(site, "Again.")
		h.sent(mail)
	}
	equal(t, "answers", []int{strings.Count(h.sent(mail), "Noted."), strings.Count(h.sent(site), "Noted.")}, []int{50, 51})
}

func TestAnAutomaticMailInChatwootGetsNoAnswer(t *testing.T) {
	h := newHelpdesk(t, withGuests)
	c := h.cw.Start(chatwoottest.Email, chatwoottest.Contact{})
	h.ask(c, "Hello.")
	h.sent(c)
	equal(t, "the answer to Chatwoot", c.AutoReply("I am away."), http.StatusOK)
	equal(t, "in a conversation", []any{h.sent(c), c.Status(), h.everSent("away")}, []any{"Noted.", "pending", false})

	form := h.cw.Start(chatwoottest.Email, chatwoottest.Contact{})
	form.AutoReply("A visitor has filled in the contact form.")
	equal(t, "by itself", []any{h.sent(form), form.Status()}, []any{"", "open"})
}
