// Package actions takes every call of a tool through its gate, and runs the writes that are approved.
//
// [Service.Submit] is the only way in (submit.go). A write that passes its first check
// becomes an action. People then decide it (decide.go), and a worker checks it again
// and sends it (run.go). If the backend finishes it later, settle.go finds out how. Every
// change goes through change.go, which stores it, audits it and tells the subscribers.
//
// The package knows nothing of the model's turns. They call Submit like any other
// caller, and learn of changes as a [Subscriber].
package actions

import (
	"cmp"
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/delivery"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

// Config is what a [Service] is made from.
type Config struct {
	Tools        gate.Tools
	MessageChars int // the limit on a reason or a note

	// Resumed is called when a pause ends, so that the writes that it held can start at once. It may be nil.
	Resumed func(context.Context)
}

// A Service is the actions of one store.
type Service struct {
	cfg         Config
	db          *txn.DB
	deliveries  *delivery.Service
	tel         telemetry.Telemetry
	subscribers []Subscriber
}

// New returns a service whose writes run in a pool.
func New(db *txn.DB, pool *worker.Pool, deliveries *delivery.Service, tel telemetry.Telemetry, cfg Config) *Service {
	s := &Service{cfg: cfg, db: db, deliveries: deliveries, tel: tel}
	pool.Handle(store.WriteLease, worker.Handler{Next: s.nextStep, Retries: saveRetries})
	pool.Handle(store.PollLease, worker.Handler{Next: s.nextPoll})
	return s
}

// A Subscriber is called inside the transaction that makes a change, so both commit together.
type Subscriber interface {
	// ActionChanged is called after each change to an action has been stored.
	ActionChanged(*txn.Tx, Change) error

	// StoreRestored is called after a restore for each customer with work in progress,
	// before their open actions are sent back to staff.
	StoreRestored(*txn.Tx) error
}

// Subscribe adds a subscriber. Call it before the first transaction.
func (s *Service) Subscribe(sub Subscriber) { s.subscribers = append(s.subscribers, sub) }

// Get returns an action that a person may see.
func (s *Service) Get(ctx context.Context, who identity.Person, id string) (*action.Action, error) {
	return txn.ReadAs(ctx, s.db, who, func(tx *store.Tx) (*action.Action, error) {
		a, err := tx.Action(id)
		if err != nil {
			return nil, err
		}
		if sees, err := txn.Sees(tx, who, a.Customer.ID, a.Conversation); !sees {
			return nil, cmp.Or(err, store.NotFound("action", id))
		}
		return a, nil
	})
}

// List returns the actions that a filter selects.
func (s *Service) List(ctx context.Context, r identity.Reviewer, f store.Filter) ([]*action.Action, error) {
	return txn.ReadAs(ctx, s.db, r, func(tx *store.Tx) ([]*action.Action, error) { return tx.Actions(f) })
}

// AwaitingCustomer lists a page of the actions that wait for a customer's confirmation.
func (s *Service) AwaitingCustomer(ctx context.Context, c identity.Customer, page store.Filter) ([]*action.Action, error) {
	page.Customer, page.State, page.Open = c.ID, string(action.AwaitingCustomer), true
	page.Restrict(c)
	return txn.ReadAs(ctx, s.db, c, func(tx *store.Tx) ([]*action.Action, error) { return tx.Actions(page) })
}

// GetCall returns a call, and its action if it made one.
func (s *Service) GetCall(ctx context.Context, r identity.Reviewer, id string) (call *record.Call, a *action.Action, err error) {
	call, err = txn.ReadAs(ctx, s.db, r, func(tx *store.Tx) (*record.Call, error) {
		call, err := tx.Call(id)
		if err == nil && call.Action != "" {
			a, err = tx.Action(call.Action)
		}
		return call, err
	})
	return call, a, err
}

// ledger reads what the rules of a write may know about its customer's other actions.
func (s *Service) ledger(tx *store.Tx, tool *gate.Tool, customer, conversation string) (gate.Ledger, error) {
	return tx.Ledger(s.cfg.Tools, tool, customer, conversation, s.tel.Log)
}

// logCause logs the internal error behind a check that stopped. The caller of the tool is not told it.
func (s *Service) logCause(ctx context.Context, k *gate.Check, tool, id string) {
	if k.Stop != nil && k.Stop.Cause != nil && ctx.Err() == nil {
		s.tel.Log.Error("a tool or its gate failed", "tool", tool, "id", id, "error", k.Stop.Cause)
	}
}
