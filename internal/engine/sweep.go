package engine

import (
	"context"
	"errors"

	"github.com/okaygate/okaygate/internal/sqlstore"
)

// sweepBatch bounds each kind of work in one sweep. The next takes the rest.
const sweepBatch = 1000

// Sweep does what time alone brings about: it takes up work whose lease has
// lapsed, expires actions, starts retries, and closes idle conversations.
// Each is checked again under its lock, so sweeps may overlap.
func (e *Engine) Sweep(ctx context.Context) {
	if e.draining.Load() {
		return
	}
	report := func(err error) {
		if err != nil && !errors.Is(err, errClosed) && ctx.Err() == nil {
			e.log.Error("the sweep failed; the next one tries again", "error", err)
		}
	}
	var leases []sqlstore.Lease
	var actions, conversations []sqlstore.Due
	report(e.view(ctx, func(tx *sqlstore.Tx) error {
		var errs [3]error
		leases, errs[0] = tx.LapsedLeases(sweepBatch)
		actions, errs[1] = tx.DueActions(sweepBatch)
		conversations, errs[2] = tx.DueConversations(sweepBatch)
		return errors.Join(errs[:]...)
	}))

	for _, l := range leases {
		report(e.update(ctx, l.Customer, func(u *unit) error { u.need(l.Kind, l.ID); return nil }))
	}
	for _, due := range actions {
		report(e.update(ctx, due.Customer, func(u *unit) error { return u.sweepAction(due.ID) }))
	}
	for _, due := range conversations {
		report(e.update(ctx, due.Customer, func(u *unit) error { return u.closeIdle(due.ID) }))
	}
}

func (u *unit) sweepAction(id string) error {
	a, err := u.tx.Action(id)
	if err != nil {
		return err
	}
	expired, err := u.expire(a)
	if !expired && !a.RetryAt.IsZero() {
		u.need(sqlstore.WriteLease, a.Customer.ID)
	}
	return err
}

func (u *unit) closeIdle(id string) error {
	c, err := u.touch(id)
	if err == nil && !c.ClosesAt.IsZero() && !c.ClosesAt.After(u.tx.Now) {
		c.Closed = true
		u.notify(c, noticeIdle, "")
	}
	return err
}
