// Package reader shows conversations to the people who may see them, either as they
// are now or as they change. It stores nothing.
package reader

import (
	"cmp"
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// A Service reads the conversations of one store.
type Service struct {
	db *txn.DB

	lastEvents map[string]int64 // of the followed conversations, at the last poll
}

// New returns a service that reads from db.
func New(db *txn.DB) *Service { return &Service{db: db} }

// A Snapshot is a conversation at one moment.
type Snapshot struct {
	*record.Conversation
	Events  []record.Event // its messages and, for staff, its attempts
	Result  *record.Result // of its last turn, if any
	Actions []*action.Action
	Notes   []*record.Note // only for staff
}

// Get returns a conversation that a person may see.
func (s *Service) Get(ctx context.Context, who identity.Person, id string) (Snapshot, error) {
	return s.getIf(ctx, who, id, func(*record.Conversation) bool { return true })
}

// getIf is Get, but returns the zero snapshot for a conversation that is not wanted.
func (s *Service) getIf(ctx context.Context, who identity.Person, id string, wanted func(*record.Conversation) bool) (Snapshot, error) {
	return withRoom(ctx, func() (Snapshot, error) {
		return txn.ReadConversation(ctx, s.db, who, id, func(tx *store.Tx, c *record.Conversation) (Snapshot, error) {
			if !wanted(c) {
				return Snapshot{}, hold(ctx, 0)
			}
			size, err := tx.ConversationSize(c)
			if err := cmp.Or(err, hold(ctx, size)); err != nil {
				return Snapshot{}, err
			}
			return s.snapshot(tx, who, c)
		})
	})
}

// LastShown returns the number of the last event that viewers see in a conversation that a person may see.
func (s *Service) LastShown(ctx context.Context, who identity.Person, id string) (int64, error) {
	return txn.ReadConversation(ctx, s.db, who, id, func(_ *store.Tx, c *record.Conversation) (int64, error) { return c.LastShown, nil })
}

// List returns the chats that a filter selects and that a person may see, however large they are.
func (s *Service) List(ctx context.Context, who identity.Person, f store.Filter) ([]Snapshot, error) {
	f.Chats = true
	return txn.ReadAs(ctx, s.db, who, func(tx *store.Tx) ([]Snapshot, error) {
		if !f.Restrict(who) {
			return nil, nil
		}
		found, err := tx.Conversations(f)
		if err != nil {
			return nil, err
		}
		return s.snapshots(tx, who, found)
	})
}

func (s *Service) snapshots(tx *store.Tx, who identity.Person, found []*record.Conversation) (list []Snapshot, err error) {
	list = make([]Snapshot, len(found))
	for i := 0; err == nil && i < len(found); i++ {
		list[i], err = s.snapshot(tx, who, found[i])
	}
	return list, err
}

func (s *Service) snapshot(tx *store.Tx, who identity.Person, c *record.Conversation) (Snapshot, error) {
	kinds := []record.Kind{record.KindMessage}
	var notes []*record.Note
	if _, staff := who.(identity.Reviewer); staff {
		kinds = append(kinds, record.KindAttempt)
		var err error
		if notes, err = tx.Notes(c); err != nil {
			return Snapshot{}, err
		}
	}
	tx.Prefetch(store.Reads{ActionsOf: c.ID})
	events, err := tx.Events(c.ID, 0, c.LastEvent, kinds...)
	if err != nil {
		return Snapshot{}, err
	}
	result, err := tx.LastResult(c.ID)
	if err != nil {
		return Snapshot{}, err
	}
	actions, err := tx.Actions(store.Filter{Conversation: c.ID})
	return Snapshot{c, events, result, actions, notes}, err
}
