package turns

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file takes in what a channel has received. Its sender can't be told to try again, so
// whatever [Service.Send] would refuse is stored all the same, and goes to staff.

// maxOriginalChars limits what is kept of a mail for staff.
const maxOriginalChars = 200_000

// An Incoming message is ready to be stored.
type Incoming struct {
	// ForStaff, if it is set, says why a person must take the message in place of the model.
	ForStaff messages.Text

	// Unanswered says that nothing may be sent back, not even that staff have the message. It needs ForStaff.
	Unanswered bool

	from           identity.Customer
	text, original string
	enclosures     []cleanEnclosure
}

// Prepare does the slow part of taking in a message. The original is all that was received, if that is more than the text.
func (s *Service) Prepare(ctx context.Context, from identity.Customer, text, original string, files []Enclosure) (in Incoming, err error) {
	if err := from.Validate(); err != nil {
		return in, err
	}
	in = Incoming{from: from, text: storable(text), original: storable(original)}
	switch {
	case utf8.RuneCountInString(in.text) > s.cfg.MessageChars:
		if in.original == "" {
			in.original = in.text
		}
		in.text, in.ForStaff = fmt.Sprintf("%.*s", s.cfg.MessageChars, in.text), messages.New(messages.MessageTooLong, "limit", s.cfg.MessageChars)
	case strings.TrimSpace(in.text) == "" && len(files) == 0:
		in.ForStaff = messages.New(messages.MessageEmpty)
	case in.original == in.text:
		in.original = ""
	}
	in.enclosures, err = cleanEnclosures(ctx, from.ID, files)
	return in, err
}

func storable(text string) string {
	return fmt.Sprintf("%.*s", maxOriginalChars, record.Mask(strings.ToValidUTF8(text, "\uFFFD")))
}

// Receive stores a message in an open conversation of its sender, or in a new one if c is nil. It returns
// the conversation. A message for the model may get a [fault.RateLimit] or [fault.ErrConflict].
func (s *Service) Receive(tx *txn.Tx, c *record.Conversation, o Opening, in Incoming) (_ *record.Conversation, err error) {
	forStaff := len(in.ForStaff) > 0
	switch {
	case c != nil && !txn.Reaches(in.from, c):
		err = fault.New(fault.ErrForbidden, "the conversation is not the sender's")
	case c != nil:
		tx.MarkChanged(c)
	case forStaff:
		c, err = s.newConversation(tx, in.from, o)
	default:
		c, err = s.create(tx, in.from, o)
	}
	if err != nil {
		return nil, err
	}
	if in.Unanswered {
		s.queueReply(tx, c) // what is there already still goes
	}
	m := &record.Message{ID: record.NewID("msg"), Role: record.Customer, Text: messages.Literal(in.text), Original: in.original}
	skipped, err := attachEnclosures(tx, c, m, in.enclosures)
	if err != nil {
		return nil, err
	}
	if !forStaff {
		err = s.addMessage(tx, c, in.from, "", m)
		reportSkipped(tx, c, skipped)
		return c, err
	}

	tx.AddMessage(c, m)
	reportSkipped(tx, c, skipped)
	if c.HasInput = true; c.Human == nil && !in.Unanswered {
		notify(tx, c, messages.HandedOver)
	}
	if in.Unanswered {
		c.Route.Queued, c.Route.Unsent = c.LastEvent, false
	}
	if c.HeldElsewhere() {
		return c, nil
	}
	return c, s.Alert(tx, c, in.ForStaff)
}

// Alert puts a conversation in front of staff for a reason, even if it was closed. The customer is not told.
func (s *Service) Alert(tx *txn.Tx, c *record.Conversation, reason messages.Text) error {
	tx.MarkChanged(c)
	first := c.Human == nil
	c.Closed, c.Human = false, &record.Human{Reviewer: c.Holder(), Reason: reason}
	c.Wait.Begin(tx.Now, first)
	if c.Wait.Alert = true; first {
		s.deliveries.Enqueue(tx, outbox.HandedOver, c, nil)
	}
	return s.interrupt(tx, c)
}
