package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/store"
)

// scrubTimeout is how long [Service.Erase] waits for a reader that keeps it from overwriting what it has erased.
const scrubTimeout = 30 * time.Second

// Erase erases a customer's conversations, and returns how many it erased.
//
// It takes one short transaction for each portion. None of the customer's writes can start from
// the first to the last, so no rule sees totals that are partly erased. If Erase is cut
// short, that remains so until it is called again, or [Service.FinishErasures] has done the rest.
func (s *Service) Erase(ctx context.Context, customer string) (n int, err error) {
	if err := identity.CheckID(customer); err != nil {
		return 0, err
	}
	if err := s.ChainAudit(ctx); err != nil { // so that little is left to chain under the customer's lock
		return 0, err
	}
	run := s.newSeries()
	for more := true; more; {
		var erased int
		err := run.update(ctx, customer, func(tx *txn.Tx) (err error) {
			if err = holdForErasure(tx); err == nil {
				erased, err = s.eraseNext(tx)
				more = tx.Leased(store.ErasureLease, customer)
			}
			return err
		})
		if err != nil && run.commits > 0 {
			err = fmt.Errorf("the customer is only partly erased; erase again to finish, or a server will: %w", err)
		}
		if err != nil {
			return n, err
		}
		n += erased
	}
	for deadline := time.Now().Add(scrubTimeout); ; {
		if err = s.scrub(ctx); !errors.Is(err, store.ErrInUse) || time.Now().After(deadline) || !worker.Sleep(ctx, scrubPause) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("the records are erased, but their bytes are not yet overwritten; erase again to finish, or a server will: %w", err)
	}
	return n, err
}

// holdForErasure begins or continues an erasure. It refuses to begin while a write has no outcome.
func holdForErasure(tx *txn.Tx) error {
	if !tx.Leased(store.ErasureLease, tx.Customer) {
		if a, err := tx.ActionInBackend(); err != nil {
			return err
		} else if a != nil {
			return fault.New(fault.ErrConflict, "the action %s is %s, and its record is needed until it has an outcome; wait for it, or resolve it", a.ID, a.State)
		}
	}
	tx.HoldForErasure()
	return nil
}

// FinishErasures goes on with the erasures that were cut short, and overwrites what has been erased.
func (s *Service) FinishErasures(ctx context.Context) error {
	abandoned, err := txn.Read(ctx, s.db, func(tx *store.Tx) ([]store.Lease, error) {
		return tx.ExpiredLeases([]store.LeaseKind{store.ErasureLease}, tx.Now, worker.SweepBatch)
	})
	run := s.newSeries()
	for _, lease := range abandoned {
		err = errors.Join(err, run.repeat(ctx, lease.Customer, func(tx *txn.Tx) (more bool, err error) {
			if more = tx.Leased(store.ErasureLease, tx.Customer); more {
				_, err = s.eraseNext(tx)
			}
			return more, err
		}))
	}
	if failure := s.scrub(ctx); !errors.Is(failure, store.ErrInUse) { // otherwise the next sweep tries again
		err = errors.Join(err, failure)
	}
	return err
}

// eraseNext erases the next portion of a customer, and returns how many conversations it had.
func (s *Service) eraseNext(tx *txn.Tx) (conversations int, err error) {
	p, err := tx.NextPortion()
	if err != nil {
		return 0, err
	}
	if p.Whole() {
		conversations = len(p.Conversations)
	}
	return conversations, s.erase(tx, audit.ByOperator, p)
}

func (s *Service) erase(tx *txn.Tx, who string, p store.Portion) error {
	actions, err := tx.ActionsIn(p)
	if err != nil {
		return err
	}
	shared := slices.ContainsFunc(s.tools.Totals(), func(total gate.Total) bool { return total.Per != nil })
	for _, a := range actions {
		if a.State.Open() {
			entry := audit.About(a)
			entry.Event, entry.Who, entry.Status = audit.Outcome, who, string(action.Withdrawn)
			tx.Audit(entry)
		}
		// What it adds to shared totals is stored while that can still be worked out.
		if tool := s.tools.Write(a.Tool); shared && tool != nil && a.MayHaveRun() {
			tx.SaveAmounts(tool.Recount(*a))
		}
	}
	for _, id := range p.Conversations {
		if !p.Whole() {
			if err := closeForErasure(tx, id); err != nil {
				return err
			}
		}
		if p.HasAudit() {
			tx.Audit(audit.Entry{Event: audit.Erasure, Who: who, Customer: tx.Customer, Conversation: id})
		}
		tx.AfterCommit(func() { s.db.Hub().Interrupt(id); s.db.Store().Forget(id) })
	}
	claimed, err := tx.ClaimedInto(p)
	if err != nil {
		return err
	}
	for _, id := range claimed { // the audit record has what the customer did as a guest under these
		tx.Audit(audit.Entry{Event: audit.Erasure, Who: who, Customer: tx.Customer, Conversation: id})
	}
	return tx.Erase(p)
}

// closeForErasure closes a conversation that takes several transactions to erase, so that
// no turn runs on what is left of its history.
func closeForErasure(tx *txn.Tx, id string) error {
	c, err := tx.Conversation(id)
	if err != nil {
		return err
	}
	*c = record.Conversation{
		ID: c.ID, Customer: identity.Customer{ID: c.Customer.ID}, Caller: c.Caller, Prompt: c.Prompt, State: record.Closed, Closed: true,
		LastEvent: c.LastEvent, LastShown: c.LastShown, LastSent: c.LastSent, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt, EndedAt: c.EndedAt,
	}
	tx.SaveConversation(c)
	return nil
}

func (s *Service) scrub(ctx context.Context) error {
	return s.db.WithStore(func(st *store.Store) error { return st.Scrub(ctx) })
}
