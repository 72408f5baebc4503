package store

import (
	"math"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
)

// ErasureLease is the right to finish erasing a customer, by their ID.
const ErasureLease LeaseKind = "erasure"

// erasureToken is the token of the leases that an erasure holds. No worker has it.
const erasureToken = "erasure"

var inBackendStates = quoted(action.StatesThat(action.State.InBackend), ", ")

// EndedConversations lists the conversations that ended before a time.
func (t *Tx) EndedConversations(before time.Time, limit int) ([]Due, error) {
	return scan(t, scanDue, `SELECT id, customer FROM conversations WHERE ended_at < $1 ORDER BY ended_at LIMIT $2`, millis(before), limit)
}

// ActionInBackend reads an action of the customer whose lock is held that has been
// sent and has no outcome. It returns nil if there is none.
func (t *Tx) ActionInBackend() (*action.Action, error) {
	// The expression hides the state's indexes; see [Filter.query].
	found, err := t.readActions(`SELECT id, data FROM actions
		WHERE customer = $1 AND ended_at IS NULL AND state || '' IN (`+inBackendStates+`) LIMIT 1`, t.Customer)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// HoldForErasure takes or renews the [ErasureLease] of the customer whose lock is held. It also
// takes their [WriteLease] from any worker, with no expiry, so that none of their writes
// can start. [Tx.Erase] ends both leases with the customer's last conversation.
func (t *Tx) HoldForErasure() {
	t.exec(`INSERT INTO leases (kind, id, customer, token, expires_at) VALUES ($1, $3, $3, $4, $5), ($2, $3, $3, $4, $6)
		ON CONFLICT (kind, id) DO UPDATE SET token = excluded.token, expires_at = excluded.expires_at`,
		string(ErasureLease), string(WriteLease), t.Customer, erasureToken, millis(t.Now.Add(t.db.Timers.Lease)), int64(math.MaxInt64))
}

// Erase erases a portion of the customer whose lock is held. Their claims are deleted with
// their last conversation. If the portion has audit entries, the caller adds their erasure.
func (t *Tx) Erase(p Portion) error {
	// The customer can queue no more, so after this all their entries are in one table.
	for more := true; more; {
		var err error
		if more, err = t.chainQueued(); err != nil {
			return err
		}
	}
	t.resetCache()
	t.chaining = true // no reader may see a blank without the erasure that accounts for it

	if len(p.Conversations) > 0 {
		t.lockSearch()
		ids, args := p.list()
		if err := t.noteErasedArrivals(ids, args); err != nil {
			return err
		}
		if p.Whole() {
			t.eraseAmounts(`SELECT id FROM actions WHERE conversation IN `+ids, args)
			for _, part := range parts {
				t.exec(part.erase()+part.where(ids), args...)
			}
			t.eraseClaims(ids, args)
			t.exec(`DELETE FROM conversations WHERE id IN `+ids, args...)
		} else {
			t.eraseRows(*p.part, p.Conversations[0], p.rows)
		}
		t.exec(`DELETE FROM leases WHERE kind = '`+string(TurnLease)+`' AND id IN `+ids, args...)
	}
	t.forgetIfGone(t.Customer, "identities", "leases", "spending")
	t.exec(`UPDATE store SET erasures = erasures + 1`)
	return nil
}

// forgetIfGone deletes a customer's rows in some tables, if they have no conversation left.
func (t *Tx) forgetIfGone(customer string, tables ...string) {
	for _, table := range tables {
		t.exec(`DELETE FROM `+table+` WHERE customer = $1 AND NOT EXISTS (SELECT 1 FROM conversations WHERE customer = $1)`, customer)
	}
}

// eraseRows erases the first rows that a conversation has in one table.
func (t *Tx) eraseRows(part part, conversation string, rows int) {
	if part.table == "actions" {
		t.eraseAmounts(`SELECT id `+part.first(), []any{conversation, rows})
	}
	address := `rowid IN (SELECT rowid ` + part.first() + `)`
	if t.db.Server != nil {
		address = `ctid = ANY (ARRAY(SELECT ctid ` + part.first() + `))`
	} else if part.table == "search_queue" { // it has no rowid
		address = `conversation = $1 AND seq IN (SELECT seq ` + part.first() + `)`
	}
	t.exec(part.erase()+` WHERE `+address, conversation, rows)
}
