package delivery

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

const (
	maxInFlight = 8 // tries for each sink, on each node
	stopGrace   = 2 * time.Second
	minCooldown = time.Second
	maxCooldown = time.Minute
)

// A sender makes the deliveries of one sink, so that no sink waits for another.
//
// It claims a delivery by moving its due time forward. If the process dies, the
// delivery simply becomes due again.
type sender struct {
	db       *txn.DB
	tel      telemetry.Telemetry
	sink     outbox.Sink
	wakeUp   chan struct{}
	inFlight atomic.Int64
	cooldown outbox.Cooldown
}

func (s *sender) wake() {
	select {
	case s.wakeUp <- struct{}{}:
	default:
	}
}

// start delivers until stop is called. Stop gives the tries in flight a moment to end.
func (s *sender) start() (stop func()) {
	polling, stopPolling := context.WithCancel(context.Background())
	sending, stopSending := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for polling.Err() == nil {
			for _, try := range s.claimDue(polling) {
				s.inFlight.Add(1)
				wg.Go(func() {
					s.deliver(sending, try)
					s.inFlight.Add(-1)
					s.wake()
				})
			}
			select {
			case <-s.wakeUp:
			case <-time.After(s.db.Timers().Poll): // for retries, and for what other processes queue
			case <-polling.Done():
			}
		}
	})
	return func() {
		stopPolling()
		defer time.AfterFunc(stopGrace, stopSending).Stop()
		wg.Wait()
		stopSending()
	}
}

func (s *sender) claimDue(ctx context.Context) (tries []*outbox.Try) {
	room := maxInFlight - int(s.inFlight.Load())
	if room == 0 || s.cooldown.Left() > 0 {
		return nil
	}
	var due []*outbox.Delivery
	s.logError(ctx, s.db.Store().View(ctx, func(tx *store.Tx) (err error) {
		due, err = tx.DueDeliveries(s.sink.Name(), room)
		return err
	}))
	for _, d := range due {
		try := &outbox.Try{}
		err := s.update(ctx, d, func(tx *store.Tx) (err error) {
			d.Claimed, d.DueAt = true, tx.Now.Add(outbox.ClaimTime)
			tx.SaveDelivery(d)
			if try.Delivery = *d; d.Thread == "" {
				return nil
			}
			if try.State, err = tx.ThreadState(d); err == nil && d.Type.AboutAction() {
				try.Action, err = tx.Action(d.Thread)
			}
			return err
		})
		if s.logError(ctx, err); err == nil {
			tries = append(tries, try)
		}
	}
	return tries
}

func (s *sender) deliver(ctx context.Context, try *outbox.Try) {
	d, state := new(try.Delivery), try.State
	timed, cancel := context.WithTimeout(ctx, outbox.TryTimeout)
	failure := s.sink.Deliver(timed, try)
	cancel()
	if busy, ok := errors.AsType[*outbox.Busy](failure); ok {
		s.cooldown.Extend(min(max(busy.After, minCooldown), maxCooldown))
	}

	cutShort := ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)
	err := s.update(ctx, d, func(tx *store.Tx) error {
		if d.Thread != "" && !bytes.Equal(try.State, state) {
			tx.SaveThreadState(d, try.State)
		}
		switch d.Claimed = false; {
		case failure == nil:
			tx.DeleteDelivery(d.ID)
			return nil
		case cutShort:
			d.DueAt = tx.Now
		default:
			d.Fail(failure, tx.Now)
		}
		tx.SaveDelivery(d)
		return nil
	})
	switch s.logError(ctx, err); {
	case failure == nil:
		s.tel.Metrics.Delivery(d.Sink, "delivered")
	case cutShort || err != nil:
	case d.DueAt.IsZero():
		s.tel.Metrics.Delivery(d.Sink, "given_up")
		s.tel.Log.Error("a delivery was given up; `okaygate deliveries resend` tries again", "id", d.ID, "to", d.Sink, "error", failure)
	default:
		s.tel.Metrics.Delivery(d.Sink, "failed")
		s.tel.Log.Warn("a delivery failed, and will be tried again", "id", d.ID, "to", d.Sink, "error", failure)
	}
}

// update runs f if a delivery is still as it was read. Otherwise another node has
// claimed it, or it has been erased, and the error is ErrNotFound.
func (s *sender) update(ctx context.Context, d *outbox.Delivery, f func(*store.Tx) error) error {
	err := s.db.Store().Update(ctx, d.Customer, func(tx *store.Tx) error {
		stored, err := tx.Delivery(d.ID)
		if err != nil {
			return err
		}
		if stored.Customer != tx.Customer {
			d.Customer, d.Conversation = stored.Customer, stored.Conversation
			return errMoved
		}
		if !stored.DueAt.Equal(d.DueAt) {
			return store.NotFound("claim", d.ID)
		}
		return f(tx)
	})
	if errors.Is(err, errMoved) {
		return s.update(ctx, d, f)
	}
	return err
}

// errMoved says that a guest has signed in, so their delivery needs the customer's lock.
var errMoved = errors.New("the delivery has become a customer's")

func (s *sender) logError(ctx context.Context, err error) {
	if err != nil && !errors.Is(err, fault.ErrNotFound) && ctx.Err() == nil {
		s.tel.Log.Error("deliveries could not be read or stored", "to", s.sink.Name(), "error", err)
	}
}
