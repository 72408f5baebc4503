package txn

import (
	"context"
	"errors"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/store"
)

// Read returns what f finds in one snapshot of the store.
func Read[T any](ctx context.Context, db *DB, f func(*store.Tx) (T, error)) (T, error) {
	return read(ctx, db, store.Reads{}, f)
}

func read[T any](ctx context.Context, db *DB, reads store.Reads, f func(*store.Tx) (T, error)) (found T, err error) {
	err = db.WithStore(func(s *store.Store) error {
		return s.ViewWith(ctx, reads, func(tx *store.Tx) (err error) {
			found, err = f(tx)
			return err
		})
	})
	return found, err
}

// ReadAs is [Read] on behalf of a person. It first checks that the person is valid.
func ReadAs[T any](ctx context.Context, db *DB, who identity.Person, f func(*store.Tx) (T, error)) (T, error) {
	return readAs(ctx, db, who, store.Reads{}, f)
}

func readAs[T any](ctx context.Context, db *DB, who identity.Person, reads store.Reads, f func(*store.Tx) (T, error)) (none T, err error) {
	if who == nil {
		return none, fault.New(fault.ErrInvalid, "say who is asking: a Customer or a Reviewer")
	}
	if err := who.Validate(); err != nil {
		return none, err
	}
	return read(ctx, db, reads, f)
}

// ReadConversation is [ReadAs] for one conversation. Another customer's conversation is not found.
// A reviewer who asks for a guest's conversation that has been claimed gets the one that it became.
func ReadConversation[T any](ctx context.Context, db *DB, who identity.Person, id string, f func(*store.Tx, *record.Conversation) (T, error)) (T, error) {
	return readAs(ctx, db, who, store.Reads{Conversation: id}, func(tx *store.Tx) (none T, err error) {
		c, err := tx.Conversation(id)
		if _, staff := who.(identity.Reviewer); staff && errors.Is(err, fault.ErrNotFound) {
			c, err = tx.ClaimedConversation(id)
		}
		if err != nil {
			return none, err
		}
		if !Reaches(who, c) {
			return none, store.NotFound("conversation", id)
		}
		return f(tx, c)
	})
}

// Reaches reports whether a person may use a conversation.
func Reaches(who identity.Person, c *record.Conversation) bool {
	if customer, ok := who.(identity.Customer); ok {
		return customer.Reaches(c.ID, c.Customer)
	}
	return who.Sees(c.Customer.ID)
}

// Sees reports whether a person may see a record, given its customer and its conversation.
func Sees(tx *store.Tx, who identity.Person, customer, conversation string) (bool, error) {
	if by, _ := who.(identity.Customer); by.Channel == "" || by.ID != customer {
		return who.Sees(customer), nil
	}
	c, err := tx.Conversation(conversation)
	return err == nil && Reaches(who, c), err
}
