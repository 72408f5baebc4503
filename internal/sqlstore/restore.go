package sqlstore

import "database/sql"

// MarkCopy is the statement that makes a database count as restored when it is next opened.
const MarkCopy = `UPDATE store SET birthmark = 'a backup'`

// MarkRestored runs [MarkCopy].
func (t *Tx) MarkRestored() { t.exec(MarkCopy) }

// Restored reports whether this is another copy than the one that was last claimed.
func (t *Tx) Restored() (bool, error) {
	was, err := theStore(t, `birthmark`, scanString)
	if err != nil || was == "" {
		return false, err
	}
	is, err := t.db.Birthmark(t.ctx, t.sql)
	return is != was, err
}

// Claim records that this copy is the one in use.
func (t *Tx) Claim() error {
	mark, err := t.db.Birthmark(t.ctx, t.sql)
	if err == nil {
		t.exec(`UPDATE store SET birthmark = $1 WHERE birthmark <> $1`, mark)
	}
	return err
}

// BusyCustomers lists those who have an open action, or work under way.
func (t *Tx) BusyCustomers() ([]string, error) {
	return scan(t, scanString, `SELECT customer FROM actions WHERE ended_at IS NULL UNION SELECT customer FROM leases`)
}

// DropLeases ends the leases of the customer whose lock is held.
func (t *Tx) DropLeases() { t.exec(`DELETE FROM leases WHERE customer = $1`, t.Customer) }

func scanString(rows *sql.Rows, s *string) error { return rows.Scan(s) }
