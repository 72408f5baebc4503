package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/chatwoot"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

var (
	annVerified = chatwoottest.Contact{Identifier: ann.ID, Verified: true}
	bobVerified = chatwoottest.Contact{Identifier: bob.ID, Verified: true}
)

// A helpdesk is a rig whose agent is the bot of a mock Chatwoot.
type helpdesk struct {
	*rig
	cw *chatwoottest.Server
}

// newHelpdesk returns a helpdesk. Ann has signed in before, so her claims are known.
const mailRepliesPerHour = 12

func newHelpdesk(t *testing.T, change ...func(*rig)) *helpdesk {
	h := &helpdesk{cw: chatwoottest.New(t)}
	h.rig = newRig(t, append([]func(*rig){func(r *rig) {
		r.cfg.PublicURL = "https://support.shop.example"
		r.cfg.Channels = []okaygate.Channel{must(chatwoot.New(chatwoot.Config{URL: h.cw.URL, Token: chatwoottest.Token, Secret: chatwoottest.Secret, MailRepliesPerHour: mailRepliesPerHour}))}
	}}, change...)...)
	h.chat(ann)
	h.listen()
	return h
}

// listen has Chatwoot deliver to the agent that is open now.
func (h *helpdesk) listen() {
	mux := http.NewServeMux()
	for pattern, handler := range sealed.Unwrap(h.Agent).Channels.Routes() {
		mux.Handle(pattern, handler)
	}
	site := httptest.NewServer(mux)
	h.t.Cleanup(site.Close)
	h.cw.SendTo(site.URL + "/chatwoot/events")
}

// ask has the contact write, and the model give some replies.
func (h *helpdesk) ask(c *chatwoottest.Conversation, text string, replies ...claudetest.Reply) {
	h.t.Helper()
	h.api.Script(replies...)
	equal(h.t, "the answer to Chatwoot", c.Say(text), http.StatusOK)
}

// records returns the conversations that came from Chatwoot, oldest first.
func (h *helpdesk) records() []*record.Conversation {
	return must(txn.Read(h.ctx, sealed.Unwrap(h.Agent).Channels.DB, func(tx *store.Tx) ([]*record.Conversation, error) {
		return tx.Conversations(store.Filter{Channel: "chatwoot"})
	}))
}

// first returns the first of those, once it is idle.
func (h *helpdesk) first() okaygate.Conversation { return must(h.Wait(h.ctx, sam, h.records()[0].ID)) }

// sent waits until nothing more is to be sent, and returns all that the bot has posted in a conversation.
func (h *helpdesk) sent(c *chatwoottest.Conversation) string {
	h.t.Helper()
	for _, stored := range h.records() {
		must(h.Wait(h.ctx, sam, stored.ID))
	}
	h.eventually("the outbox is empty", func() bool { return len(h.queued()) == 0 })
	var all []string
	for _, m := range c.FromBot() {
		all = append(all, m.Content)
	}
	return strings.Join(all, " | ")
}

func (h *helpdesk) queued() []*outbox.Delivery {
	return must(sealed.Unwrap(h.Agent).Deliveries.List(h.ctx, store.Filter{}))
}

func passToStaff(reason string) claudetest.Reply {
	return claudetest.Use("hand_over", `{"reason":"`+reason+`"}`)
}
