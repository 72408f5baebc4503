package actions

import (
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/store"
)

// nextPoll picks the next step for the worker that asks about a customer's accepted writes.
// It has a lease of its own, so that a slow poll holds up none of their other writes.
func (s *Service) nextPoll(tx *txn.Tx, _ *worker.Lease) (worker.Step, error) {
	open, err := tx.OpenActions()
	if err != nil {
		return nil, err
	}
	// The poll that has been due for longest goes first, so that slow polls starve no other.
	slices.SortStableFunc(open, func(a, b *action.Action) int { return a.RetryAt.Compare(b.RetryAt) })
	for _, a := range open {
		if a.State != action.Accepted || a.RetryAt.After(tx.Now) {
			continue
		}
		if tool := s.cfg.Tools.Write(a.Tool); tool != nil && tool.Write.Settle != nil {
			customer, err := tx.Identity(a.Customer, a.Caller)
			if err != nil {
				return nil, err
			}
			return s.poll(tool, *a, *customer), nil
		}
		if err := s.change(tx, a, func() error { return a.Polled(action.Try{State: action.Accepted}, tx.Now) }); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (s *Service) poll(tool *gate.Tool, accepted action.Action, customer identity.Customer) worker.Step {
	return func(ctx context.Context) worker.Outcome {
		found := tool.Poll(ctx, &accepted, customer, s.tel.Log)
		return func(tx *txn.Tx) (worker.Step, error) {
			open, err := tx.OpenActions() // it may have been resolved, and even erased, since
			i := slices.IndexFunc(open, func(a *action.Action) bool { return a.ID == accepted.ID && a.State == action.Accepted })
			if err != nil || i < 0 || ctx.Err() != nil {
				return nil, err
			}
			return nil, s.change(tx, open[i], func() error { return open[i].Polled(found, tx.Now) })
		}
	}
}

// Settle records the outcome that a backend reports for a write that it had accepted.
func (s *Service) Settle(ctx context.Context, id string, result action.State, note string) (*action.Action, error) {
	note, err := s.acceptResolution(result, note)
	if err != nil {
		return nil, err
	}
	seen, err := txn.Read(ctx, s.db, func(tx *store.Tx) (*action.Action, error) { return tx.Action(id) })
	if err != nil {
		return nil, err
	}
	a, err := s.updateAction(ctx, seen.Customer.ID, id, func(tx *txn.Tx, a *action.Action) error {
		if a.Contradicts(result) {
			auditContradiction(tx, a, result, note)
			return nil
		}
		return a.Settle(result, note, tx.Now)
	})
	if err != nil || a.State == result {
		return a, err
	}
	s.tel.Log.Error("the backend reports another outcome than an action ended with; check it by hand", "tool", a.Tool, "id", id, "state", a.State, "reported", result)
	return nil, fault.New(fault.ErrConflict, "the action has ended as %s, and can't become %s", a.State, result)
}
