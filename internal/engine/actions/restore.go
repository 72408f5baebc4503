package actions

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// MarkRestored treats the store as one that has been restored from a backup.
func (s *Service) MarkRestored(ctx context.Context) error {
	if err := s.db.Update(ctx, "", func(tx *txn.Tx) error { tx.MarkRestored(); return nil }); err != nil {
		return err
	}
	return s.QuarantineIfRestored(ctx)
}

// QuarantineIfRestored does nothing unless the store came from a backup. Whatever was open
// in the backup may have happened since, so it is all sent to staff. The store stops counting
// as restored only at the end, so a crash leaves nothing undone.
func (s *Service) QuarantineIfRestored(ctx context.Context) error {
	var restored bool
	customers, err := txn.Read(ctx, s.db, func(tx *store.Tx) (_ []string, err error) {
		if restored, err = tx.Restored(); !restored || err != nil {
			return nil, err
		}
		return tx.BusyCustomers()
	})
	for i := 0; err == nil && i < len(customers); i++ {
		err = s.updateIfRestored(ctx, customers[i], s.quarantine)
	}
	if !restored || err != nil {
		return err
	}
	s.tel.Log.Warn("the store was restored from a backup, so all that was open in it now waits for staff", "customers", len(customers))
	return s.updateIfRestored(ctx, "", func(tx *txn.Tx) error {
		tx.Audit(audit.Entry{Event: audit.Restore, Who: audit.BySystem})
		tx.EndSessions() // some have been signed out since
		tx.NoteRestore()
		tx.Claim()
		return nil
	})
}

// updateIfRestored runs f in a transaction, unless another node has finished the quarantine by now.
func (s *Service) updateIfRestored(ctx context.Context, customer string, f func(*txn.Tx) error) error {
	return s.db.Update(ctx, customer, func(tx *txn.Tx) error {
		tx.LockRestore() // or a slow step could commit after the end, and void a fresh decision
		if restored, err := tx.Restored(); !restored || err != nil {
			return err
		}
		return f(tx)
	})
}

// quarantine stops a customer's work, and voids the consent to their open actions.
func (s *Service) quarantine(tx *txn.Tx) error {
	tx.LeaveJobs = true
	tx.DropLeases()
	for _, sub := range s.subscribers {
		if err := sub.StoreRestored(tx); err != nil {
			return err
		}
	}
	open, err := tx.OpenActions()
	for i := 0; err == nil && i < len(open); i++ {
		err = s.change(tx, open[i], func() error { return open[i].Restore(tx.Now) })
	}
	return err
}

// checkMayEnd keeps an action from ending as not done between a restore under a running
// node and the quarantine. The action may have been done, and could then be asked for again.
func checkMayEnd(tx *txn.Tx, was, is *action.Action) error {
	if is.State.Open() || was.State.InBackend() {
		return nil
	}
	restored, err := tx.Restored()
	if restored && err == nil {
		return fault.New(fault.ErrUnavailable, "the store has just been restored from a backup; try again in a moment")
	}
	return err
}
