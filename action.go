package okaygate

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/store"
)

// An Action is the record of one write. Customers see fewer of its fields than reviewers do.
type Action struct {
	ID           string          `json:"id"`
	Conversation string          `json:"conversation"`
	Customer     string          `json:"customer"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"` // exactly what would run
	Summary      string          `json:"summary"`
	State        ActionState     `json:"state"`

	// Only the customer gets these fields. They name the tool and show its arguments in readable words.
	Title  string  `json:"title,omitzero"`
	Fields []Field `json:"fields,omitempty"`

	// Digest is a hash of this revision's customer, tool, arguments and watched fields. A decision
	// names a digest, and counts only for that revision.
	Digest    string     `json:"digest"`
	Decisions []Decision `json:"decisions"` // for all revisions, oldest first

	// Repeats is the ID of an identical action by the same customer that had already succeeded.
	// Show this to the person who decides.
	Repeats string `json:"repeats,omitzero"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"` // zero once the action can't expire

	// Only reviewers, and an agent that asked for the action, see these fields.
	Outcome Outcome `json:"outcome,omitzero"`

	// Caller is empty if the built-in model asked for the action. Otherwise it is "agent:NAME",
	// "reviewer:NAME", "customer_agent:NAME" or "customer_agent".
	Caller string `json:"caller,omitzero"`

	// Only reviewers see the fields below.
	CallerReason string          `json:"caller_reason,omitzero"` // in the caller's words, which nothing has checked
	Call         string          `json:"call,omitzero"`          // the ID to pass to [Agent.CallRecord]
	Actor        string          `json:"actor,omitzero"`
	Channel      string          `json:"channel,omitzero"` // through which the customer asked; see [Customer.Channel]
	Subject      json.RawMessage `json:"subject,omitempty"`
	Rule         Rule            `json:"rule,omitzero"`     // who must agree, and why
	Changes      []Change        `json:"changes,omitempty"` // since the previous revision

	Questions []Question `json:"questions,omitempty"` // oldest first

	Attachments []Attachment `json:"attachments,omitempty"` // the files that its rules saw

	EscalatedTo string `json:"escalated_to,omitzero"` // a role that may decide, in addition to the rule's role

	// Cause says why the action is held up, or why okaygate stopped trying it.
	Cause string `json:"cause,omitzero"`
}

// An ActionState is a stage in the life cycle of an [Action].
type ActionState string

// The states of an action. An action in one of the first six states is open: it has not ended.
const (
	AwaitingCustomer ActionState = "awaiting_customer"
	AwaitingReview   ActionState = "awaiting_review"
	Approved         ActionState = "approved"
	Running          ActionState = "running"
	Accepted         ActionState = "accepted" // the backend has the write, and has not finished it; see [ErrAccepted]
	Unknown          ActionState = "unknown"  // the write may have taken effect; see [Agent.Resolve]

	Succeeded ActionState = "succeeded"
	Failed    ActionState = "failed"
	Denied    ActionState = "denied"    // by the gate's second check
	Rejected  ActionState = "rejected"  // by a reviewer
	Withdrawn ActionState = "withdrawn" // by the customer, or by the agent that asked for it
	Expired   ActionState = "expired"
)

// A Verdict is a person's yes or no.
type Verdict string

// The verdicts. When the customer gives them, Approve confirms the action and Reject withdraws it.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
)

// A Choice is a person's answer to an action that they were shown.
type Choice struct {
	Verdict Verdict
	Digest  string // the [Action.Digest] that the person was shown

	// Reason is optional. The reason for a rejection is shown to the customer and the model.
	Reason string

	// Arguments lets a reviewer who approves replace all of the action's arguments. An edit that
	// raises a number or changes the subject is a new request, which other reviewers must approve.
	Arguments json.RawMessage
}

// A Decision is a recorded [Choice].
type Decision struct {
	Verdict Verdict   `json:"verdict"`
	Role    Role      `json:"role"`        // RoleCustomer, RoleStaff, or RoleAgent for an agent that withdrew its request
	By      string    `json:"by,omitzero"` // the reviewer, actor or agent; only reviewers see it
	Edit    bool      `json:"edit,omitzero"`
	Reason  string    `json:"reason,omitzero"`
	Digest  string    `json:"digest"`
	At      time.Time `json:"at"`

	// If either of these fields is true, the decision does not count as an approval. Only reviewers
	// see them.
	NewRequest bool `json:"new_request,omitzero"` // an edit that asked for more, or for another subject
	Void       bool `json:"void,omitzero"`        // its reviewer was removed before the write started

	// Channel is what carried a customer's decision, if they were not signed in. A confirmation
	// through "email" was made with a mailed code. Only reviewers see it.
	Channel string `json:"channel,omitzero"`
}

// A Change is one difference between two revisions of an action. Examples of Field are
// "arguments.cents", "subject.status", "subject" (the subject's key), "customer.claims.account" and
// "rule".
type Change struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
}

// An Outcome is how an action ended.
type Outcome struct {
	Result     string `json:"result,omitzero"`   // the tool's output, as the model got it
	Accepted   string `json:"accepted,omitzero"` // the output with which the backend accepted a write that has since ended
	Reason     string `json:"reason,omitzero"`   // why the action did not succeed
	ResolvedBy string `json:"resolved_by,omitzero"`
	Note       string `json:"note,omitzero"` // from [Agent.Resolve]
}

// Decide records a person's choice, and returns the updated action. An approved action then runs in
// the background.
//
// A customer can confirm an action that is [AwaitingCustomer], and can withdraw an action until it
// runs. A reviewer can approve, edit or reject an action that is [AwaitingReview]. Decide returns
// [ErrConflict] if the action is in the wrong state, the digest is out of date, or the reviewer has
// already approved, so a double click does no harm. It returns [ErrInvalid] for an edit that the
// gate would deny.
func (a *Agent) Decide(ctx context.Context, who Person, actionID string, c Choice) (Action, error) {
	if c.Verdict != Approve && c.Verdict != Reject {
		return Action{}, fault.New(ErrInvalid, "the verdict must be approve or reject, not %.40q", c.Verdict)
	}
	decided, err := a.engine.Actions.Decide(ctx, identify(who), actions.Choice{
		Action: actionID, Digest: c.Digest, Approve: c.Verdict == Approve, Reason: c.Reason, Arguments: c.Arguments,
	})
	if err != nil {
		return Action{}, err
	}
	return viewAction(decided, a.viewer(who)), nil
}

// Resolve ends an [Unknown] or [Accepted] action as [Succeeded] or [Failed]. Call it after a reviewer
// has checked the backend, where the write's idempotency key was the action's ID. Resolve can also
// end an action that is waiting for a decision after a restore. Only staff see the note.
func (a *Agent) Resolve(ctx context.Context, r Reviewer, actionID string, outcome ActionState, note string) (Action, error) {
	resolved, err := a.engine.Actions.Resolve(ctx, r.internal(), actionID, action.State(outcome), note)
	if err != nil {
		return Action{}, err
	}
	return viewAction(resolved, staffViewer), nil
}

// Settle records the outcome, [Succeeded] or [Failed], that your backend reports for a write that it
// had [Accepted]. Call it from your handler for the backend's events. It also ends such a write
// after its deadline has made it [Unknown]. Reporting the same outcome again changes nothing.
//
// Settle returns [ErrConflict] if the action has another outcome, or has not been accepted. An
// event can arrive before the write's own reply is stored, so let the backend send it again.
func (a *Agent) Settle(ctx context.Context, actionID string, outcome ActionState, note string) error {
	_, err := a.engine.Actions.Settle(ctx, actionID, action.State(outcome), note)
	return err
}

// Action returns the current state of an action.
func (a *Agent) Action(ctx context.Context, who Person, id string) (Action, error) {
	found, err := a.engine.Actions.Get(ctx, identify(who), id)
	if err != nil {
		return Action{}, err
	}
	return viewAction(found, a.viewer(who)), nil
}

// WaitAction is like [Agent.Action], but returns only once the action has ended. That can take
// days, so give ctx a deadline. The action goes on, whether or not anyone waits for it.
func (a *Agent) WaitAction(ctx context.Context, who Person, id string) (Action, error) {
	found, err := a.engine.Actions.Get(ctx, identify(who), id)
	if err == nil {
		found, err = a.engine.Reader.WaitForAction(ctx, found, hasEnded)
	}
	if err != nil {
		return Action{}, err
	}
	return viewAction(found, a.viewer(who)), nil
}

func hasEnded(a *action.Action) bool { return !a.State.Open() }

// Confirmations lists the oldest 100 actions that wait for a customer to confirm them, whoever asked for them.
func (a *Agent) Confirmations(ctx context.Context, c Customer) ([]Action, error) {
	found, err := a.engine.Actions.AwaitingCustomer(ctx, c.internal(), store.Filter{Limit: defaultLimit})
	return viewActions(found, a.viewer(c)), err
}

// An ActionFilter selects actions. An empty field matches every action.
type ActionFilter struct {
	State    ActionState
	Customer string
	Tool     string
	Stuck    bool // only the approved, running and accepted actions that are held up; see [Action.Cause]

	// Query has up to 200 characters. Each of its words must be in the action's summary, tool, arguments
	// or subject's ID, or in its customer's ID, name or email, in any letter case.
	Query string

	// The action was made at From or later, and before Until.
	From, Until time.Time

	After string // the last ID of the previous page
	Limit int    // 100 by default; 1,000 at most
}

// Actions lists a page of actions, oldest first. The reviewers' inbox shows the actions that are
// [AwaitingReview] or [Unknown]. Only the last page is shorter than the limit; see also [Agent.ActionPage].
func (a *Agent) Actions(ctx context.Context, r Reviewer, f ActionFilter) ([]Action, error) {
	filter, err := a.actionFilter(ctx, r, f)
	if err != nil {
		return nil, err
	}
	found, err := a.engine.Actions.List(ctx, r.internal(), filter)
	if err != nil {
		return nil, err
	}
	return viewActions(found, staffViewer), nil
}

func (a *Agent) actionFilter(ctx context.Context, r Reviewer, f ActionFilter) (store.Filter, error) {
	if f.State != "" && !action.State(f.State).Valid() {
		return store.Filter{}, fault.New(ErrInvalid, "%.40q is not a state of an action", f.State)
	}
	filter, err := pageFilter(f.After, f.Limit)
	filter.State, filter.Customer, filter.Tool, filter.Stuck = string(f.State), f.Customer, f.Tool, f.Stuck
	filter.Words, filter.From, filter.Until = strings.TrimSpace(f.Query), f.From, f.Until
	if err != nil {
		return filter, err
	}
	return filter, a.engine.Staff.PrepareSearch(ctx, r.internal(), filter)
}
