// Package txn runs the engine's transactions, and does what must follow each commit.
//
// A transaction that changes anything holds one customer's lock. Just before it
// commits, it saves the conversations that it changed and starts the jobs that it
// scheduled. Other packages take part in those two steps through hooks, so this
// package knows nothing of turns or workers.
package txn

import (
	"context"
	"errors"
	"sync"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/store"
)

// ErrClosed is the error of every transaction that begins after [DB.BeginClose].
var ErrClosed = fault.New(fault.ErrUnavailable, "the agent is closed")

// A DB runs transactions on a store.
type DB struct {
	store *store.Store
	hub   *live.Hub

	beforeSave    func(*Tx, *record.Conversation) error
	beforeMessage func(*Tx, *record.Conversation, *record.Message)
	startJob      func(*Tx, Job) error

	mu     sync.Mutex
	ctx    context.Context // ends when closing begins
	cancel context.CancelFunc
	active sync.WaitGroup // transactions and workers
}

// New returns a DB that tells a hub's readers about each conversation that it saves.
// Set its hooks before its first transaction.
func New(s *store.Store, hub *live.Hub) *DB {
	db := &DB{store: s, hub: hub}
	db.beforeSave = func(*Tx, *record.Conversation) error { return nil }
	db.beforeMessage = func(*Tx, *record.Conversation, *record.Message) {}
	db.startJob = func(tx *Tx, job Job) error { tx.Offer(job.Kind, job.ID); return nil }
	db.ctx, db.cancel = context.WithCancel(context.Background())
	return db
}

// BeforeSave sets the function that is called with each changed conversation, just before it is saved.
func (db *DB) BeforeSave(f func(*Tx, *record.Conversation) error) { db.beforeSave = f }

// BeforeMessage sets the function that is called with each new message, just before it is stored.
func (db *DB) BeforeMessage(f func(*Tx, *record.Conversation, *record.Message)) { db.beforeMessage = f }

// OnJob sets the function that starts each scheduled job, just before the commit.
// By default a job is only stored, for some node to find.
func (db *DB) OnJob(f func(*Tx, Job) error) { db.startJob = f }

// Hub returns the hub that carries live news to readers.
func (db *DB) Hub() *live.Hub { return db.hub }

// Store returns the store itself, for work that goes on while the DB is closing.
func (db *DB) Store() *store.Store { return db.store }

// Timers returns the store's timers.
func (db *DB) Timers() store.Timers { return db.store.Timers() }

// Update runs f in a transaction that holds the customer's lock, if a customer is named.
func (db *DB) Update(ctx context.Context, customer string, f func(*Tx) error) error {
	return db.UpdateReading(ctx, customer, store.Reads{}, f)
}

// UpdateReading is [DB.Update] for a function of which it is known what it reads.
func (db *DB) UpdateReading(ctx context.Context, customer string, reads store.Reads, f func(*Tx) error) error {
	return db.WithStore(func(*store.Store) error { return db.update(ctx, store.Begin{Customer: customer, Reads: reads}, f) })
}

// UpdateListed is [DB.Update] for a record from an earlier query. It is not an error
// if the record has been erased since.
func (db *DB) UpdateListed(ctx context.Context, customer string, f func(*Tx) error) error {
	if err := db.Update(ctx, customer, f); !errors.Is(err, fault.ErrNotFound) {
		return err
	}
	return nil
}

// UpdateEvenIfClosing is [DB.Update] for a worker, whose outcome must not be lost.
func (db *DB) UpdateEvenIfClosing(b store.Begin, f func(*Tx) error) error {
	return db.update(context.Background(), b, f)
}

func (db *DB) update(ctx context.Context, b store.Begin, f func(*Tx) error) error {
	tx := &Tx{db: db}
	defer func() { runAll(tx.afterEnd) }()
	err := db.store.UpdateWith(ctx, b, func(stored *store.Tx) error {
		tx.Tx = stored
		if err := f(tx); err != nil {
			return err
		}
		return tx.finish()
	})
	if err == nil {
		runAll(tx.afterCommit)
	}
	return err
}

func runAll(funcs []func()) {
	for _, f := range funcs {
		f()
	}
}

// WithStore runs f unless closing has begun. [DB.Wait] waits for it.
func (db *DB) WithStore(f func(*store.Store) error) error {
	db.mu.Lock()
	if db.ctx.Err() != nil {
		db.mu.Unlock()
		return ErrClosed
	}
	db.active.Add(1)
	db.mu.Unlock()
	defer db.active.Done()
	return f(db.store)
}

// Go starts a goroutine that [DB.Wait] waits for. Call it only from [Tx.AfterCommit].
func (db *DB) Go(f func()) { db.active.Go(f) }

// Context returns a context that ends when closing begins.
func (db *DB) Context() context.Context { return db.ctx }

// BeginClose refuses all new transactions, except those of workers.
func (db *DB) BeginClose() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.cancel()
}

// Wait returns once all transactions and workers have ended. Call [DB.BeginClose] first.
func (db *DB) Wait() { db.active.Wait() }
