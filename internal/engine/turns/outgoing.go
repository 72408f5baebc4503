package turns

import (
	"slices"

	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file puts messages in the outbox: one at a time for webhooks, and a turn at a time for a channel.

// chatOnly lists the notices that help only someone who is watching a chat.
var chatOnly = []messages.Code{messages.TurnDelayed, messages.TakenOver, messages.Released, messages.ClosedIdle, messages.ClosedByStaff}

// CarriedOut reports whether a channel sends a message to the customer.
func CarriedOut(m *record.Message) bool {
	return m.Role != record.Customer && !slices.Contains(chatOnly, m.Code())
}

// PublicURL returns the address at which people reach the server, with no slash at its end, or "".
func (s *Service) PublicURL() string { return s.cfg.PublicURL }

// ConfirmURL returns the page on which a customer confirms an action, or "" if the server's address is not known.
func (s *Service) ConfirmURL(actionID string) string {
	if s.cfg.PublicURL == "" {
		return ""
	}
	return s.cfg.PublicURL + "/confirm/" + actionID
}

// announce completes a new message, and tells those who carry it to the customer.
func (s *Service) announce(tx *txn.Tx, c *record.Conversation, m *record.Message) {
	if m.Code() == messages.ActionAwaitingCustomer {
		m.ConfirmURL = s.ConfirmURL(m.Action)
	}
	if m.Role != record.Customer && c.Caller == "" {
		s.deliveries.Publish(tx, outbox.Event{Type: outbox.MessageCreated, Conversation: c, Message: m, Words: s.messages.For(c.Locale)})
	}
	if c.Route != nil && CarriedOut(m) {
		c.Route.Unsent = true
	}
}

// queueReply has a conversation's channel send the messages that it has not been given yet.
// The payload is only their span, so it is the same at each try and holds nobody's text.
func (s *Service) queueReply(tx *txn.Tx, c *record.Conversation) {
	if c.Route == nil || !c.Route.Unsent {
		return
	}
	span, _ := codec.Marshal(record.Span{From: c.Route.Queued + 1, To: c.LastEvent}) // two numbers can't fail
	s.deliveries.EnqueueFor(tx, outbox.ChannelSink(c.Customer.Channel), outbox.Reply, c, outbox.Payload{Body: span, Thread: c.ID})
	c.Route.Queued, c.Route.Unsent = c.LastEvent, false
}
