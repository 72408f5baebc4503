package turns

import (
	"cmp"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// Caps limit what the model may cost. Zero is no cap.
type Caps struct{ Conversation, CustomerDay, GuestsDay, Day price.Cost }

// A bill is the requests that one step made of a model.
type bill struct {
	model    model.Client
	attempts []model.Attempt
	after    int64 // the conversation's last event when the bill was first charged, or 0
}

// chargeOnce records a bill, or reports that it is stored already. That happens when
// a commit seemed to fail but was made. Only the holder of the turn's lease stores
// attempts, so any that follow the first try are this bill's.
func (s *Service) chargeOnce(tx *txn.Tx, c *record.Conversation, b *bill, discarded bool) (already bool, err error) {
	if b.after == 0 {
		b.after = c.LastEvent
	}
	stored, err := tx.Events(c.ID, b.after, c.LastEvent, record.KindAttempt)
	if len(stored) > 0 || err != nil {
		return len(stored) > 0, err
	}
	for _, attempt := range b.attempts {
		attempt.Discarded = attempt.Discarded || discarded
		s.charge(tx, c, b.model, attempt)
	}
	return false, nil
}

// charge records a request that the API answered, kept or not, and its cost.
func (s *Service) charge(tx *txn.Tx, c *record.Conversation, asked model.Client, at model.Attempt) {
	tx.Append(c, record.KindAttempt, at)
	cost := s.countCost(tx, asked, at)
	c.Cost += cost
	tx.AddSpending(cost)
}

// countCost adds a request's cost to the day's sums, and returns it.
func (s *Service) countCost(tx *txn.Tx, asked model.Client, at model.Attempt) price.Cost {
	name := cmp.Or(at.Model, asked.Name())
	cost, known := s.cfg.Prices.Of(name, at.Usage)
	if !known { // a gateway may answer under a name of its own
		cost, known = s.cfg.Prices.Of(asked.Name(), at.Usage)
	}
	stats.Attempt(tx, at.Usage, cost)
	if identity.IsGuest(tx.Customer) {
		tx.AddStat(stats.GuestCost, int64(cost))
	}
	tx.AfterCommit(func() {
		s.tel.Metrics.Attempt(asked.Name(), at, cost)
		if !known {
			s.warnUnpriced.Do(func() {
				s.tel.Log.Warn("the model has no price, so it is costed as the most expensive known model; add it to the prices", "model", name)
			})
		}
	})
	return cost
}

// stopAtCap hands a conversation to a person if a cap has been reached. If the model gets
// the conversation back, it still answers the input that it was about to.
func (s *Service) stopAtCap(tx *txn.Tx, c *record.Conversation) (bool, error) {
	if c.Customer.IsGuest() {
		return s.stopGuestAtCap(tx, c)
	}
	which, reason, err := s.capReached(tx, c)
	if which == "" || err != nil {
		return false, err
	}
	c.HasInput = true
	s.handOver(tx, c, messages.New(reason))
	tx.AfterCommit(func() {
		s.tel.Metrics.Capped(which)
		s.tel.Log.Warn("a spend cap was reached, so the conversation went to a person", "cap", which, "conversation", c.ID)
	})
	return true, nil
}

// capReached returns the first cap that has been reached, as its metric is labelled, or "".
func (s *Service) capReached(tx *txn.Tx, c *record.Conversation) (which string, reason messages.Code, err error) {
	caps := s.cfg.Caps
	if caps.Conversation > 0 && c.Cost >= caps.Conversation {
		return "conversation", messages.ConversationCapReached, nil
	}
	if caps.Day > 0 {
		if spent, err := tx.Today(stats.Cost); err != nil || price.Cost(spent) >= caps.Day {
			return "day", messages.DayCapReached, err
		}
	}
	if caps.CustomerDay > 0 {
		if spent, err := tx.Spending(); err != nil || spent >= caps.CustomerDay {
			return "customer_day", messages.CustomerCapReached, err
		}
	}
	return "", "", nil
}
