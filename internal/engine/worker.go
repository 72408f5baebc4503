package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/sqlstore"
)

const renewInterval = 3 * time.Second

// A step is slow work, done outside any transaction. It returns what to
// record, or nil if Close cut it short and it is to be done again later.
// Its context lasts until that record is committed.
type step func(context.Context) outcome

// An outcome records what a step found. It may name the next step, which is
// then taken even if Close has begun.
type outcome func(*unit) (step, error)

// spawn starts the worker for a lease that was just committed.
func (e *Engine) spawn(l sqlstore.Lease) {
	e.mu.Lock()
	e.held[l] = struct{}{}
	e.mu.Unlock()
	e.busy.Go(func() {
		done, err := e.work(l)
		if err != nil {
			e.log.Error("work stopped; it goes on when its lease has lapsed", "work", l.Kind, "id", l.ID, "error", err)
		}
		if done || err != nil { // otherwise Close hands the lease back
			e.mu.Lock()
			delete(e.held, l)
			e.mu.Unlock()
		}
	})
}

// work takes steps until none is left. One transaction checks the lease,
// records the last step, and either picks the next or lets the lease go, so no
// input can slip in between.
func (e *Engine) work(l sqlstore.Lease) (done bool, err error) {
	next := step(func(context.Context) outcome { return func(*unit) (step, error) { return nil, nil } })
	for next != nil && err == nil {
		ctx, cancel := context.WithCancel(e.ctx)
		found := next(ctx)
		if next = nil; found != nil {
			err = e.commit(context.Background(), l.Customer, func(u *unit) (err error) {
				next, done, err = u.proceed(l, found)
				return err
			})
		}
		cancel()
	}
	return done, err
}

func (u *unit) proceed(l sqlstore.Lease, found outcome) (next step, done bool, err error) {
	if err := u.tx.Holds(l); err != nil {
		return nil, false, err
	}
	u.lease = l
	if next, err = found(u); next != nil || err != nil || u.ctx.Err() != nil {
		return next, false, err
	}
	if l.Kind == sqlstore.TurnLease {
		next, err = u.nextInTurn(l.ID)
	} else {
		next, err = u.nextWrite()
	}
	if done = next == nil && err == nil; done {
		u.tx.Release(l)
	}
	return next, done, err
}

// keepLeases renews this node's leases until stop is called.
func (e *Engine) keepLeases() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(renewInterval); ; {
			select {
			case <-stopping:
				return
			case <-tick:
				if err := e.extendLeases(sqlstore.LeaseTime); err != nil {
					e.log.Error("leases could not be renewed", "error", err)
				}
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}

func (e *Engine) extendLeases(d time.Duration) error {
	e.mu.Lock()
	held := slices.Collect(maps.Keys(e.held))
	e.mu.Unlock()
	if len(held) == 0 {
		return nil
	}
	return e.store.Update(context.Background(), "", func(tx *sqlstore.Tx) error {
		for _, l := range held {
			tx.Extend(l, d)
		}
		return nil
	})
}
