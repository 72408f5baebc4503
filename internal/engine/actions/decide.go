package actions

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// A Choice is a person's yes or no to the revision of an action that they saw.
type Choice struct {
	Action    string
	Digest    string
	Approve   bool
	Reason    string
	Arguments json.RawMessage // a reviewer's edit, or nil

	// Answers, if it is set, is how many of the customer's answers the reviewer was shown. If there are more, an approval is refused.
	Answers *int
}

// ErrNewAnswer refuses an approval from a reviewer who has not been shown what the customer answered.
var ErrNewAnswer = fault.New(fault.ErrConflict, "the customer has answered a question about this action. Read the answer in the inbox before you approve")

func (ch Choice) missesAnAnswer(a *action.Action) bool {
	return ch.Approve && ch.Answers != nil && *ch.Answers < a.CountAnswers() && a.State == action.AwaitingReview
}

// Decide records a choice, and returns the action as it is afterwards.
func (s *Service) Decide(ctx context.Context, who identity.Person, ch Choice) (_ *action.Action, err error) {
	if ch.Digest == "" {
		return nil, fault.New(fault.ErrInvalid, "a decision must name the digest of the action as it was shown")
	}
	if ch.Reason, err = record.AcceptText("the reason", ch.Reason, s.cfg.MessageChars); err != nil {
		return nil, err
	}

	if customer, ok := who.(identity.Customer); ok {
		return s.confirm(ctx, customer, ch)
	}
	seen, err := s.Get(ctx, who, ch.Action)
	if err != nil {
		return nil, err
	}
	r := who.(identity.Reviewer)
	if ch.Arguments != nil {
		if !ch.Approve {
			return nil, fault.New(fault.ErrInvalid, "a rejection has no arguments")
		}
		if err := CheckSize(ch.Arguments); err != nil {
			return nil, err
		}
		// The same arguments again are an approval, not an edit.
		if same, _ := canon.JSON(ch.Arguments); string(same) != string(seen.Arguments) {
			return s.edit(ctx, r, seen, ch)
		}
	}
	return s.updateAsReviewer(ctx, r, seen, func(tx *txn.Tx, a *action.Action) error {
		if ch.missesAnAnswer(a) {
			return ErrNewAnswer
		}
		if ch.Approve {
			return a.Approve(r, ch.Digest, ch.Reason, tx.Now)
		}
		return a.Reject(r, ch.Digest, ch.Reason, tx.Now)
	})
}

// confirm records the customer's own choice.
func (s *Service) confirm(ctx context.Context, customer identity.Customer, ch Choice) (*action.Action, error) {
	if err := customer.Validate(); err != nil {
		return nil, err
	}
	return s.updateAction(ctx, customer.ID, ch.Action, func(tx *txn.Tx, a *action.Action) error {
		if ch.Arguments != nil {
			return fault.New(fault.ErrForbidden, "only a reviewer may edit an action")
		}
		c, err := tx.ConversationForUpdate(a.Conversation)
		if err != nil {
			return err
		}
		if !txn.Reaches(customer, c) {
			return store.NotFound("action", a.ID)
		}
		if err := tx.SetCustomer(c, customer); err != nil {
			return err
		}
		if customer.Actor != "" {
			if a.Staff, err = tx.Directory(); err != nil {
				return err
			}
		}
		if ch.Approve {
			return a.Confirm(customer, ch.Digest, tx.Now)
		}
		return a.Withdraw(customer, ch.Digest, ch.Reason, tx.Now)
	})
}

// WithdrawAsCaller withdraws a customer's action on behalf of the agent that asked for it.
func (s *Service) WithdrawAsCaller(ctx context.Context, by *identity.Caller, customer, id, reason string) (*action.Action, error) {
	reason, err := record.AcceptText("the reason", reason, s.cfg.MessageChars)
	if err != nil {
		return nil, err
	}
	return s.updateAction(ctx, customer, id, func(tx *txn.Tx, a *action.Action) error { return a.WithdrawAsCaller(by, reason, tx.Now) })
}

// Resolve records what a reviewer found out about an unknown or accepted write.
func (s *Service) Resolve(ctx context.Context, r identity.Reviewer, id string, result action.State, note string) (*action.Action, error) {
	note, err := s.acceptResolution(result, note)
	if err != nil {
		return nil, err
	}
	seen, err := s.Get(ctx, r, id)
	if err != nil {
		return nil, err
	}
	return s.updateAsReviewer(ctx, r, seen, func(tx *txn.Tx, a *action.Action) error { return a.Resolve(r, result, note, tx.Now) })
}

// acceptResolution checks an outcome and its note, and returns the note as it is stored.
func (s *Service) acceptResolution(result action.State, note string) (string, error) {
	if result != action.Succeeded && result != action.Failed {
		return "", fault.New(fault.ErrInvalid, "the outcome must be succeeded or failed, not %.40q", result)
	}
	return record.AcceptText("the note", note, s.cfg.MessageChars)
}

// updateAsReviewer is updateAction for a reviewer. It refuses a reviewer who has been removed, even
// if that was after their request began.
func (s *Service) updateAsReviewer(ctx context.Context, r identity.Reviewer, seen *action.Action, f func(*txn.Tx, *action.Action) error) (*action.Action, error) {
	return s.updateAction(ctx, seen.Customer.ID, seen.ID, func(tx *txn.Tx, a *action.Action) error {
		if err := CheckNotRemoved(tx, r); err != nil {
			return err
		}
		return f(tx, a)
	})
}

// CheckNotRemoved returns an error if a reviewer has been removed.
func CheckNotRemoved(tx *txn.Tx, r identity.Reviewer) error {
	removals, err := tx.Removals()
	if slices.ContainsFunc(removals, func(m identity.Removal) bool { return m.Bars(r) }) {
		return fault.New(fault.ErrForbidden, "%s has been removed as a reviewer, and must be added again to do anything", r.Name)
	}
	return err
}

// updateAction applies f to a customer's action as it is now, unless its time has run out.
func (s *Service) updateAction(ctx context.Context, customer, id string, f func(*txn.Tx, *action.Action) error) (*action.Action, error) {
	var a *action.Action
	var expired bool
	err := s.db.UpdateReading(ctx, customer, store.Reads{OpenActions: true}, func(tx *txn.Tx) (err error) {
		if a, err = tx.Action(id); err != nil {
			return err
		}
		if a.Customer.ID != customer {
			return store.NotFound("action", id)
		}
		if expired, err = s.expireIfOverdue(tx, a); expired {
			return err
		}
		c, err := tx.Conversation(a.Conversation)
		if err == nil && len(c.Actors) > 0 {
			a.Staff, err = tx.Directory()
		}
		if err == nil {
			err = s.VoidRemoved(tx, a)
		}
		if err != nil {
			return err
		}
		return s.change(tx, a, func() error {
			a.Actors = slices.Clone(c.Actors) // more actors may have spoken since the action was made
			return f(tx, a)
		})
	})
	if err == nil && expired {
		err = fault.New(fault.ErrConflict, "the action has expired")
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// VoidRemoved takes back the approvals that removed reviewers gave an action.
func (s *Service) VoidRemoved(tx *txn.Tx, a *action.Action) error {
	if len(a.Approvals()) == 0 {
		return nil
	}
	removals, err := tx.Removals()
	if err != nil || len(removals) == 0 {
		return err
	}
	return s.change(tx, a, func() error { return a.VoidRemoved(removals, tx.Now) })
}
