package turns

import (
	"cmp"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file limits guests, on top of the limits for customers. It costs nothing to be another guest, so
// each limit for one guest has a counterpart for all of them. Package share limits their turns.

// The limits for one guest.
const (
	guestStartsPerDay      = 10
	guestMessagesPerMinute = 20
	guestConversationSize  = 1 << 20
	guestWithStaff         = 2
	guestSpendShare        = 10 // one part in this many of the cap for all guests
)

// The limits for all guests together.
const (
	guestsInputsPerMinute = 600 // new conversations, messages and codes, on one node
	guestsStartsPerDay    = 10_000
	guestsCodesPerDay     = 10_000
	guestsBytesPerDay     = 100 << 20
	guestsWaiting         = 100 // for staff

	messageOverhead = 1 << 10 // about what a message takes in the store besides its text
)

const day = 24 * time.Hour

func guestLimit(of string, wait time.Duration) error {
	return &fault.RateLimit{Of: of, RetryAfter: wait, Guest: true}
}

// A guestRate counts what guests have asked this node to store in the current minute.
type guestRate struct {
	mu    sync.Mutex
	since time.Time
	n     int
}

func (r *guestRate) admit(now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.since).Abs() >= time.Minute {
		r.since, r.n = now, 0
	}
	if r.n++; r.n > guestsInputsPerMinute {
		return guestLimit("requests from guests", r.since.Add(time.Minute).Sub(now))
	}
	return nil
}

// admitGuestInput adds to one of today's sums for all guests, unless that would pass its limit.
func (s *Service) admitGuestInput(tx *txn.Tx, what, sum string, n, limit int64) error {
	switch used, err := tx.Today(sum); {
	case err != nil:
		return err
	case used+n > limit:
		return guestLimit(what+" from guests today", tx.Now.Truncate(day).Add(day).Sub(tx.Now))
	}
	tx.AddStat(sum, n)
	return s.guestRate.admit(tx.Now)
}

// admitGuestStart returns an error if the transaction is a guest's, and they may not start a conversation.
func (s *Service) admitGuestStart(tx *txn.Tx) error {
	if !identity.IsGuest(tx.Customer) {
		return nil
	}
	oldest, err := tx.NthLastStart(guestStartsPerDay)
	if err != nil {
		return err
	}
	if wait := oldest.Add(day).Sub(tx.Now); wait > 0 {
		return guestLimit("new conversations", wait)
	}
	return s.admitGuestInput(tx, "new conversations", stats.GuestStarts, 1, guestsStartsPerDay)
}

// AdmitGuestCode returns an error if guests have asked for too many codes to be mailed.
func (s *Service) AdmitGuestCode(tx *txn.Tx) error {
	return s.admitGuestInput(tx, "codes", stats.GuestCodes, 1, guestsCodesPerDay)
}

// admitGuestMessage returns an error if a conversation is a guest's, and they may not send a message in it.
func (s *Service) admitGuestMessage(tx *txn.Tx, c *record.Conversation, m *record.Message) error {
	if !c.Customer.IsGuest() {
		return nil
	}
	oldest, err := tx.NthLastSend(guestMessagesPerMinute, tx.Now.Add(-time.Minute))
	switch wait := oldest.Add(time.Minute).Sub(tx.Now); {
	case err != nil:
		return err
	case wait > 0:
		return guestLimit("messages", wait)
	case c.Size >= guestConversationSize:
		return fault.New(fault.ErrConflict, "the conversation has reached a guest's limit of %d MiB; sign in, or start a new one", guestConversationSize>>20)
	}
	return s.admitGuestInput(tx, "messages", stats.GuestBytes, int64(len(m.Text.String())+messageOverhead), guestsBytesPerDay)
}

// guestQueueFull reports whether the transaction is a guest's, and staff can take no more conversations
// of theirs. A channel has limits of its own.
func guestQueueFull(tx *txn.Tx, c *record.Conversation) bool {
	if !identity.IsGuest(tx.Customer) || c.Route != nil {
		return false
	}
	waiting, own := tx.GuestsWithStaff()
	return waiting >= guestsWaiting || own >= guestWithStaff
}

// stopGuestAtCap is [Service.stopAtCap] for a guest, who is asked to sign in. A hand-over
// would turn a flood of messages into work for staff.
func (s *Service) stopGuestAtCap(tx *txn.Tx, c *record.Conversation) (bool, error) {
	which, err := s.guestCapReached(tx, c)
	if which == "" || err != nil {
		return false, err
	}
	c.BeginTurn().Failure = &record.Warning{Code: string(messages.GuestLimitReached), Note: messages.New(messages.GuestLimitReached)}
	turnGuestAway(tx, c, messages.GuestLimitReached)
	tx.AfterCommit(func() {
		s.tel.Metrics.Capped(which)
		s.tel.Log.Warn("a spend cap was reached, so a guest was asked to sign in", "cap", which, "conversation", c.ID)
	})
	return true, nil
}

// guestCapReached returns the first cap that a guest has reached, as its metric is labelled, or "".
func (s *Service) guestCapReached(tx *txn.Tx, c *record.Conversation) (string, error) {
	if which, _, err := s.capReached(tx, c); which != "" || err != nil || s.cfg.Caps.GuestsDay == 0 {
		return which, err
	}
	all, allErr := tx.Today(stats.GuestCost)
	own, err := tx.Spending()
	switch err = cmp.Or(allErr, err); {
	case price.Cost(all) >= s.cfg.Caps.GuestsDay:
		return "guests_day", err
	case own*guestSpendShare >= s.cfg.Caps.GuestsDay:
		return "guest_day", err
	}
	return "", err
}

// turnGuestAway tells a guest why their message gets no answer until they sign in.
func turnGuestAway(tx *txn.Tx, c *record.Conversation, why messages.Code) {
	c.HasInput = false
	notify(tx, c, why)
	offerSignIn(tx, c)
}

// offerSignIn adds the notice at which the chat shows its sign-in button, once in a turn.
func offerSignIn(tx *txn.Tx, c *record.Conversation) {
	if turn := c.BeginTurn(); !turn.OfferedSignIn {
		turn.OfferedSignIn, c.NeedsSignIn = true, true
		if c.Route != nil { // there is no button, and the conversation can't carry on
			notify(tx, c, messages.SignInElsewhere)
		} else {
			notify(tx, c, messages.SignInNeeded)
		}
	}
}
