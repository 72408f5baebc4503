package channels

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

// A code is made only as its mail is sent, and only its hash is stored. So nothing that
// staff or a bridge can read has it.

const (
	day          = 24 * time.Hour
	triesPerCode = 5
)

// A purpose is what a code is for. Each has its own limits for an address, so that
// a stranger who asks for proofs can't keep a customer from confirming.
type purpose struct {
	name                        string
	life                        time.Duration // a day at most
	codesPerDay, failuresPerDay int
}

var (
	confirming = purpose{name: "confirm", life: day, codesPerDay: 20, failuresPerDay: 20}
	proving    = purpose{name: "prove", life: 15 * time.Minute, codesPerDay: 5, failuresPerDay: 10}
)

// ErrWrongCode is the only reason that is given for a code's refusal, so that a guess reveals nothing.
var ErrWrongCode = fault.New(fault.ErrInvalid, "the code is wrong, has expired, or has been tried too often")

// add stores a new code for an address, unless that has had too many. It has no hash until [purpose.issue].
func (p purpose) add(tx *txn.Tx, code *record.Code, address string) error {
	code.Recipient, code.IssuedAt, code.ExpiresAt = hash(p.name, address), tx.Now, tx.Now.Add(p.life)
	recent, err := tx.CodesFor(code.Recipient, tx.Now.Add(-day))
	if len(recent) >= p.codesPerDay {
		return &fault.RateLimit{Of: "codes for this address today", RetryAfter: recent[0].IssuedAt.Add(day).Sub(tx.Now)}
	}
	tx.SaveCode(code)
	return err
}

// issue returns the text to mail for a stored code.
func (p purpose) issue(tx *txn.Tx, code *record.Code) string {
	const kept = 3
	text := shortcode.New()
	code.Hashes = append(code.Hashes[max(0, len(code.Hashes)+1-kept):], hash(p.name, code.ID, text))
	tx.SaveCode(code)
	return text
}

// match returns the code that was typed, among some that are for one address, oldest first. If there
// is none, it counts a wrong try and returns nil, and the transaction must still commit.
func (p purpose) match(tx *txn.Tx, codes []*record.Code, text string) (*record.Code, error) {
	codes = slices.DeleteFunc(codes, func(c *record.Code) bool { return c.Tries >= triesPerCode || !c.ExpiresAt.After(tx.Now) })
	if len(codes) == 0 {
		return nil, nil
	}
	newest := codes[len(codes)-1]
	if locked, err := p.lockedOut(tx, newest.Recipient); locked || err != nil {
		return nil, err
	}
	for _, c := range codes {
		if slices.Contains(c.Hashes, hash(p.name, c.ID, text)) {
			return c, nil
		}
	}
	newest.Failures = append(newest.Failures, tx.Now)
	for _, c := range codes {
		c.Tries++
		tx.SaveCode(c)
	}
	return nil, nil
}

// lockedOut reports whether too many wrong codes have been typed for a recipient in the last day.
func (p purpose) lockedOut(tx *txn.Tx, recipient string) (bool, error) {
	since, failures := tx.Now.Add(-day), 0
	codes, err := tx.CodesFor(recipient, since.Add(-p.life))
	for _, c := range codes {
		for _, at := range c.Failures {
			if at.After(since) {
				failures++
			}
		}
	}
	return failures >= p.failuresPerDay, err
}

// ConfirmationCode returns a code to send with a mail, for one of its unconfirmed actions. The
// code lasts for a day. The error is a [fault.RateLimit] if the address has had too many.
func (s *Service) ConfirmationCode(ctx context.Context, out *Outgoing, a *action.Action) (text string, err error) {
	c := out.Conversation
	err = s.DB.Update(ctx, c.Customer.ID, func(tx *txn.Tx) error {
		if _, err := tx.Action(a.ID); err != nil { // it may have been erased
			return err
		}
		code := &record.Code{ID: hash(out.ID, a.Digest), Conversation: c.ID, Action: a.ID, Digest: a.Digest}
		earlier, err := tx.CodesIn(c.ID, out.At.Add(-time.Minute))
		if i := slices.IndexFunc(earlier, func(e *record.Code) bool { return e.ID == code.ID }); i >= 0 {
			code = earlier[i] // from an earlier try to send the same mail
			code.IssuedAt, code.ExpiresAt = tx.Now, tx.Now.Add(confirming.life)
		} else if err == nil {
			err = confirming.add(tx, code, c.Route.Address)
		}
		if err == nil {
			text = confirming.issue(tx, code)
		}
		return err
	})
	return text, err
}

// ActionForCode returns an action to whoever has typed a code that was mailed for its present revision.
// The action may no longer be waiting. It changes nothing, except that it counts a wrong try.
func (s *Service) ActionForCode(ctx context.Context, actionID, typed string) (*action.Action, error) {
	text, ok := shortcode.Parse(typed)
	if !ok { // a slip of the finger is not a guess
		return nil, ErrWrongCode
	}
	var code *record.Code
	a, err := txn.Read(ctx, s.DB, func(tx *store.Tx) (*action.Action, error) { return tx.Action(actionID) })
	if err == nil {
		err = s.DB.Update(ctx, a.Customer.ID, func(tx *txn.Tx) (err error) {
			if a, err = tx.Action(actionID); err != nil {
				return err
			}
			codes, err := tx.CodesIn(a.Conversation, tx.Now.Add(-confirming.life))
			if err != nil {
				return err
			}
			code, err = confirming.match(tx, slices.DeleteFunc(codes, func(c *record.Code) bool { return c.Action != a.ID || c.Digest != a.Digest }), text)
			return err
		})
	}
	switch {
	case errors.Is(err, fault.ErrNotFound), err == nil && code == nil:
		return nil, ErrWrongCode
	case err != nil:
		return nil, err
	}
	return a, nil
}

// DecideByCode confirms or withdraws an action for whoever has typed its code.
func (s *Service) DecideByCode(ctx context.Context, actionID, typed string, confirm bool) (*action.Action, error) {
	a, err := s.ActionForCode(ctx, actionID, typed)
	if err != nil {
		return nil, err
	}
	customer := identity.Customer{ID: a.Customer.ID, Channel: identity.Email}
	return s.Actions.Decide(ctx, customer, actions.Choice{Action: a.ID, Digest: a.Digest, Approve: confirm})
}
