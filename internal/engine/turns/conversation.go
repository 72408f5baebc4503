package turns

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// startsPerMinute is far more conversations than a person needs. They take less of
// the store than the messages that the person may send.
const startsPerMinute = 600

// checkOpenChat returns an error unless people can write in a conversation.
func checkOpenChat(c *record.Conversation) error {
	switch {
	case c.Caller != "":
		return fault.New(fault.ErrConflict, "the conversation only records a caller's calls, and is not a chat; start a new one")
	case c.Closed:
		return fault.New(fault.ErrConflict, "the conversation is closed; start a new one")
	}
	return nil
}

// An Opening is what is known of a conversation before it starts.
type Opening struct {
	Locale string // as the customer asked for it, if they did

	// AcceptLanguage is the header of that name. It counts only without Locale or the claim "locale".
	AcceptLanguage string

	ExternalID string
	Route      *record.Route
	Pass       *record.Pass
}

var errOneConversation = fault.New(fault.ErrForbidden, "a mailed code opens only the conversation in which it was typed; sign in to start another")

// Start begins a conversation, with the current instructions and tools.
func (s *Service) Start(ctx context.Context, customer identity.Customer, o Opening) (*record.Conversation, error) {
	c, _, err := s.StartOrFind(ctx, customer, o)
	return c, err
}

// StartOrFind is [Service.Start], and reports whether the conversation is new. It is not if the
// customer reaches an open one with the same external ID.
func (s *Service) StartOrFind(ctx context.Context, customer identity.Customer, o Opening) (c *record.Conversation, isNew bool, err error) {
	if err := cmp.Or(customer.Validate(), checkExternalID(o.ExternalID)); err != nil {
		return nil, false, err
	}
	if customer.Only() != "" {
		return nil, false, errOneConversation
	}
	err = s.db.UpdateReading(ctx, customer.ID, store.Reads{NthStart: s.maxStarts(), OpenActions: true}, func(tx *txn.Tx) (err error) {
		if o.ExternalID != "" {
			if c, err = tx.OpenWithExternalID(customer.Channel, o.ExternalID); c != nil || err != nil {
				return err
			}
		}
		c, err = s.create(tx, customer, o)
		isNew = true
		return err
	})
	return c, isNew, err
}

func checkExternalID(id string) error {
	if len(id) > record.MaxExternalID || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fault.New(fault.ErrInvalid, "the external ID must be UTF-8 text of up to %d bytes, with no control character", record.MaxExternalID)
	}
	return nil
}

func (s *Service) maxStarts() int { return max(startsPerMinute, s.cfg.MessagesPerMinute) }

// create makes a conversation for the customer whose lock is held, unless they have started too many.
func (s *Service) create(tx *txn.Tx, customer identity.Customer, o Opening) (*record.Conversation, error) {
	oldest, err := tx.NthLastStart(s.maxStarts())
	if err := cmp.Or(err, checkRate(tx, "new conversations", oldest), s.admitGuestStart(tx)); err != nil {
		return nil, err
	}
	return s.newConversation(tx, customer, o)
}

func (s *Service) newConversation(tx *txn.Tx, customer identity.Customer, o Opening) (c *record.Conversation, err error) {
	c = &record.Conversation{ID: record.NewID("conv"), State: record.Idle, ExternalID: o.ExternalID, Route: o.Route, Pass: o.Pass, CreatedAt: tx.Now, UpdatedAt: tx.Now}
	if err := tx.SetCustomer(c, customer); err != nil {
		return nil, err
	}
	if c.Locale, err = s.localeOf(c.Customer, o); err != nil {
		return nil, err
	}
	c.Prompt, c.Preamble = s.promptFor(c.Customer), preamble(c.Customer, s.cfg.TellModel)+localeNote(c.Locale)+channelNotes[customer.Channel]
	tx.MarkChanged(c)
	return c, nil
}

// checkRate refuses one more of something until the oldest in a minute's allowance is a minute old.
func checkRate(tx *txn.Tx, what string, oldest time.Time) error {
	if wait := oldest.Add(time.Minute).Sub(tx.Now); wait > 0 {
		return &fault.RateLimit{Of: what, RetryAfter: wait}
	}
	return nil
}

// updateOpen is updateConversation for a conversation that must be an open chat.
func (s *Service) updateOpen(ctx context.Context, who identity.Person, id string, f func(*txn.Tx, *record.Conversation) error) error {
	return s.updateConversation(ctx, who, id, func(tx *txn.Tx, c *record.Conversation) error {
		if err := checkOpenChat(c); err != nil {
			return err
		}
		return f(tx, c)
	})
}

// updateConversation runs f on a conversation that a person may see.
func (s *Service) updateConversation(ctx context.Context, who identity.Person, id string, f func(*txn.Tx, *record.Conversation) error) error {
	owner, isCustomer := who.(identity.Customer)
	var err error
	if isCustomer {
		err = owner.Validate()
	} else { // find whose lock is needed
		owner, err = txn.ReadConversation(ctx, s.db, who, id, func(_ *store.Tx, c *record.Conversation) (identity.Customer, error) {
			id = c.ID // it differs if a guest has signed in
			return c.Customer, nil
		})
	}
	if err != nil {
		return err
	}
	var claimed bool
	err = s.db.UpdateReading(ctx, owner.ID, s.replyReads(id), func(tx *txn.Tx) error {
		c, err := tx.ConversationForUpdate(id)
		claimed = wasClaimed(tx, err)
		if err != nil {
			return err
		}
		if c.Customer.ID != owner.ID || !txn.Reaches(who, c) {
			return store.NotFound("conversation", id)
		}
		return f(tx, c)
	})
	if claimed && !isCustomer { // the guest signed in while the reviewer waited for the lock
		return s.updateConversation(ctx, who, id, f)
	}
	return err
}
