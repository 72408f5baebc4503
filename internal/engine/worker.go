package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/sqlstore"
)

const (
	renewInterval = 3 * time.Second

	// A runner tries this often, a second apart, to store a write's outcome.
	saveTries = 5
)

// A job is what a lease is for.
type job struct {
	kind sqlstore.LeaseKind
	id   string
}

// A step is slow work, done outside any transaction. It returns what to
// record. Its context lasts until that is committed, or until Close begins; a
// step that Close cuts short records nothing, and is done again later.
type step func(context.Context) outcome

// An outcome records what a step found. It may name the next step, which is
// then taken even if Close has begun.
type outcome func(*unit) (step, error)

// spawn starts the worker for a lease that was just committed.
func (e *Engine) spawn(l sqlstore.Lease) {
	key := job{l.Kind, l.ID}
	e.mu.Lock()
	e.held[key] = l
	e.mu.Unlock()
	e.busy.Go(func() {
		done, err := e.work(l)
		if err != nil {
			e.log.Error("work stopped; it goes on under another lease", "work", l.Kind, "id", l.ID, "error", err)
		} else if !done {
			return // Close hands the lease back
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.held[key] == l {
			delete(e.held, key)
		}
	})
}

// work takes steps until none is left, or Close has begun.
func (e *Engine) work(l sqlstore.Lease) (bool, error) {
	parent := e.ctx
	if l.Kind == sqlstore.TurnLease {
		var end func()
		parent, end = e.spans.Turn(parent, l.ID)
		defer end()
	}
	next, done, err := e.save(l, func(*unit) (step, error) { return nil, nil })
	for next != nil && err == nil {
		ctx, cancel := context.WithCancel(parent)
		found := next(ctx)
		next, done, err = e.save(l, found)

		if l.Kind == sqlstore.TurnLease && unsaved(err) {
			// If it is the reply that can't be stored, asking again each time
			// the lease lapses would never end.
			next, done, err = e.save(l, abandon(l.ID, err))
		}
		for try := 1; l.Kind == sqlstore.WriteLease && unsaved(err) && try < saveTries && sleep(e.ctx, time.Second); try++ {
			// Only this process knows the outcome.
			next, done, err = e.save(l, found)
		}
		cancel()
	}
	return done, err
}

func unsaved(err error) bool { return err != nil && !errors.Is(err, sqlstore.ErrLeaseLost) }

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// save is a worker's transaction. It checks the lease, records the last step,
// and either picks the next or lets the lease go, so no input can slip in between.
func (e *Engine) save(l sqlstore.Lease, found outcome) (next step, done bool, err error) {
	err = e.commit(context.Background(), l.Customer, func(u *unit) (err error) {
		u.job = job{l.Kind, l.ID}
		if u.lapsed, err = u.tx.Keep(l); err != nil {
			return err
		}
		if next, err = found(u); next != nil || err != nil || e.ctx.Err() != nil {
			return err
		}
		if l.Kind == sqlstore.TurnLease {
			next, err = u.nextInTurn(l.ID)
		} else {
			next, err = u.nextWrite()
		}
		done = next == nil && err == nil
		if done {
			u.tx.Release(l)
		}
		return err
	})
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
	held := slices.Collect(maps.Values(e.held))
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
