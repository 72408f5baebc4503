package sqlstore

import (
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

// RemoveReviewer reports whether there was one to remove.
func (t *Tx) RemoveReviewer(name string) bool {
	return !unstorable(name) && t.exec(`DELETE FROM reviewers WHERE name = $1`, fold(name)) == 1
}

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
