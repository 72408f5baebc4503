package okaygate

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate/internal/core/record"
)

// A Result is the outcome of a turn. Every field except Summary comes from the record. It is safe
// to show to the customer. Its JSON Schema is docs/result.schema.json.
type Result struct {
	Status Status `json:"status"`

	// Summary is the text of the turn's last reply, truncated to 8,000 characters.
	Summary string `json:"summary"`

	// Evidence has an item for each call that succeeded, up to 100.
	Evidence []Evidence `json:"evidence"`

	// Warnings has up to 20 lines, each starting with a code and a colon. They say why the turn
	// ended early, if it did, and then list each call that did not succeed.
	Warnings []string `json:"warnings"`
}

// Evidence refers to a call that succeeded.
type Evidence struct {
	Locator string `json:"locator"` // the ID to pass to [Agent.CallRecord]
	Note    string `json:"note"`
}

// A Status summarizes a turn. It is the first of these that applies:
//
//  1. [StatusFailed]: the turn ended early, and none of its writes has succeeded or is under way.
//  2. [StatusNeedsReview]: an action of the conversation is open, or an action
//     that the turn requested again is open, or a person has the conversation.
//  3. [StatusFailed]: a write failed or was left invalid, and none succeeded.
//  4. [StatusRefused]: no write succeeded, and the model refused or a call was
//     denied, rejected, withdrawn or expired.
//  5. [StatusCompleted].
type Status string

// The statuses.
const (
	StatusCompleted   Status = "completed"
	StatusNeedsReview Status = "needs_review"
	StatusRefused     Status = "refused"
	StatusFailed      Status = "failed"
)

func viewResult(r *record.Result, to viewer) *Result {
	v := &Result{Status: Status(r.Status), Summary: r.Summary, Evidence: []Evidence{}, Warnings: []string{}}
	for _, e := range r.Evidence {
		v.Evidence = append(v.Evidence, Evidence{Locator: e.Locator, Note: e.In(to.words)})
	}
	for _, w := range r.Warnings {
		v.Warnings = append(v.Warnings, w.In(to.words))
	}
	return v
}

// A CallRecord is one call of a tool, with its outcome.
type CallRecord struct {
	ID           string          `json:"id"`
	Conversation string          `json:"conversation"`
	Customer     string          `json:"customer"`
	Actor        string          `json:"actor,omitzero"`
	Caller       string          `json:"caller,omitzero"` // see [Action.Caller]
	CallerReason string          `json:"caller_reason,omitzero"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"` // as they were sent; edits are in the action
	Authorized   bool            `json:"authorized"`
	RequestID    string          `json:"request_id"` // identifies the model's reply
	CreatedAt    time.Time       `json:"created_at"`

	// Status is the state of the call's action, if the call created one. Otherwise it is
	// "succeeded", "failed", "denied", "invalid", "duplicate" (of an open action), "dropped"
	// (because of a takeover, or because the turn ended early) or "previewed" (in the inbox).
	Status string `json:"status"`

	// Result is the tool's output, or the reason that there is no output.
	Result string `json:"result"`
	Action string `json:"action,omitzero"`

	// Cause says which rule or total could not be evaluated, and why.
	Cause string `json:"cause,omitzero"`
}

// CallRecord returns the call that a locator or a warning names.
func (a *Agent) CallRecord(ctx context.Context, r Reviewer, id string) (CallRecord, error) {
	call, act, err := a.engine.Actions.GetCall(ctx, r.internal(), id)
	if err != nil {
		return CallRecord{}, err
	}
	v := CallRecord{
		ID: call.ID, Conversation: call.Conversation, Customer: call.Customer.ID, Actor: call.Customer.Actor,
		Tool: call.Tool, Arguments: call.Arguments, Authorized: call.Authorized, RequestID: call.RequestID,
		CreatedAt: call.At, Status: string(call.Status), Result: call.Answer.String(), Action: call.Action, Cause: call.Cause.String(),
		Caller: call.Caller.Label(), CallerReason: call.CallerReason,
	}
	if act != nil {
		v.Status, v.Result = string(act.State), cmp.Or(act.Outcome.Result, act.Outcome.Reason.String())
	}
	return v, nil
}
