package actions

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// Pause returns whether writes are paused, and who last paused or resumed them.
func (s *Service) Pause(ctx context.Context) (record.Pause, error) {
	return txn.Read(ctx, s.db, (*store.Tx).Pause)
}

// SetPause pauses or resumes all writes.
func (s *Service) SetPause(ctx context.Context, r identity.Reviewer, paused bool, reason string) (p record.Pause, err error) {
	if err := r.Validate(); err != nil {
		return p, err
	}
	if reason, err = record.AcceptText("the reason", reason, s.cfg.MessageChars); err != nil {
		return p, err
	}
	err = s.db.Update(ctx, "", func(tx *txn.Tx) error {
		p = record.Pause{Paused: paused, By: r.Name, Reason: reason, At: tx.Now}
		tx.SavePause(p)
		entry := audit.Entry{Event: audit.Pause, Who: audit.ByReviewer(r.Name), Status: "resumed"}
		if paused {
			entry.Status = "paused"
		}
		tx.Audit(entry.With(audit.Detail{Reason: reason}))
		return nil
	})
	if err != nil {
		return record.Pause{}, err
	}
	s.tel.Log.Info("the pause switch was thrown", "paused", paused, "reviewer", r.Name)
	if !paused && s.cfg.Resumed != nil {
		s.cfg.Resumed(ctx)
	}
	return p, nil
}

// holdIfPaused keeps a write back, and reports that it did, if writes are paused or a restore
// has not been dealt with yet. It is called in the same transaction that would let a try begin.
func (s *Service) holdIfPaused(tx *txn.Tx, a *action.Action) (bool, error) {
	p, err := tx.Pause()
	held := p.Paused
	if !held && err == nil {
		held, err = tx.Restored()
	}
	if !held || err != nil || !a.RetryAt.IsZero() {
		return held, err
	}
	return true, s.change(tx, a, func() error { a.Hold(tx.Now); return nil })
}
