// Package engine wires together the services of one node, and starts and stops their timers.
//
// All state is in the store. Package txn runs the transactions, and package worker does
// the slow work between them. Package actions takes every call through its gate. The
// model's loop, in package turns, is one of its callers, and package callers has the others.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/admin"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/engine/delivery"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/reader"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/staff"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

const pingTimeout = 3 * time.Second

// The capacity of a node, unless it is configured.
const (
	DefaultTurns    = 4000
	DefaultRequests = 10_000 // package server counts these
)

// Config is what an engine is made from. The root package documents it, and fills in its defaults.
type Config struct {
	Store     store.Source
	Tools     []*gate.Tool
	Policy    gate.Policy
	Locale    string
	Lines     map[string]map[string]string // the team's, by language and code
	Sinks     []outbox.Sink
	Channels  []channels.Channel
	Turns     turns.Config
	Callers   callers.Config
	Capacity  int // how many turns and writes this node works on at once
	Retention time.Duration
	Passive   bool
	Telemetry telemetry.Telemetry
}

// An Engine is one node.
type Engine struct {
	Actions    *actions.Service
	Turns      *turns.Service
	Callers    *callers.Service
	Channels   *channels.Service
	Reader     *reader.Service
	Deliveries *delivery.Service
	Staff      *staff.Service
	Admin      *admin.Service
	Tools      gate.Tools
	Policy     gate.Policy
	Messages   *messages.Catalogue // gives the translator for a customer's locale

	db       *txn.DB
	pool     *worker.Pool
	tel      telemetry.Telemetry
	draining atomic.Bool

	// Close stops some things before it waits for the workers, and some after.
	stopFirst, stopLast []func()
	close               func() error
}

// Open opens the store, and resumes the work that was left in it.
func Open(ctx context.Context, cfg Config) (*Engine, error) {
	cfg.Policy.Locale, _ = messages.ParseLocale(cfg.Locale) // the catalogue reports one that is invalid
	cfg.Policy.Zone = cfg.Turns.Zone
	tools, err := gate.NewTools(cfg.Policy, append([]*gate.Tool{turns.HandOverTool, turns.SignInTool}, cfg.Tools...)...)
	if err := cmp.Or(delivery.CheckNames(slices.Concat(cfg.Sinks, channels.New(cfg.Channels).Sinks())), err); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(cfg.Turns.TellModel, tools.SendsAsCredential); i >= 0 {
		return nil, fmt.Errorf("a tool sends the claim %q as a credential, so the model must not be told it", cfg.Turns.TellModel[i])
	}
	catalogue, err := messages.NewCatalogue(cfg.Locale, cfg.Lines, tools.Arguments())
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, cfg.Store, cfg.Telemetry.Log)
	if err != nil {
		return nil, err
	}
	e := wire(s, tools, catalogue, cfg)
	if err := e.start(ctx, cfg); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func wire(s *store.Store, tools gate.Tools, catalogue *messages.Catalogue, cfg Config) *Engine {
	db, tel := txn.New(s, &live.Hub{}), cfg.Telemetry
	e := &Engine{Tools: tools, Policy: cfg.Policy, Messages: catalogue, db: db, tel: tel}
	e.close = sync.OnceValue(e.stop)
	e.pool = worker.NewPool(db, cfg.Capacity, cfg.Passive, tel.Log)
	e.Channels = channels.New(cfg.Channels)
	e.Deliveries = delivery.New(db, slices.Concat(cfg.Sinks, e.Channels.Sinks()), tel)

	actionsCfg := actions.Config{Tools: tools, MessageChars: cfg.Turns.MessageChars}
	if !cfg.Passive {
		actionsCfg.Resumed = e.Sweep
	}
	e.Actions = actions.New(db, e.pool, e.Deliveries, tel, actionsCfg)
	e.Turns = turns.New(turns.Deps{
		DB: db, Pool: e.pool, Actions: e.Actions, Deliveries: e.Deliveries, Tools: tools, Messages: catalogue, Telemetry: tel,
	}, cfg.Turns)
	e.Channels.Deps = channels.Deps{
		DB: db, Turns: e.Turns, Actions: e.Actions, Deliveries: e.Deliveries, Tools: e.Tools, Messages: catalogue, Log: tel.Log, Metrics: tel.Metrics,
	}
	e.Reader = reader.New(db)
	e.Callers = callers.New(callers.Deps{DB: db, Pool: e.pool, Actions: e.Actions, Reader: e.Reader, Tools: tools, Ordered: cfg.Tools, Log: tel.Log}, cfg.Callers)
	e.Staff = staff.New(db, e.Actions, tools, tel.Log)
	e.Admin = admin.New(db, tools, cfg.Retention)
	return e
}

// start prepares the store and starts the timers. Unless the engine is passive, it
// also resumes the work that is in the store.
func (e *Engine) start(ctx context.Context, cfg Config) error {
	if err := e.Actions.QuarantineIfRestored(ctx); err != nil {
		return err
	}
	if err := e.db.Update(ctx, "", func(tx *txn.Tx) error { tx.Claim(); return nil }); err != nil {
		return err
	}
	e.db.Store().Unlock()
	if err := e.Turns.SavePrompt(ctx, cfg.Tools); err != nil {
		return err
	}
	if relay := e.db.Store().Relay(); relay != nil {
		e.stopLast = append(e.stopLast, e.db.Hub().Join(relay, e.tel.Log))
	}
	timers := e.db.Timers()
	e.stopFirst = append(e.stopFirst, worker.Every(timers.Poll, e.Reader.Poll), worker.Every(store.CacheGeneration, e.db.Store().RotateCache))
	e.stopFirst = append(e.stopFirst, worker.Every(timers.Poll, e.Staff.CheckWatched))
	stopWatching, err := e.tel.Metrics.Watch(e.gauges)
	if err != nil {
		return err
	}
	e.stopFirst = append(e.stopFirst, func() { _ = stopWatching() })
	if cfg.Passive {
		return nil
	}
	e.stopFirst = append(e.stopFirst,
		worker.Every(timers.Sweep, func() { e.sweepLeases(e.db.Context()) }), // on its own, so that a long sweep can't hold it up
		worker.Every(timers.Sweep, func() { e.updateIndex(e.db.Context()) }),
		worker.Every(timers.Sweep, func() { e.sweepDue(e.db.Context()) }))
	e.stopLast = slices.Concat(e.stopLast, []func(){worker.Every(timers.Renew, e.pool.RenewLeases)}, e.Deliveries.Start())
	e.Sweep(ctx)
	e.stopFirst = append(e.stopFirst, e.Channels.Start())
	return nil
}

func (e *Engine) stop() error {
	e.db.BeginClose()
	for _, stop := range e.stopFirst {
		stop()
	}
	e.db.Wait()
	for _, stop := range e.stopLast {
		stop()
	}
	return errors.Join(e.pool.ReturnLeases(), e.db.Store().Close())
}

// Close stops taking input, lets running writes finish, and leaves the rest of the work in the store.
func (e *Engine) Close() error { return e.close() }

// Shutdown waits until this node's work is finished or ctx ends, and then closes the engine.
func (e *Engine) Shutdown(ctx context.Context) error {
	e.draining.Store(true)
	for waiting := true; waiting && e.pool.Active() > 0; {
		waiting = worker.Sleep(ctx, 20*time.Millisecond) && e.db.Context().Err() == nil
	}
	return e.Close()
}

// Ping returns an error unless the store can be written.
func (e *Engine) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return e.db.WithStore(func(s *store.Store) error { return s.Probe(ctx) })
}

func (e *Engine) gauges(ctx context.Context) (telemetry.Gauges, error) {
	return txn.Read(ctx, e.db, func(tx *store.Tx) (telemetry.Gauges, error) {
		pause, pauseErr := tx.Pause()
		open, err := tx.CountOpenActions()
		stuck, stuckErr := tx.CountActions(store.Filter{Stuck: true})
		return telemetry.Gauges{Open: open, Stuck: stuck, Paused: pause.Paused, Active: e.pool.Active()}, errors.Join(pauseErr, err, stuckErr)
	})
}
