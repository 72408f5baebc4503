package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

// A Choice is a person's yes or no to the revision of an action that they saw.
type Choice struct {
	Action    string
	Digest    string
	Approve   bool
	Reason    string
	Arguments json.RawMessage // a reviewer's edit, or nil
}

// Decide records a choice, and returns the action as that left it.
func (e *Engine) Decide(ctx context.Context, who identity.Person, ch Choice) (*action.Action, error) {
	if ch.Digest == "" {
		return nil, fault.New(fault.ErrInvalid, "a decision must name the digest of the action as it was shown")
	}
	if err := e.validText("the reason", ch.Reason); err != nil {
		return nil, err
	}

	if customer, ok := who.(identity.Customer); ok {
		return e.confirm(ctx, customer, ch)
	}
	seen, err := e.Action(ctx, who, ch.Action)
	if err != nil {
		return nil, err
	}
	r := who.(identity.Reviewer)
	if ch.Arguments != nil {
		if !ch.Approve {
			return nil, fault.New(fault.ErrInvalid, "a rejection has no arguments")
		}
		if len(ch.Arguments) > maxArguments {
			return nil, fault.New(fault.ErrTooLarge, "the arguments have %d bytes; the limit is %d", len(ch.Arguments), maxArguments)
		}
		// The same arguments again are an approval, not an edit.
		if same, _ := canon.JSON(ch.Arguments); string(same) != string(seen.Arguments) {
			return e.edit(ctx, r, seen, ch)
		}
	}
	return e.updateAction(ctx, seen.Customer.ID, seen.ID, func(u *unit, a *action.Action) error {
		if ch.Approve {
			return a.Approve(r, ch.Digest, ch.Reason, u.tx.Now)
		}
		return a.Reject(r, ch.Digest, ch.Reason, u.tx.Now)
	})
}

// confirm records the customer's own choice.
func (e *Engine) confirm(ctx context.Context, customer identity.Customer, ch Choice) (*action.Action, error) {
	if err := customer.Validate(); err != nil {
		return nil, err
	}
	return e.updateAction(ctx, customer.ID, ch.Action, func(u *unit, a *action.Action) error {
		if ch.Arguments != nil {
			return fault.New(fault.ErrForbidden, "only a reviewer may edit an action")
		}
		c, err := u.touch(a.Conversation)
		if err != nil {
			return err
		}
		u.present(c, customer)
		if ch.Approve {
			return a.Confirm(customer, ch.Digest, u.tx.Now)
		}
		return a.Withdraw(customer, ch.Digest, ch.Reason, u.tx.Now)
	})
}

// edit takes a reviewer's arguments through the gate, as the customer's.
func (e *Engine) edit(ctx context.Context, r identity.Reviewer, seen *action.Action, ch Choice) (*action.Action, error) {
	if err := seen.Reviewable(r, ch.Digest); err != nil {
		return nil, err
	}
	tool := e.writer(seen.Tool)
	if tool == nil {
		return nil, fault.New(fault.ErrInvalid, "the tool %s is gone; reject the action", seen.Tool)
	}
	var customer *identity.Customer
	err := e.view(ctx, func(tx *sqlstore.Tx) (err error) {
		customer, err = tx.Identity(seen.Customer)
		return err
	})
	if err != nil {
		return nil, err
	}
	k := tool.Inspect(ctx, *customer, ch.Arguments)
	e.logCause(ctx, k, tool.Name, seen.ID)

	return e.updateAction(ctx, seen.Customer.ID, seen.ID, func(u *unit, a *action.Action) error {
		ledger, err := u.ledger(tool, a.Conversation)
		if err != nil {
			return err
		}
		return k.Edit(a, r, ch.Digest, ch.Reason, ledger)
	})
}

// Resolve records what a reviewer found out about an unknown outcome.
func (e *Engine) Resolve(ctx context.Context, r identity.Reviewer, id string, result action.State, note string) (*action.Action, error) {
	if result != action.Succeeded && result != action.Failed {
		return nil, fault.New(fault.ErrInvalid, "the outcome must be succeeded or failed, not %.40q", result)
	}
	if err := e.validText("the note", note); err != nil {
		return nil, err
	}
	seen, err := e.Action(ctx, r, id)
	if err != nil {
		return nil, err
	}
	return e.updateAction(ctx, seen.Customer.ID, seen.ID, func(u *unit, a *action.Action) error { return a.Resolve(r, result, note, u.tx.Now) })
}

// updateAction applies f to a customer's action as it is now, unless its time has run out.
func (e *Engine) updateAction(ctx context.Context, customer, id string, f func(*unit, *action.Action) error) (*action.Action, error) {
	var a *action.Action
	var expired bool
	err := e.update(ctx, customer, func(u *unit) (err error) {
		if a, err = u.tx.Action(id); err != nil {
			return err
		}
		if a.Customer.ID != customer {
			return sqlstore.NotFound("action", id)
		}
		if expired, err = u.expire(a); expired {
			return err
		}
		c, err := u.tx.Conversation(a.Conversation)
		if err != nil {
			return err
		}
		return u.change(a, func() error {
			a.Actors = slices.Clone(c.Actors) // more may have spoken since it was made
			return f(u, a)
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
