package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/okaygate/okaygate/internal/audit"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

// TokenPrefix starts a reviewer's token, which tells it from a customer's.
const TokenPrefix = "okr_"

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
	token := TokenPrefix + rand.Text()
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

// RemoveReviewer ends a reviewer's token and sessions.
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
		r, err = holder(tx.ReviewerWith(hash(token)))
		return err
	})
	return r, err
}

func holder(found []*identity.Reviewer, err error) (identity.Reviewer, error) {
	if err == nil && len(found) == 0 {
		err = fault.New(fault.ErrNotFound, "no reviewer has this token")
	}
	if err != nil {
		return identity.Reviewer{}, err
	}
	return *found[0], nil
}

// SessionLife is how long a sign-in lasts: a working day.
const SessionLife = 12 * time.Hour

// SignIn starts a session for the reviewer who has a token, and returns its own.
func (e *Engine) SignIn(ctx context.Context, token string) (session string, err error) {
	return e.signIn(ctx, func(tx *sqlstore.Tx) (identity.Reviewer, error) { return holder(tx.ReviewerWith(hash(token))) })
}

// SignInAs starts a session for a reviewer whom the caller vouches for.
func (e *Engine) SignInAs(ctx context.Context, r identity.Reviewer) (session string, err error) {
	return e.signIn(ctx, func(*sqlstore.Tx) (identity.Reviewer, error) { return r, r.Validate() })
}

func (e *Engine) signIn(ctx context.Context, who func(*sqlstore.Tx) (identity.Reviewer, error)) (string, error) {
	session := rand.Text()
	return session, e.update(ctx, "", func(u *unit) error {
		u.tx.LockStaff()
		r, err := who(u.tx)
		if err == nil {
			u.tx.AddSession(r, hash(session), SessionLife)
		}
		return err
	})
}

// SignedIn finds the reviewer who has a session.
func (e *Engine) SignedIn(ctx context.Context, session string) (r identity.Reviewer, err error) {
	err = e.view(ctx, func(tx *sqlstore.Tx) error {
		r, err = holder(tx.Session(hash(session)))
		return err
	})
	return r, err
}

// SignOut ends a session.
func (e *Engine) SignOut(ctx context.Context, session string) error {
	return e.update(ctx, "", func(u *unit) error { u.tx.EndSession(hash(session)); return nil })
}
