package okaygate

import (
	"cmp"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/engine/callers"
)

func viewActions(stored []*action.Action, to viewer) []Action {
	list := make([]Action, len(stored))
	for i, a := range stored {
		list[i] = viewAction(a, to)
	}
	return list
}

// viewAction decides which parts of an action a customer sees. It copies the
// JSON, because the gate's second check may be reading the original.
func viewAction(a *action.Action, to viewer) Action {
	staff := to.staff
	v := Action{
		ID: a.ID, Conversation: a.Conversation, Customer: a.Customer.ID, Tool: a.Tool,
		Arguments: slices.Clone(a.Arguments), Summary: a.Summary, State: ActionState(a.State),
		Digest: a.Digest, Decisions: []Decision{}, Repeats: a.Repeats, CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt,
	}
	for _, d := range a.Decisions {
		decision := Decision{Verdict: Reject, Role: RoleCustomer, Edit: d.Edit, Digest: d.Digest, At: d.At}
		if d.Approve {
			decision.Verdict = Approve
		}
		if d.Reviewer != "" {
			decision.Role = RoleStaff
		} else if d.Caller != "" {
			decision.Role = RoleAgent
		}
		if staff || !d.Approve {
			decision.Reason = d.Reason
		}
		if staff {
			decision.By, decision.NewRequest, decision.Void = cmp.Or(d.Reviewer, d.Actor, d.Caller), d.NewRequest, d.Void
			decision.Channel = d.Channel
		}
		v.Decisions = append(v.Decisions, decision)
	}
	if !staff {
		to.addWords(&v, a)
		return v
	}

	v.Call, v.Actor, v.Subject = a.Call, a.Customer.Actor, a.ShownSubject()
	v.Channel = a.AskedThrough()
	v.Attachments = viewAttachments(a.Attachments)
	v.Caller, v.CallerReason = a.Caller.Label(), a.CallerReason
	v.Outcome = Outcome{Result: a.Outcome.Result, Accepted: a.Outcome.Accepted, Reason: a.Outcome.Reason.String(), ResolvedBy: a.Outcome.ResolvedBy, Note: a.Outcome.Note}
	v.Rule, v.EscalatedTo = Rule{Name: a.Rule, Then: Ruling(a.Need.Ruling()), Reason: a.Need.Why.String()}, a.EscalatedTo
	if v.Cause = a.ShownCause().String(); v.Rule.Then == Review {
		v.Rule.Role, v.Rule.Quorum, v.Rule.Confirm = a.Need.Role, a.Need.Quorum, a.Need.Confirm
	}
	for _, q := range a.Questions {
		v.Questions = append(v.Questions, Question{By: q.Reviewer, Text: q.Text, AskedAt: q.At, Answer: q.Answer, AnsweredAt: q.AnsweredAt, Unclear: q.Unclear})
	}
	for _, c := range a.Changes {
		v.Changes = append(v.Changes, Change(c))
	}
	return v
}

// viewActionAsCaller shows an agent what the customer sees, and the outcome that the model would be told.
func viewActionAsCaller(a *action.Action, by callers.Caller) Action {
	v := viewAction(a, viewer{staff: by.Reviewer != nil})
	if by.Reviewer == nil {
		v.Outcome = Outcome{Result: a.Outcome.Result, Reason: a.Outcome.Reason.String()}
		if by.Label() == a.Caller.Label() {
			v.Caller = by.Label()
		}
	}
	return v
}
