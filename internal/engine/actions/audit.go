package actions

import (
	"cmp"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/term"
)

// auditCall records a call, once its gate has checked it.
func auditCall(tx *txn.Tx, call *record.Call, status record.Status, knownTool bool) {
	e := audit.Entry{
		Event: audit.Call, Who: cmp.Or(call.Caller.Label(), audit.ByModel), Customer: call.Customer.ID, Conversation: call.Conversation,
		Tool: call.Tool, ID: call.ID, Status: string(status), Rule: term.Plain(call.Rule),
	}
	d := audit.Detail{Action: call.Action, RequestID: call.RequestID, Arguments: call.Arguments, Cause: call.Cause.String(), CallerReason: call.CallerReason}
	d.Attachments, d.Channel = call.Attachments, call.Customer.Channel
	if !knownTool {
		e.Tool, d.Tool = "", call.Tool // the caller's own text
	}
	if status != record.Succeeded {
		d.Reason = call.Answer.String()
	}
	if call.Preview != nil {
		d.Summary = call.Preview.Summary
	}
	if status == record.Denied {
		e.Event = audit.Denial
	}
	tx.Audit(e.With(d))
}

// auditAction records an action's new decisions, and then its move if it made one.
func auditAction(tx *txn.Tx, was, a *action.Action, moved bool) {
	base := audit.About(a)
	for _, d := range a.Decisions[len(was.Decisions):] {
		e, detail := base, audit.Detail{Reason: d.Reason, Roles: d.Roles, Channel: d.Channel}
		e.Event, e.Who, e.Status, e.Digest = audit.Decision, cmp.Or(d.Caller, audit.ByCustomer(d.Actor)), "reject", d.Digest
		if d.Reviewer != "" {
			e.Who = audit.ByReviewer(d.Reviewer)
		}
		if d.Approve {
			e.Status = "approve"
		}
		if d.NewRequest {
			e.Status = "request"
		}
		if d.Edit {
			e.Event, detail.Changes = audit.Edit, a.Changes
		}
		tx.Audit(e.With(detail))
	}
	if !moved {
		return
	}

	e, o := base, a.Outcome
	e.Event, e.Who, e.Status = audit.Action, audit.BySystem, string(a.State)
	detail := audit.Detail{Reason: cmp.Or(o.Note, o.Reason.String()), Result: o.Result, Cause: a.Cause.String()}
	if a.Digest != was.Digest {
		detail = audit.Detail{Arguments: a.Arguments, Summary: a.Summary, Reason: a.Need.Why.String(), Changes: a.Changes}
	}
	if a.State == action.Denied {
		e.Event = audit.Denial
	} else if !a.State.Open() || a.State == action.Unknown {
		e.Event = audit.Outcome
	}
	if o.ByBackend {
		e.Who = audit.ByBackend
	} else if o.ResolvedBy != "" {
		e.Who = audit.ByReviewer(o.ResolvedBy)
	}
	tx.Audit(e.With(detail))
}

// auditVoided records that approvals no longer count.
func auditVoided(tx *txn.Tx, a *action.Action, voided []action.Decision) {
	for _, d := range voided {
		e := audit.About(a)
		e.Event, e.Who, e.Status = audit.Action, audit.BySystem, "approval_removed"
		tx.Audit(e.With(audit.Detail{Reason: messages.New(messages.ReviewerRemoved, "reviewer", d.Reviewer).String()}))
	}
}

// auditEscalation records that another role may now decide an action.
func auditEscalation(tx *txn.Tx, a *action.Action) {
	e := audit.About(a)
	e.Event, e.Who, e.Status = audit.Action, audit.BySystem, "escalated"
	tx.Audit(e.With(audit.Detail{Roles: []string{a.EscalatedTo}}))
}

// auditContradiction records that a backend has reported another outcome than an action ended with.
func auditContradiction(tx *txn.Tx, a *action.Action, reported action.State, note string) {
	e := audit.About(a)
	e.Event, e.Who, e.Status = audit.Action, audit.ByBackend, "contradicted"
	tx.Audit(e.With(audit.Detail{Result: string(reported), Reason: note}))
}
