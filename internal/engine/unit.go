package engine

import (
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/live"
	"github.com/okaygate/okaygate/internal/record"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

// A unit is one transaction under a customer's lock, and what follows its commit.
type unit struct {
	*Engine
	tx        *sqlstore.Tx
	lease     *holding // the worker's, if this is a worker's
	lapsed    bool     // that lease ran out during the worker's step
	leaveWork bool     // work is recorded for a sweep to find, and not started
	touched   []*record.Conversation
	after     []func()
}

// update runs f as a unit, on behalf of a caller.
func (e *Engine) update(ctx context.Context, customer string, f func(*unit) error) error {
	return e.whileOpen(func() error { return e.commit(ctx, customer, f) })
}

func (e *Engine) commit(ctx context.Context, customer string, f func(*unit) error) error {
	u := &unit{Engine: e, leaveWork: e.passive}
	err := e.store.Update(ctx, customer, func(tx *sqlstore.Tx) error {
		u.tx = tx
		if err := f(u); err != nil {
			return err
		}
		return u.settle()
	})
	if err == nil {
		for _, f := range u.after {
			f()
		}
	}
	return err
}

func (e *Engine) view(ctx context.Context, f func(*sqlstore.Tx) error) error {
	return e.whileOpen(func() error { return e.store.View(ctx, f) })
}

// touch reads a conversation in order to change it.
func (u *unit) touch(id string) (*record.Conversation, error) {
	c, err := u.tx.Conversation(id)
	if err == nil && !slices.Contains(u.touched, c) {
		u.touched = append(u.touched, c)
	}
	return c, err
}

// settle advances and stores the conversations that were touched.
func (u *unit) settle() error {
	for _, c := range u.touched {
		if err := u.advance(c); err != nil {
			return err
		}
		u.tx.SaveConversation(c)
		news := live.News{Kind: live.Stored, Seq: c.LastShown}
		u.after = append(u.after, func() { u.hub.Publish(c.ID, news) })
	}
	u.touched = nil
	return nil
}

// need sees to it that a piece of work has a worker: the present one, or a new
// one on this node.
func (u *unit) need(kind sqlstore.LeaseKind, id string) {
	if u.lease != nil && u.lease.job() == (job{kind, id}) {
		return
	}
	if u.leaveWork {
		u.tx.Offer(kind, id)
		return
	}
	var alive sqlstore.Lease
	u.mu.Lock()
	if h := u.held[job{kind, id}]; h != nil {
		alive = h.Lease
	}
	u.mu.Unlock()
	if l, ok := u.tx.Acquire(kind, id, alive); ok {
		u.after = append(u.after, func() { u.spawn(l) })
	}
}

// ledger reads what a write's rules may know.
func (u *unit) ledger(t *gate.Tool, conversation string) (gate.Ledger, error) {
	actions, err := u.tx.RecentActions(u.tx.Customer, conversation, u.tx.Now.Add(-t.Memory()))
	return gate.Ledger{Now: u.tx.Now, Log: u.log, Locked: u.tx.Began, Actions: actions}, err
}

// notify adds a notice to the chat.
func (u *unit) notify(c *record.Conversation, text, actionID string) {
	u.tx.Append(c, record.KindMessage, record.Message{ID: record.NewID("msg"), Role: record.Notice, Text: text, Action: actionID})
}
