package engine

import (
	"context"
	"errors"

	"github.com/okaygate/okaygate/internal/engine/txn"
)

// Sweep does at once all the work that is due. Each piece is checked again under its
// customer's lock, so every node can sweep, and there is no leader to elect.
func (e *Engine) Sweep(ctx context.Context) {
	e.sweepLeases(ctx)
	e.sweepDue(ctx)
	e.updateIndex(ctx)
}

// updateIndex runs beside the other sweeps, because it has work for as long as messages arrive.
func (e *Engine) updateIndex(ctx context.Context) { e.attempt(ctx, e.Staff.UpdateIndex) }

func (e *Engine) sweepLeases(ctx context.Context) { e.sweep(ctx, e.pool.StartAbandoned) }

func (e *Engine) sweepDue(ctx context.Context) {
	e.sweep(ctx, e.Actions.Sweep, e.Turns.Sweep, e.Turns.DeleteUnsent, e.Admin.ChainAudit, e.Admin.ApplyRetention, e.Admin.ApplyGuestRetention,
		e.Admin.FinishErasures, e.Admin.DeleteOldAmounts, e.Deliveries.Sweep)
}

// sweep runs some tasks, unless the node is shutting down. It first checks for a
// restore, because one may have been made while this node was running.
func (e *Engine) sweep(ctx context.Context, tasks ...func(context.Context) error) {
	if e.draining.Load() || !e.attempt(ctx, e.Actions.QuarantineIfRestored) {
		return
	}
	for _, task := range tasks {
		e.attempt(ctx, task)
	}
}

// attempt runs a task, and reports whether it succeeded.
func (e *Engine) attempt(ctx context.Context, task func(context.Context) error) bool {
	err := task(ctx)
	if err != nil && !errors.Is(err, txn.ErrClosed) && ctx.Err() == nil {
		e.tel.Log.Error("the sweep failed; the next one tries again", "error", err)
	}
	return err == nil
}
