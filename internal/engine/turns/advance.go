package turns

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// idleLimit is how long a conversation stays open with no activity.
const idleLimit = 7 * 24 * time.Hour

// advance is the loop. It takes a conversation as far as it can go without slow work,
// and schedules a worker if the conversation needs one.
func (s *Service) advance(tx *txn.Tx, c *record.Conversation) error {
	var open []*action.Action // they matter only once the worker has no more to do
	if !c.NeedsWorker() {
		var err error
		if open, err = openActions(tx, c); err != nil {
			return err
		}
	}
	busy := c.Caller == "" && slices.ContainsFunc(open, (*action.Action).Busy) // only a chat has turns
	busy = busy || !c.RetryAt().IsZero()
	if !c.NeedsWorker() && !c.Silent() && !busy && needsReply(c, open) {
		if err := s.requestReply(tx, c); err != nil {
			return err
		}
	}
	if !c.NeedsWorker() && !busy {
		c.CheckingClaims = s.needsClaimCheck(c, open)
	}
	if c.NeedsWorker() {
		tx.Schedule(store.TurnLease, c.ID)
	}
	if c.NeedsWorker() || busy {
		c.BeginTurn()
	} else {
		s.endTurn(tx, c, open)
		s.queueReply(tx, c)
	}

	if state := c.CurrentState(); state != c.State {
		c.State = state
		tx.Append(c, record.KindState, state)
		if err := stateChanged(tx, c); err != nil {
			return err
		}
	}
	c.ClosesAt, c.EndedAt = time.Time{}, time.Time{}
	switch {
	case c.Turn != nil || len(open) > 0 || c.Wait.Active():
	case c.Closed:
		c.EndedAt = c.UpdatedAt
	default:
		c.ClosesAt = c.UpdatedAt.Add(idleLimit)
	}
	return nil
}

// needsReply reports whether there is something for the model to answer. The loop
// waits for the customer to confirm, but never for staff. Any other input ends the wait.
func needsReply(c *record.Conversation, open []*action.Action) bool {
	unconfirmed := slices.ContainsFunc(open, func(a *action.Action) bool {
		return a.State == action.AwaitingCustomer && slices.Contains(c.PendingCalls, a.Call)
	})
	return c.HasInput || len(c.PendingCalls) > 0 && !unconfirmed
}

// requestReply brings the history up to date and asks for a reply, unless the turn
// has reached its limit of replies or a spend cap has been reached.
func (s *Service) requestReply(tx *txn.Tx, c *record.Conversation) error {
	turn := c.BeginTurn()
	tx.Prefetch(s.replyReads(c.ID))
	if err := s.updateHistory(tx, c); err != nil {
		return err
	}
	if capped, err := s.stopAtCap(tx, c); capped || err != nil {
		return err
	}
	c.HasInput = false
	if turn.Steps < s.cfg.Steps {
		c.AskingUpTo = c.LastEvent
		return nil
	}
	turn.Failure = &record.Warning{Code: record.StepLimit, Note: messages.New(messages.StepLimitReached, "replies", turn.Steps)}
	notify(tx, c, messages.TurnFailed)
	return nil
}

func openActions(tx *txn.Tx, c *record.Conversation) ([]*action.Action, error) {
	open, err := tx.OpenActions()
	return slices.DeleteFunc(open, func(a *action.Action) bool { return a.Conversation != c.ID }), err
}

// endTurn stores the result of the turn in progress, if there is one.
func (s *Service) endTurn(tx *txn.Tx, c *record.Conversation, open []*action.Action) {
	if c.Turn == nil {
		return
	}
	if c.Turn.LastWriteInvalid() {
		notify(tx, c, messages.WriteInvalid)
	}
	result := c.Turn.Result(len(open) > 0 || c.Human != nil && !c.Closed)
	tx.AppendOn(c.Turn.LastReply, c, record.KindResult, result)
	if c.Turn.Failure != nil || c.Turn.Refused || c.Silent() {
		c.Sources = nil // the model's next message may be about something else
	}
	c.Turn = nil
	tx.AfterCommit(func() {
		s.tel.Metrics.Turn(result.Status)
		s.tel.Log.Info("a turn ended", "conversation", c.ID, "status", result.Status, "cost_usd", c.Cost.Dollars())
	})
}

// interrupt stops the model in the middle of a turn. Every pending call gets a result,
// so that the history is valid when it is next sent.
func (s *Service) interrupt(tx *txn.Tx, c *record.Conversation) error {
	if c.CheckingCalls {
		calls, err := pendingCalls(tx, c)
		if err != nil {
			return err
		}
		for _, call := range calls {
			s.drop(tx, c, *call)
		}
	}
	c.HasInput = c.HasInput || c.AskingUpTo != 0 || c.CheckingCalls
	c.AskingUpTo, c.CheckingCalls, c.CheckingClaims = 0, false, false
	if c.Turn != nil {
		c.Turn.Outage = record.Outage{}
	}
	tx.AfterCommit(func() { s.db.Hub().Interrupt(c.ID) })
	return s.updateHistory(tx, c)
}

// Sweep tries again the turns that have waited for an outage, and closes the conversations that
// have had no activity for too long.
func (s *Service) Sweep(ctx context.Context) error {
	list, err := txn.Read(ctx, s.db, func(tx *store.Tx) ([]store.Due, error) { return tx.DueConversations(worker.SweepBatch) })
	errs := []error{err}
	if s.cfg.Gateway {
		errs = append(errs, s.handOverUnclaimed(ctx))
	}
	for _, due := range list {
		errs = append(errs, s.db.UpdateListed(ctx, due.Customer, func(tx *txn.Tx) error {
			c, err := tx.ConversationForUpdate(due.ID)
			switch {
			case err != nil || c.DueAt().IsZero() || c.DueAt().After(tx.Now):
				return err
			case !c.RetryAt().IsZero():
				return s.retry(tx, c)
			}
			if c.Closed = true; c.Caller == "" {
				notify(tx, c, messages.ClosedIdle)
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}
