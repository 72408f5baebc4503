package turns

import (
	"cmp"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// This file keeps track of whether a customer is waiting for staff, and counts how chats end.

// stateChanged starts the customer's wait when a conversation passes to staff, and ends it when it leaves them.
func stateChanged(tx *txn.Tx, c *record.Conversation) error {
	if c.State == record.WithHuman && !c.HeldElsewhere() {
		c.Wait.Begin(tx.Now, true)
		return nil
	}
	if c.Wait = (record.Wait{}); c.State == record.Closed && c.Caller == "" {
		return countClosed(tx, c)
	}
	return nil
}

// countClosed reads what part staff had from the record, which earlier releases kept too.
func countClosed(tx *txn.Tx, c *record.Conversation) error {
	log, logErr := tx.Events(c.ID, 0, c.LastEvent, record.KindMessage, record.KindState)
	made, err := tx.Actions(store.Filter{Conversation: c.ID})
	stats.Closed(tx, log, made)
	return cmp.Or(logErr, err)
}

// trackWait ends the customer's wait when staff write, and starts one when the customer writes to staff.
func trackWait(tx *txn.Tx, c *record.Conversation, from record.Role) {
	switch {
	case c.Human == nil, c.HeldElsewhere():
	case from == record.Customer:
		c.Wait.Begin(tx.Now, false)
	default:
		if c.Wait.First {
			stats.FirstReply(tx, tx.Now.Sub(c.Wait.Since()))
		}
		c.Wait = record.Wait{}
	}
}
