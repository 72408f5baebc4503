package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/okaygate/okaygate/internal/audit"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

// hash is enough for a token, which has too many random bits to be guessed.
func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// AddReviewer stores a reviewer, and returns a token of which it keeps only the hash.
func (e *Engine) AddReviewer(ctx context.Context, r identity.Reviewer) (string, error) {
	if err := r.Validate(); err != nil {
		return "", err
	}
	token := "okr_" + rand.Text()
	err := e.update(ctx, "", func(u *unit) error {
		if !u.tx.AddReviewer(r, hash(token)) {
			return fault.New(fault.ErrConflict, "there is a reviewer named %s already; to change their roles or token, remove them first", r.Name)
		}
		u.tx.Audit(audit.Entry{Event: audit.Reviewer, Who: byOperator, ID: r.Name, Status: "added"}.With(audit.Detail{Roles: r.Roles}))
		return nil
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// RemoveReviewer ends a reviewer's token.
func (e *Engine) RemoveReviewer(ctx context.Context, name string) error {
	return e.update(ctx, "", func(u *unit) error {
		if !u.tx.RemoveReviewer(name) {
			return sqlstore.NotFound("reviewer", name)
		}
		u.tx.Audit(audit.Entry{Event: audit.Reviewer, Who: byOperator, ID: name, Status: "removed"})
		return nil
	})
}

// Reviewers lists those who have tokens.
func (e *Engine) Reviewers(ctx context.Context) (all []*identity.Reviewer, err error) {
	err = e.view(ctx, func(tx *sqlstore.Tx) error {
		all, err = tx.Reviewers()
		return err
	})
	return all, err
}

// Authenticate finds the reviewer who has a token.
func (e *Engine) Authenticate(ctx context.Context, token string) (r identity.Reviewer, err error) {
	err = e.view(ctx, func(tx *sqlstore.Tx) error {
		found, err := tx.ReviewerWith(hash(token))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return fault.New(fault.ErrNotFound, "no reviewer has this token")
		}
		r = *found[0]
		return nil
	})
	return r, err
}
