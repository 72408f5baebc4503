package gate

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/identity"
)

// This file lets a gate judge a call from the past. Nothing in it runs a tool.

// A Recorded call is what the store kept of one.
type Recorded struct {
	Customer  identity.Customer
	Arguments json.RawMessage
	At        time.Time
	SubjectID string
	Subject   json.RawMessage // nil if none was kept
}

// ErrNotRecorded in the cause of a [Stop] says that the gate needs a subject
// that was not kept.
var ErrNotRecorded = errors.New("the subject was not recorded")

// Replay is [Tool.Inspect] as of a recorded call, with its subject in place of a fetch.
func (t *Tool) Replay(ctx context.Context, past Recorded) *Check {
	tool, write := *t, *t.Write
	if tool.Write = &write; write.Subject != nil {
		write.Subject = func(ctx context.Context, r Request) (string, any, error) {
			if write.Recall == nil || past.Subject == nil {
				return "", nil, ErrNotRecorded
			}
			subject, err := write.Recall(ctx, r, past.SubjectID, past.Subject)
			return past.SubjectID, subject, err
		}
	}
	return tool.inspect(ctx, past.Customer, past.Arguments, past.At)
}

// Amounts returns what a write that has not stopped adds to each of its totals.
func (k *Check) Amounts(l Ledger) (map[string]json.Number, error) {
	amounts, _, err := k.totals(l, func(*action.Action) bool { return false })
	return amounts, err
}

// RulesFailed reports whether terms ask for review because the rules could not be evaluated.
func RulesFailed(terms action.Terms) bool { return slices.Contains(terms.Doubts, rulesFailed) }
