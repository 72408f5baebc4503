package store

import "time"

// MarkCopy is the statement that makes a database count as restored when it is next opened.
const MarkCopy = `UPDATE store SET birthmark = 'a backup'`

// MarkRestored runs [MarkCopy].
func (t *Tx) MarkRestored() { t.exec(MarkCopy) }

// LockRestore makes the steps that follow a restore run one at a time, on all nodes.
func (t *Tx) LockRestore() { t.lock("restore") }

func (t *Tx) instanceColumns() string {
	return `birthmark, ` + t.db.InstanceID + `, progress, audit_seq`
}

// Restored reports whether this is another copy than the one that was last claimed.
func (t *Tx) Restored() (bool, error) {
	return storeRow(t, t.instanceColumns(), func(row row, restored *bool) error {
		var was, is string
		var progress, entries int64
		err := row.Scan(&was, &is, &progress, &entries)
		behind := progress < t.reached && entries > 0 // with none, it is a new store
		*restored = behind || was != "" && was != is
		return err
	})
}

// restoreCursor names the row, beside the channels' cursors, that has the time of the last restore.
const restoreCursor = "restore"

// NoteRestore records that the store is being put back to use now. It needs [Tx.LockRestore].
func (t *Tx) NoteRestore() { t.noteTime(restoreCursor, t.Now.UnixMilli()) }

// RestoredSince reports whether the store has been restored after a time, and so may have forgotten what happened then.
func (t *Tx) RestoredSince(at time.Time) (bool, error) {
	if restored, err := t.Restored(); restored || err != nil {
		return restored, err
	}
	return t.notedSince(restoreCursor, at)
}

// Claim records that this copy is the one in use. Its progress goes on from the most
// that any copy has made, so that none of those can pass for it later.
func (t *Tx) Claim() {
	t.exec(`UPDATE store SET birthmark = ` + t.db.InstanceID + ` WHERE birthmark <> ` + t.db.InstanceID)
	t.exec(`UPDATE store SET progress = $1 WHERE progress < $1`, t.reached)
}

// countCommit counts a commit, given the count so far. That could hide that the store was
// behind, so it marks the store if it was.
func (t *Tx) countCommit(count int64) int64 {
	if t.progress = count + 1; t.progress <= t.reached {
		t.MarkRestored()
	}
	return t.progress
}

// BusyCustomers lists the customers who have an open action, or work under way.
func (t *Tx) BusyCustomers() ([]string, error) {
	return scan(t, scanString, `SELECT customer FROM actions WHERE ended_at IS NULL UNION SELECT customer FROM leases`)
}

// DropLeases ends the leases of the customer whose lock is held, except those of an erasure.
func (t *Tx) DropLeases() {
	t.exec(`DELETE FROM leases WHERE customer = $1 AND token <> $2`, t.Customer, erasureToken)
}

func scanString(row row, s *string) error { return row.Scan(s) }
