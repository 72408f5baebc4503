package action

import (
	"fmt"

	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/term"
)

// stateCodes has the messages that describe each state, to the customer and to the tool's caller.
var stateCodes = map[State]struct{ notice, status messages.Code }{
	AwaitingCustomer: {messages.ActionAwaitingCustomer, messages.StatusAwaitingCustomer},
	AwaitingReview:   {messages.ActionAwaitingReview, messages.StatusAwaitingReview},
	Approved:         {messages.ActionApproved, messages.StatusApproved},
	Running:          {messages.ActionRunning, messages.StatusRunning},
	Accepted:         {messages.ActionAccepted, messages.StatusAccepted},
	Unknown:          {messages.ActionUnknown, messages.StatusUnknown},
	Succeeded:        {messages.ActionSucceeded, messages.StatusSucceeded},
	Failed:           {messages.ActionFailed, messages.StatusFailed},
	Denied:           {messages.ActionDenied, messages.StatusDenied},
	Rejected:         {messages.ActionRejected, messages.StatusRejected},
	Withdrawn:        {messages.ActionWithdrawn, messages.StatusWithdrawn},
	Expired:          {messages.ActionExpired, messages.StatusExpired},
}

// Status tells the tool's caller, such as the model, what the action's state means.
func (a *Action) Status() messages.Text {
	switch {
	case a.Restored && a.State.Pending():
		return messages.New(messages.StatusRestored)
	case a.closedAfterRestore():
		return messages.New(messages.StatusClosedAfterRestore)
	}
	return messages.New(stateCodes[a.State].status)
}

// closedAfterRestore reports whether the action ended before anyone found out if it had run since the backup.
func (a *Action) closedAfterRestore() bool {
	return a.Restored && (a.State == Expired || a.State == Withdrawn)
}

// Describe returns the summary in a form that can be shown in any reader's language.
func (t Terms) Describe() messages.Text {
	if len(t.Wording) > 0 {
		return t.Wording
	}
	return messages.Literal(t.Summary)
}

// Notice tells the customer the action's state. It includes none of the tool's output.
func (a *Action) Notice() messages.Text {
	if a.closedAfterRestore() {
		return messages.New(messages.ActionClosedAfterRestore, "summary", a.Describe())
	}
	var repeat, note messages.Text
	waiting := a.State == AwaitingCustomer || a.State == AwaitingReview
	if waiting && a.Repeats != "" {
		repeat = messages.New(messages.NoteRepeat)
	}
	switch {
	case a.State != Failed && len(a.Outcome.Reason) > 0:
		note = a.Outcome.Reason.ForCustomer()
	case a.Restored && waiting:
		note = messages.New(messages.NoteRestored)
	case a.Edited() && (waiting || a.State == Succeeded):
		note = messages.New(messages.NoteEdited)
	case waiting && a.Revision > 1:
		note = messages.New(messages.NoteChanged)
	}
	return messages.New(stateCodes[a.State].notice, "summary", a.Describe(), "notes", messages.Join(repeat, note))
}

// RuleLabel says whose consent the action needs and which rule matched. The audit
// record and the statistics both store it, so its form is fixed.
func (a *Action) RuleLabel() string {
	label := a.Need.Ruling()
	if n := a.Need; n.Quorum > 0 {
		label = fmt.Sprintf("review by %d", n.Quorum)
		if n.Role != "" {
			label += " of " + n.Role
		}
		if n.Confirm {
			label = "confirm, then " + label
		}
	}
	if a.Rule != "" {
		label += ": " + a.Rule
	}
	return term.Plain(label)
}
