// Package worker does slow work, such as asking the model or calling a backend,
// between transactions.
//
// Each job has one worker at a time, on any node, which holds the job's lease. A
// worker takes one step after another, and commits each outcome only if it still
// holds the lease. A worker with nothing to do ends, so waiting costs only a row.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/share"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// SweepBatch limits each kind of work in one sweep. The next sweep takes the rest.
const SweepBatch = 1000

// A Pool runs the workers of one node.
type Pool struct {
	db       *txn.DB
	log      *slog.Logger
	capacity int
	passive  bool
	handlers map[store.LeaseKind]Handler

	mu       sync.Mutex
	held     map[txn.Job]*Lease
	reserved map[*txn.Tx]bool // transactions that may be about to start a worker
	shares   *share.Pool      // counts both of those, by customer
}

// NewPool returns a pool that starts the jobs that a DB's transactions schedule. It
// accepts new work up to its capacity. A passive pool leaves every job to other nodes.
func NewPool(db *txn.DB, capacity int, passive bool, log *slog.Logger) *Pool {
	p := &Pool{
		db: db, log: log, capacity: capacity, passive: passive, shares: share.New(capacity, min(max(capacity/100, 1), 4)),
		handlers: map[store.LeaseKind]Handler{}, held: map[txn.Job]*Lease{}, reserved: map[*txn.Tx]bool{},
	}
	db.OnJob(p.start)
	return p
}

// Handle sets the handler for one kind of job. Call it before the first transaction.
// Jobs of a kind that has no handler are left to other nodes.
func (p *Pool) Handle(kind store.LeaseKind, h Handler) { p.handlers[kind] = h }

// Active counts the jobs that this node is working on.
func (p *Pool) Active() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.shares.Used()
}

// Admit returns busy unless the node has capacity for new work, and a [fault.RateLimit] if the
// transaction's customer has all of their share. Otherwise it keeps a place until the
// transaction ends, because many may be running before any starts its worker.
func (p *Pool) Admit(tx *txn.Tx, busy error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reserved[tx] {
		return nil
	}
	switch err := p.shares.Check(tx.Customer, 1); {
	case err != nil && identity.IsGuest(tx.Customer):
		return &fault.RateLimit{Of: "turns in progress for guests", RetryAfter: 2 * time.Second, Guest: true}
	case errors.Is(err, share.ErrOverShare):
		return &fault.RateLimit{Of: "turns in progress for this customer", RetryAfter: 2 * time.Second}
	case err != nil, p.shares.Used() >= p.maxActive():
		return busy
	}
	p.reserve(tx)
	return nil
}

// maxActive is twice the capacity, so that new work can't crowd out work that was accepted earlier.
func (p *Pool) maxActive() int { return 2 * p.capacity }

// admitAccepted is Admit for a job that can't be refused, only put off. Customers who have more
// than their base get only half of the extra room for their turns, so that others' decisions still start at once.
func (p *Pool) admitAccepted(tx *txn.Tx, job txn.Job) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := p.maxActive()
	if job.Kind == store.TurnLease && p.shares.Held(tx.Customer) >= p.shares.Base {
		limit -= p.capacity / 2
	}
	if !p.reserved[tx] && p.shares.Used() < limit {
		p.reserve(tx)
	}
	return p.reserved[tx]
}

// reserve keeps a place until a transaction ends. The caller holds p.mu.
func (p *Pool) reserve(tx *txn.Tx) {
	customer := tx.Customer
	p.reserved[tx] = true
	p.shares.Add(customer, 1)
	tx.AfterEnd(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.reserved, tx)
		p.shares.Add(customer, -1)
	})
}

// hold records that this node is working under a lease, in place of any earlier one for the same job.
func (p *Pool) hold(l *Lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[l.job()] == nil {
		p.shares.Add(l.Customer, 1)
	}
	p.held[l.job()] = l
}

// drop undoes hold, unless a later lease has taken the job.
func (p *Pool) drop(l *Lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[l.job()] == l {
		delete(p.held, l.job())
		p.shares.Add(l.Customer, -1)
	}
}

// start gives a job a worker on this node, unless it has one already. It picks the first
// step in the same transaction, which saves a commit. If the node is full, the job waits in the store.
func (p *Pool) start(tx *txn.Tx, job txn.Job) error {
	if _, handled := p.handlers[job.Kind]; !handled || p.passive || tx.LeaveJobs || !p.admitAccepted(tx, job) {
		tx.Offer(job.Kind, job.ID)
		return nil
	}
	lease, acquired := p.acquire(tx, job)
	if !acquired {
		return nil
	}
	tx.Job = job
	first, done, err := p.pickStep(tx, lease)
	if err == nil && !done {
		tx.AfterCommit(func() { p.spawn(lease, first) })
	}
	return err
}

// StartAbandoned starts workers for the jobs whose leases have expired.
func (p *Pool) StartAbandoned(ctx context.Context) error {
	expired, err := txn.Read(ctx, p.db, func(tx *store.Tx) ([]store.Lease, error) {
		return tx.ExpiredLeases(slices.Sorted(maps.Keys(p.handlers)), tx.Now, min(SweepBatch, max(0, p.maxActive()-p.Active())))
	})
	errs := []error{err}
	for _, l := range expired {
		errs = append(errs, p.db.Update(ctx, l.Customer, func(tx *txn.Tx) error {
			if tx.Leased(l.Kind, l.ID) { // unless it has been finished or erased since
				tx.Schedule(l.Kind, l.ID)
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}
