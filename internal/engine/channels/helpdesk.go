package channels

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// This file is for a channel that is a helpdesk, with staff and buttons of its own.

// A Report says how a conversation stood in a helpdesk at some time. Reports may come in any order.
type Report struct {
	Channel, ExternalID string

	Customer string // as in an [Arrival]
	Desk     record.Desk
	At       time.Time // by the helpdesk's clock
}

// Report brings the conversations with an external ID up to date. There is one for each sender that it has had.
func (s *Service) Report(ctx context.Context, r Report) error {
	all, err := txn.Read(ctx, s.DB, func(tx *store.Tx) ([]*record.Conversation, error) {
		return tx.Conversations(store.Filter{Channel: r.Channel, ExternalID: r.ExternalID, Newest: true, Limit: maxThreadIDs})
	})
	for _, c := range all {
		if r.isNews(c) {
			err = errors.Join(err, s.report(ctx, c, r))
		}
	}
	return err
}

// reassigns reports whether the helpdesk's conversation is no longer that of c's customer.
func (r Report) reassigns(c *record.Conversation) bool {
	return !c.Customer.IsGuest() && c.Customer.ID != r.Customer
}

// isNews reports whether a conversation must record the report. One that has ended can still have
// a message in the outbox, so it must know who would get that, and as of when, or a late report
// could undo a reassignment. One that is being erased has no route.
func (r Report) isNews(c *record.Conversation) bool {
	if c.Route == nil || r.At.Before(c.Route.ReportedAt) {
		return false
	}
	return c.EndedAt.IsZero() || r.reassigns(c) || c.Route.Reassigned || r.Desk != c.Route.Desk
}

// HandedOver records that a helpdesk's staff had been given a conversation by some time.
func (s *Service) HandedOver(ctx context.Context, c *record.Conversation, at time.Time) error {
	return s.report(ctx, c, Report{Customer: c.Customer.ID, Desk: record.DeskStaff, At: at})
}

func (s *Service) report(ctx context.Context, listed *record.Conversation, r Report) error {
	return s.DB.UpdateListed(ctx, listed.Customer.ID, func(tx *txn.Tx) error {
		c, err := tx.Conversation(listed.ID)
		if err != nil || !r.isNews(c) {
			return err
		}
		tx.MarkChanged(c)
		c.Route.ReportedAt, c.Route.Reassigned = r.At, r.reassigns(c)
		if c.Route.Reassigned {
			return nil
		}
		return s.Turns.SetDesk(tx, c, r.Desk)
	})
}

// Awaited reports whether a reviewer is to read a message, although it was written to a
// helpdesk's staff. It needs only the arrival's sender and thread.
func (s *Service) Awaited(ctx context.Context, a Arrival) (bool, error) {
	return txn.Read(ctx, s.DB, func(tx *store.Tx) (bool, error) {
		c, err := find(tx, a)
		if c == nil {
			return false, err
		}
		open, err := tx.Actions(store.Filter{Customer: c.Customer.ID, Conversation: c.ID, State: string(action.AwaitingReview)})
		return c.Holder() != "" || slices.ContainsFunc(open, (*action.Action).AwaitsAnswer), err
	})
}

// Press takes a customer's choice, from a button that the channel has shown to be theirs. It acts
// once for each arrival's ID. If the button is out of date, the customer is told so.
func (s *Service) Press(ctx context.Context, a Arrival, choice actions.Choice) error {
	from, key := a.Sender(), a.key(a.ID)
	earlier, err := txn.Read(ctx, s.DB, func(tx *store.Tx) ([]string, error) { return tx.ArrivedIn(key) })
	if len(earlier) > 0 || err != nil {
		return err
	}
	_, err = s.Actions.Decide(ctx, from, choice)
	stale := errors.Is(err, fault.ErrConflict)
	if err != nil && !stale {
		return err
	}
	return s.DB.Update(ctx, from.ID, func(tx *txn.Tx) error {
		earlier, earlierErr := tx.ArrivedIn(key)
		act, err := tx.Action(choice.Action)
		if err := cmp.Or(earlierErr, err); len(earlier) > 0 || err != nil {
			return err
		}
		c, err := tx.Conversation(act.Conversation)
		if err != nil {
			return err
		}
		if tx.AddArrival(store.Arrival{ID: key, Conversation: c.ID}); stale {
			turns.ButtonWasStale(tx, c, act)
		}
		return nil
	})
}
