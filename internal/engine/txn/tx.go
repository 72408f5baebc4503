package txn

import (
	"slices"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/store"
)

// A Tx is one transaction, together with what must happen when it commits.
type Tx struct {
	*store.Tx

	// Job is the job whose worker the transaction acts for, if any.
	Job Job

	// LeaveJobs says that the scheduled jobs are only stored, for a later sweep to start.
	LeaveJobs bool

	db          *DB
	changed     []*record.Conversation
	scheduled   []Job
	afterCommit []func()
	afterEnd    []func()
}

// A Job is slow work that one worker at a time does under a lease.
type Job struct {
	Kind store.LeaseKind
	ID   string
}

// ConversationForUpdate reads a conversation, and has it saved before the commit.
func (tx *Tx) ConversationForUpdate(id string) (*record.Conversation, error) {
	c, err := tx.Conversation(id)
	if err == nil {
		tx.MarkChanged(c)
	}
	return c, err
}

// MarkChanged has a new or changed conversation saved before the commit.
func (tx *Tx) MarkChanged(c *record.Conversation) {
	if !slices.Contains(tx.changed, c) {
		tx.changed = append(tx.changed, c)
	}
}

// SetCustomer records who speaks for a conversation's customer now, and with which claims. A channel's
// conversation stays that channel's when the customer signs in, because the model still reads what came through it.
func (tx *Tx) SetCustomer(c *record.Conversation, customer identity.Customer) error {
	c.AddActor(customer.Actor)
	if customer.Channel == "" {
		tx.SaveIdentity(customer, nil)
	}
	if c.Customer.Channel == "" {
		c.Customer = customer
	}
	if c.Customer.Channel == "" || c.Customer.IsGuest() {
		return nil
	}
	borrowed, err := tx.Identity(identity.Customer{ID: customer.ID, Actor: customer.Actor, Channel: c.Customer.Channel}, nil)
	if err == nil {
		c.Customer = *borrowed
	}
	return err
}

// AddMessage appends a message to a conversation's log, and returns the number of its event.
func (tx *Tx) AddMessage(c *record.Conversation, m *record.Message) int64 {
	tx.db.beforeMessage(tx, c, m)
	return tx.Append(c, record.KindMessage, m)
}

// Schedule makes sure that a job has a worker once the transaction commits. It does nothing
// for the transaction's own job, because a worker looks for more work before it commits.
func (tx *Tx) Schedule(kind store.LeaseKind, id string) {
	if job := (Job{kind, id}); job != tx.Job && !slices.Contains(tx.scheduled, job) {
		tx.scheduled = append(tx.scheduled, job)
	}
}

// AfterCommit has f called if the transaction commits.
func (tx *Tx) AfterCommit(f func()) { tx.afterCommit = append(tx.afterCommit, f) }

// AfterEnd has f called last of all, whether or not the transaction commits.
func (tx *Tx) AfterEnd(f func()) { tx.afterEnd = append(tx.afterEnd, f) }

// SaveChanged saves the changed conversations now rather than at the commit.
func (tx *Tx) SaveChanged() error {
	for _, c := range tx.changed {
		if err := tx.db.beforeSave(tx, c); err != nil {
			return err
		}
		tx.SaveConversation(c)
		news := live.News{Kind: live.Stored, Seq: c.LastShown, Committed: c.LastEvent, Working: c.Turn != nil}
		tx.AfterCommit(func() { tx.db.hub.Publish(c.ID, news) })
	}
	tx.changed = nil
	return nil
}

// finish saves conversations and starts jobs until there are none left. Each can lead to more of the other.
func (tx *Tx) finish() error {
	for {
		if err := tx.SaveChanged(); err != nil || len(tx.scheduled) == 0 {
			return err
		}
		job := tx.scheduled[0]
		tx.scheduled = tx.scheduled[1:]
		if err := tx.db.startJob(tx, job); err != nil {
			return err
		}
	}
}
