package reader

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// unreadDepth is how many of a customer's latest conversations are checked for unread messages.
const unreadDepth = 20

// Unread is what waits for a customer who is not looking at the chat.
type Unread struct {
	Chats   []string `json:"chats,omitempty"` // the IDs of those with unread messages, the latest first
	Request bool     `json:"request"`         // an action from outside the chat awaits the customer, who has not seen it
	Pending bool     `json:"pending"`         // a reply or an outcome is still to come
	Locale  string   `json:"locale,omitzero"` // of the latest chat
}

// Unread returns what a customer has not read. It loads no messages.
func (s *Service) Unread(ctx context.Context, who identity.Customer) (Unread, error) {
	return txn.ReadAs(ctx, s.db, who, func(tx *store.Tx) (u Unread, err error) {
		f := store.Filter{Newest: true, ByMessage: true, Limit: unreadDepth}
		f.Restrict(who)
		latest, err := tx.Conversations(f)
		if err != nil {
			return u, err
		}
		for _, c := range latest {
			if c.Caller == "" && c.ExternalID == "" && c.Route == nil && !c.Customer.ByBridge() {
				u.addChat(c)
			} else if c.Unread != 0 && !u.Request { // its messages go elsewhere, so only a confirmation needs the chat
				asking, err := tx.CountActions(store.Filter{Customer: who.ID, Conversation: c.ID, State: string(action.AwaitingCustomer), Limit: 1})
				if err != nil {
					return u, err
				}
				u.Request = asking > 0
			}
		}
		return u, nil
	})
}

func (u *Unread) addChat(c *record.Conversation) {
	if c.Unread != 0 {
		u.Chats = append(u.Chats, c.ID)
	}
	if u.Locale == "" {
		u.Locale = c.Locale
	}
	hasWork := c.ClosesAt.IsZero() && c.EndedAt.IsZero() // a turn or an open action stops both timers
	u.Pending = u.Pending || hasWork || c.Human != nil
}
