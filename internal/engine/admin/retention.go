package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/store"
)

// guestRetention is the longest that a guest's conversation is kept once it has ended. Anyone can start one, and nobody can ask for its erasure by name.
const guestRetention = 30 * 24 * time.Hour

// ApplyGuestRetention is [Service.ApplyRetention] for guests, who have no totals to keep.
func (s *Service) ApplyGuestRetention(ctx context.Context) error {
	keep := min(cmp.Or(s.retention, guestRetention), guestRetention)
	return s.eraseListed(ctx, func(tx *store.Tx) ([]store.Due, error) {
		return tx.EndedGuestConversations(tx.Now.Add(-keep), worker.SweepBatch)
	})
}

// ApplyRetention erases the conversations that ended longer ago than they are kept.
// [Service.FinishErasures] overwrites their bytes.
func (s *Service) ApplyRetention(ctx context.Context) error {
	if s.retention == 0 {
		return nil
	}
	keep := s.retention
	for _, total := range s.tools.Totals() {
		if total.Per == nil { // a shared total keeps its own amounts
			keep = max(keep, total.Window) // otherwise erasing would make room under a limit
		}
	}
	return s.eraseListed(ctx, func(tx *store.Tx) ([]store.Due, error) {
		return tx.EndedConversations(tx.Now.Add(-keep), worker.SweepBatch)
	})
}

func (s *Service) eraseListed(ctx context.Context, list func(*store.Tx) ([]store.Due, error)) error {
	ended, err := txn.Read(ctx, s.db, list)
	run := s.newSeries()
	for _, due := range ended {
		failure := run.repeat(ctx, due.Customer, func(tx *txn.Tx) (more bool, err error) {
			if _, err := tx.Conversation(due.ID); err != nil {
				return false, err
			}
			p, err := tx.NextPortionOf(due.ID)
			if err != nil {
				return false, err
			}
			return !p.Whole(), s.erase(tx, audit.BySystem, p)
		})
		if !errors.Is(failure, fault.ErrNotFound) { // otherwise another node has erased it
			err = errors.Join(err, failure)
		}
	}
	return err
}

// DeleteOldAmounts deletes what erased actions added to shared totals, once it is outside every window.
func (s *Service) DeleteOldAmounts(ctx context.Context) error {
	windows := map[string]time.Duration{}
	for _, total := range s.tools.Totals() {
		if total.Per != nil {
			windows[total.Name] = max(windows[total.Name], total.Window)
		}
	}
	for name, window := range windows {
		found, err := txn.Read(ctx, s.db, func(tx *store.Tx) (bool, error) { return tx.HasOldAmounts(name, tx.Now.Add(-window)) })
		if found {
			err = s.db.Update(ctx, "", func(tx *txn.Tx) error { tx.DeleteOldAmounts(name, tx.Now.Add(-window)); return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
