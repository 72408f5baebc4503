package turns

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// MarkRead records that a customer has seen a conversation up to an event. It changes nothing if a
// message has come since, or if an actor is reading for the customer.
func (s *Service) MarkRead(ctx context.Context, customer identity.Customer, id string, upTo int64) error {
	if err := customer.Validate(); err != nil {
		return err
	}
	return s.db.UpdateReading(ctx, customer.ID, store.Reads{}, func(tx *txn.Tx) error {
		c, err := tx.Conversation(id)
		switch {
		case err != nil:
			return err
		case !txn.Reaches(customer, c):
			return store.NotFound("conversation", id)
		case c.Unread != 0 && c.Unread <= upTo && customer.Actor == "":
			c.Unread = 0
			tx.SaveConversation(c) // reading must not advance the conversation, as MarkChanged would
		}
		return nil
	})
}
