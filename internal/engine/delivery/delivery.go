// Package delivery sends events to sinks, such as webhooks and Slack.
//
// An event is queued in the transaction that causes it, so a crash loses none. It is
// then delivered at least once. Package outbox defines what a sink must implement.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

// sinkRemoved is the error of a delivery whose sink is no longer configured.
const sinkRemoved = "that receiver is no longer in the config; to send this, put it back, or set a webhook's name to it"

// A Service queues and sends the deliveries of one node.
type Service struct {
	db      *txn.DB
	senders []*sender
}

// CheckNames returns an error if two sinks have the same name.
func CheckNames(sinks []outbox.Sink) error {
	for i, sink := range sinks {
		if slices.ContainsFunc(sinks[:i], func(other outbox.Sink) bool { return other.Name() == sink.Name() }) {
			return fmt.Errorf("two notifiers are named %s", sink.Name())
		}
	}
	return nil
}

// New returns a service for sinks that have passed [CheckNames]. It sends nothing until [Service.Start].
func New(db *txn.DB, sinks []outbox.Sink, tel telemetry.Telemetry) *Service {
	s := &Service{db: db}
	for _, sink := range sinks {
		s.senders = append(s.senders, &sender{db: db, tel: tel, sink: sink, wakeUp: make(chan struct{}, 1)})
	}
	return s
}

// Start sends deliveries to each sink until its function in stops is called.
func (s *Service) Start() (stops []func()) {
	for _, sender := range s.senders {
		stops = append(stops, sender.start())
	}
	return stops
}

// Enqueue queues an event for each sink that wants it. The action is nil for an event about a conversation.
func (s *Service) Enqueue(tx *txn.Tx, kind outbox.Type, c *record.Conversation, a *action.Action) {
	s.Publish(tx, outbox.Event{Type: kind, Conversation: c, Action: a})
}

// Publish is [Service.Enqueue] for any event.
func (s *Service) Publish(tx *txn.Tx, e outbox.Event) {
	e.At = tx.Now
	for _, sender := range s.senders {
		if payload, ok := sender.sink.Encode(e); ok {
			s.EnqueueFor(tx, sender.sink.Name(), e.Type, e.Conversation, payload)
		}
	}
}

// EnqueueFor queues a payload for the sink with a name, which this node need not have.
func (s *Service) EnqueueFor(tx *txn.Tx, sink string, kind outbox.Type, c *record.Conversation, payload outbox.Payload) {
	d := &outbox.Delivery{
		ID: record.NewID("evt"), Sink: sink, Type: kind, At: tx.Now,
		Customer: c.Customer.ID, Conversation: c.ID, Seq: c.LastEvent, Payload: payload,
	}
	d.Queue(tx.Now)
	tx.SaveDelivery(d)
	for _, sender := range s.senders {
		if sender.sink.Name() == sink {
			tx.AfterCommit(sender.wake)
		}
	}
}

// List returns the deliveries that have not arrived.
func (s *Service) List(ctx context.Context, f store.Filter) ([]*outbox.Delivery, error) {
	list, err := txn.Read(ctx, s.db, func(tx *store.Tx) ([]*outbox.Delivery, error) { return tx.Deliveries(f) })
	for _, d := range list {
		if !s.hasSink(d.Sink) {
			d.DueAt, d.Error = time.Time{}, sinkRemoved
		}
	}
	return list, err
}

// Resend restarts a delivery's tries. It leaves alone a delivery that is being tried,
// which would otherwise be sent twice at once and lose the first try's state.
func (s *Service) Resend(ctx context.Context, id string) error {
	d, err := txn.Read(ctx, s.db, func(tx *store.Tx) (*outbox.Delivery, error) { return tx.Delivery(id) })
	if err != nil {
		return err
	}
	if !s.hasSink(d.Sink) {
		return fault.New(fault.ErrConflict, "%s is for %s: %s", id, d.Sink, sinkRemoved)
	}
	return s.db.Update(ctx, d.Customer, func(tx *txn.Tx) error {
		d, err := tx.Delivery(id)
		if err == nil && !d.InFlight(tx.Now) {
			d.Queue(tx.Now)
			tx.SaveDelivery(d)
		}
		return err
	})
}

// Sweep starts the deliveries that are due. It deletes old ones that were given up, or whose sink is gone.
func (s *Service) Sweep(ctx context.Context) error {
	for _, sender := range s.senders {
		sender.wake()
	}
	var cutoff time.Time
	old, err := txn.Read(ctx, s.db, func(tx *store.Tx) ([]*outbox.Delivery, error) {
		cutoff = tx.Now.Add(-outbox.KeepTime)
		return tx.OldDeliveries(cutoff, worker.SweepBatch)
	})
	errs := []error{err}
	for _, listed := range old {
		errs = append(errs, s.db.UpdateListed(ctx, listed.Customer, func(tx *txn.Tx) error {
			d, err := tx.Delivery(listed.ID)
			if err == nil && d.Since.Before(cutoff) && (d.DueAt.IsZero() || !s.hasSink(d.Sink)) {
				tx.DeleteDelivery(d.ID)
			}
			return err
		}))
	}
	return errors.Join(errs...)
}

func (s *Service) hasSink(name string) bool {
	return slices.ContainsFunc(s.senders, func(sender *sender) bool { return sender.sink.Name() == name })
}
