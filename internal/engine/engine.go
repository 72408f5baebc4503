// Package engine runs conversations and their actions.
//
// All state is in the store. Input from a person is one transaction (input.go),
// which ends by working out what each conversation that it touched does next
// (advance.go). Work that takes time is done by a worker under a lease
// (worker.go): a conversation's driver asks the model and takes its calls
// through their gates (driver.go, calls.go), and a customer's runner checks and
// runs approved writes, one at a time (runner.go). A worker with nothing to do
// ends, so whatever waits is only a row. A sweep does what time alone brings
// about (sweep.go).
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/live"
	"github.com/okaygate/okaygate/internal/model"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

const (
	maxMessage       = 32_000 // characters in a message, a reason or a note
	maxArguments     = 1 << 20
	maxCalls         = 50 // in one reply
	maxParallelCalls = 8
	idleLimit        = 7 * 24 * time.Hour
)

// Config is what an engine is made from. Every field but Instructions and
// Tools must be set.
type Config struct {
	Model        model.Client
	Store        sqlstore.Source
	Instructions string
	Tools        []*gate.Tool
	MaxSteps     int
	Log          *slog.Logger
}

// An Engine is one node.
type Engine struct {
	model    model.Client
	store    *sqlstore.Store
	tools    map[string]*gate.Tool
	prompt   string // the hash of the one that new conversations get
	maxSteps int
	log      *slog.Logger
	hub      live.Hub

	ctx  context.Context // ends when Close begins
	stop context.CancelFunc
	busy sync.WaitGroup // workers, and callers in the store

	mu   sync.Mutex
	held map[job]sqlstore.Lease

	close func() error
}

var errClosed = fault.New(fault.ErrUnavailable, "the agent is closed")

// Open opens the store and takes up the work that was left in it.
func Open(ctx context.Context, cfg Config) (*Engine, error) {
	e := &Engine{
		model: cfg.Model, maxSteps: cfg.MaxSteps, log: cfg.Log,
		tools: map[string]*gate.Tool{}, held: map[job]sqlstore.Lease{},
	}
	var offers []model.Offer
	for _, t := range append([]*gate.Tool{handOver}, cfg.Tools...) {
		if taken := e.tools[t.Name]; taken == handOver {
			return nil, fmt.Errorf("the tool name %s is built in; choose another", t.Name)
		} else if taken != nil {
			return nil, fmt.Errorf("two tools are named %s", t.Name)
		}
		e.tools[t.Name] = t
		offers = append(offers, model.Offer{Name: t.Name, Description: t.Description, Input: t.Input, Write: t.Write != nil})
	}
	offers = append(offers[1:], offers[0]) // the user's tools have first claim to be strict
	prompt := model.NewPrompt(strings.TrimSpace(instructions+"\n\n"+cfg.Instructions), offers)

	var err error
	if e.store, err = sqlstore.Open(ctx, cfg.Store, e.log); err != nil {
		return nil, err
	}
	e.ctx, e.stop = context.WithCancel(context.Background())
	var stopJobs func() error
	err = e.store.Update(ctx, "", func(tx *sqlstore.Tx) error {
		e.prompt = tx.SavePrompt(&prompt)
		return nil
	})
	if err == nil {
		stopJobs, err = e.store.StartJobs(e.log, e.Sweep)
	}
	if err != nil {
		e.stop()
		return nil, errors.Join(err, e.store.Close())
	}

	stopRenewing := e.keepLeases()
	e.Sweep(ctx)
	// If the last process died, its leases lapse before River has elected a
	// new leader to sweep for them.
	afterCrash := time.AfterFunc(sqlstore.LeaseTime, func() { e.Sweep(e.ctx) })

	e.close = sync.OnceValue(func() error {
		e.mu.Lock()
		e.stop()
		e.mu.Unlock()
		afterCrash.Stop()
		err := stopJobs()
		e.busy.Wait()
		stopRenewing()
		return errors.Join(err, e.extendLeases(0), e.store.Close())
	})
	return e, nil
}

// Close stops taking input, lets running writes finish, and hands the rest of
// the work back to the store.
func (e *Engine) Close() error { return e.close() }

// whileOpen runs f unless Close has begun, and holds Close up until f returns.
func (e *Engine) whileOpen(f func() error) error {
	e.mu.Lock()
	if e.ctx.Err() != nil {
		e.mu.Unlock()
		return errClosed
	}
	e.busy.Add(1)
	e.mu.Unlock()
	defer e.busy.Done()
	return f()
}

// writer returns today's tool of a name, if that is a write.
func (e *Engine) writer(name string) *gate.Tool {
	if t := e.tools[name]; t != nil && t.Write != nil {
		return t
	}
	return nil
}
