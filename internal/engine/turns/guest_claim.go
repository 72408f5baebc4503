package turns

import (
	"cmp"
	"context"
	"errors"

	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// This file gives a guest's conversation to the customer that they have signed in as. It gets a new
// ID, so that nothing which was opened or cached for the guest can show what follows.

// Claim replaces a guest's conversation with one in which a customer carries on, and returns that. The
// caller must have proof that the guest is the customer. Claiming again returns the same conversation.
//
// It is one transaction, which holds the locks of both, so it is never left half done.
func (s *Service) Claim(ctx context.Context, guestID, id string, customer identity.Customer, o Opening) (*record.Conversation, error) {
	return s.claim(ctx, guestID, id, customer, o, false)
}

func (s *Service) claim(ctx context.Context, guestID, id string, customer identity.Customer, o Opening, withOthers bool) (c *record.Conversation, err error) {
	if err := cmp.Or(customer.Validate(), identity.Guest(guestID).Validate()); err != nil {
		return nil, err
	}
	if customer.IsGuest() {
		return nil, fault.New(fault.ErrForbidden, "only a customer who has signed in may claim a conversation")
	}
	if customer.Only() != "" {
		return nil, errOneConversation
	}
	err = s.db.Update(ctx, customer.ID, func(tx *txn.Tx) (err error) {
		tx.LockGuest(guestID)
		if c, err = claimedEarlier(tx, guestID, id); c != nil || err != nil {
			return err
		}
		from, err := tx.Conversation(id)
		if err != nil {
			return err
		}
		if from.Customer.ID != guestID {
			return store.NotFound("conversation", id)
		}
		if withOthers { // first, so that the one which goes on is the customer's newest
			if err := s.adoptOthers(tx, from, customer); err != nil {
				return err
			}
		}
		c, err = s.adopt(tx, from, customer, o)
		return err
	})
	return c, err
}

// claimedEarlier returns the conversation that a guest's has become, or nil if it is unclaimed.
func claimedEarlier(tx *txn.Tx, guestID, id string) (*record.Conversation, error) {
	if claimed, err := tx.ClaimedFrom(guestID, id); !claimed {
		return nil, err
	}
	c, err := tx.ClaimedConversation(id)
	if err == nil && c.Customer.ID != tx.Customer {
		return nil, store.NotFound("conversation", id)
	}
	return c, err
}

// adoptOthers gives a customer a guest's conversations, except one. The model does not take
// up the requests that were waiting in them, since the customer is not looking at those.
func (s *Service) adoptOthers(tx *txn.Tx, except *record.Conversation, customer identity.Customer) error {
	all, err := tx.Conversations(store.Filter{Customer: except.Customer.ID})
	for i := 0; err == nil && i < len(all); i++ {
		if from := all[i]; from.ID != except.ID {
			from.NeedsSignIn = false
			_, err = s.adopt(tx, from, customer, Opening{})
		}
	}
	return err
}

// adopt replaces a guest's conversation with a new one of a customer.
func (s *Service) adopt(tx *txn.Tx, from *record.Conversation, customer identity.Customer, o Opening) (*record.Conversation, error) {
	if from.Human != nil {
		if err := checkRoomWithStaff(tx, from); err != nil {
			return nil, err
		}
	}
	o.Locale, o.ExternalID = cmp.Or(from.Locale, o.Locale), from.ExternalID
	c, err := s.create(tx, customer, o)
	if err != nil {
		return nil, err
	}
	c.CarryOn(from)
	if err := tx.MoveConversation(from, c); err != nil {
		return nil, err
	}
	tx.Audit(audit.Entry{Event: audit.Claim, Who: audit.ByCustomer(customer.Actor), Customer: customer.ID, Conversation: c.ID, ID: from.ID, Status: "claimed"})
	tx.AfterCommit(func() {
		s.db.Store().Forget(from.ID)
		s.db.Hub().Interrupt(from.ID)
		s.db.Hub().Publish(from.ID, live.News{Kind: live.Stored, Seq: from.LastEvent + 1}) // its readers find it gone
	})
	if c.Closed {
		return c, nil
	}
	return c, s.resume(tx, c, from.NeedsSignIn && c.Human == nil)
}

// resume tells the model and the customer of a sign-in. A turn that was in progress starts again.
func (s *Service) resume(tx *txn.Tx, c *record.Conversation, requestWaiting bool) error {
	if err := s.interrupt(tx, c); err != nil {
		return err
	}
	history, err := s.history(tx, c, c.LastEvent)
	if err != nil {
		return err
	}
	c.Concessions.ThinkingFrom = len(history) // the thinking so far is bound to the guest's prompt

	update := signedIn
	if c.HasInput = c.HasInput || requestWaiting; c.HasInput && c.Human == nil {
		update += requestWaits
	}
	tx.Append(c, record.KindUpdate, marked(update, ""))
	notify(tx, c, messages.SignedIn)
	switch {
	case !c.HasInput || c.Silent():
		return nil
	case s.cfg.Gateway:
		return s.handOverForNoModel(tx, c)
	}
	return s.pool.Admit(tx, errBusy)
}

// wasClaimed reports whether a worker could not read its conversation because the guest has signed in.
func wasClaimed(tx *txn.Tx, readErr error) bool {
	return identity.IsGuest(tx.Customer) && errors.Is(readErr, fault.ErrNotFound)
}
