package turns

import (
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file passes a conversation between the model and the staff of a helpdesk, such as Chatwoot.

// deskHandedBack is said to the model. See prompt.go.
const deskHandedBack = "Staff had this conversation in their helpdesk, and you can't see what was said there. " +
	"They may have done what the customer asked before, so act only on what the customer writes from now on."

// SetDesk records who has a conversation in its helpdesk. The model is silent while the staff
// there have it. A reviewer who has taken it over keeps it.
func (s *Service) SetDesk(tx *txn.Tx, c *record.Conversation, desk record.Desk) error {
	was := c.Route.Desk
	if c.Route.Desk = desk; desk == was || c.Closed || c.Holder() != "" {
		return nil
	}
	entry := audit.Entry{Event: audit.Seat, Who: c.Customer.Channel, Customer: c.Customer.ID, Conversation: c.ID}
	switch {
	case desk == record.DeskStaff:
		leaveToDesk(c)
		entry.Status = "taken"
	case c.HeldElsewhere(), c.Human != nil && desk == record.DeskResolved:
		c.Human, entry.Status = nil, "released"
		tx.Append(c, record.KindUpdate, marked(deskHandedBack, ""))
	default:
		return nil
	}
	tx.Audit(entry)
	err := s.interrupt(tx, c)
	c.HasInput = false // the staff there have seen it
	return err
}

func leaveToDesk(c *record.Conversation) {
	if c.Human == nil {
		c.Human = &record.Human{}
	}
	c.Human.Elsewhere, c.Wait = true, record.Wait{}
}

// ButtonWasStale tells a customer that the button they pressed did nothing, and where its action stands.
func ButtonWasStale(tx *txn.Tx, c *record.Conversation, a *action.Action) {
	tx.MarkChanged(c)
	addNotice(tx, c, messages.New(messages.ButtonStale, "status", a.Notice()), "")
}
