package sqlstore

import (
	"time"

	"golang.org/x/text/cases"

	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/record"
)

func fold(name string) string { return cases.Fold().String(name) }

// AddReviewer stores a reviewer, and reports false if the name is taken.
func (t *Tx) AddReviewer(r identity.Reviewer, tokenHash string) bool {
	return t.exec(`INSERT INTO reviewers (name, token_hash, data) VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING`,
		fold(r.Name), tokenHash, t.encode(r)) == 1
}

// RemoveReviewer removes a reviewer's token and sessions, and reports whether they had any.
func (t *Tx) RemoveReviewer(name string) bool {
	if unstorable(name) {
		return false
	}
	t.lock("staff")
	return t.exec(`DELETE FROM reviewers WHERE name = $1`, fold(name))+t.exec(`DELETE FROM sessions WHERE name = $1`, fold(name)) > 0
}

// LockStaff keeps reviewers from being removed until the transaction ends.
func (t *Tx) LockStaff() { t.lock("staff") }

// AddSession signs a reviewer in for a time, and forgets sessions that have ended.
func (t *Tx) AddSession(r identity.Reviewer, tokenHash string, life time.Duration) {
	t.exec(`DELETE FROM sessions WHERE expires_at <= $1`, millis(t.Now))
	t.exec(`INSERT INTO sessions (token_hash, name, expires_at, data) VALUES ($1, $2, $3, $4)`, tokenHash, fold(r.Name), millis(t.Now.Add(life)), t.encode(r))
}

// Session reads the reviewer whose session has a token, if it has not ended.
func (t *Tx) Session(tokenHash string) ([]*identity.Reviewer, error) {
	return records[identity.Reviewer](t, `SELECT data FROM sessions WHERE token_hash = $1 AND expires_at > $2`, tokenHash, millis(t.Now))
}

// EndSession signs one session out.
func (t *Tx) EndSession(tokenHash string) {
	t.exec(`DELETE FROM sessions WHERE token_hash = $1`, tokenHash)
}

// EndSessions signs everyone out.
func (t *Tx) EndSessions() { t.exec(`DELETE FROM sessions`) }

// Reviewers lists them by name.
func (t *Tx) Reviewers() ([]*identity.Reviewer, error) {
	return records[identity.Reviewer](t, `SELECT data FROM reviewers ORDER BY name`)
}

// ReviewerWith reads the reviewer who has a token, if anyone does.
func (t *Tx) ReviewerWith(tokenHash string) ([]*identity.Reviewer, error) {
	return records[identity.Reviewer](t, `SELECT data FROM reviewers WHERE token_hash = $1`, tokenHash)
}

// Pause reads the switch that pauses writes.
func (t *Tx) Pause() (record.Pause, error) {
	found, err := records[record.Pause](t, `SELECT data FROM pauses ORDER BY seq DESC LIMIT 1`)
	if len(found) == 0 {
		return record.Pause{}, err
	}
	return *found[0], nil
}

// SavePause throws the switch.
func (t *Tx) SavePause(p record.Pause) {
	t.lock("pause")
	t.exec(`INSERT INTO pauses (seq, data) SELECT COALESCE(MAX(seq), 0) + 1, $1 FROM pauses`, t.encode(p))
}
