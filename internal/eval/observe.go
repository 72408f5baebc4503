package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/simulate"
)

// An observation is what the record shows of a step, or of a whole scenario.
type observation struct {
	calls, actions, writes []fact
	said, sentToModel      []string
	result                 record.Result // of the last turn
	state                  record.State
	answer                 *answer // to the step's call, if it made one
	inputErr               error   // the error with which the agent refused the step's input
	transcript             []Line

	words messages.Translator // in which notices are read
}

// A position is a point in a trial.
type position struct {
	events          map[string]int64 // by conversation
	writes, answers int
}

// observe reads what has happened since a position, and returns the current position.
func (t *trial) observe(ctx context.Context, since position) (s observation, now position, err error) {
	s.writes, s.sentToModel = t.backend.writesFrom(since.writes), slices.Clone(t.sentToAgents[since.answers:])
	now = position{map[string]int64{}, since.writes + len(s.writes), len(t.sentToAgents)}
	var spend simulate.Spend
	err = t.store.View(ctx, func(tx *store.Tx) error {
		for _, id := range t.conversations {
			h, err := readHistory(tx, id)
			if err != nil {
				return err
			}
			s.words = sealed.Unwrap(t.agent).Messages.For(h.Locale)
			s.observe(h, since.events[id], h.end(), t.known)
			if now.events[id] = h.end(); id == t.chat || t.chat == "" {
				s.state = h.State
			}
			for _, e := range h.events {
				if e.Kind == record.KindAttempt && t.Model != nil {
					spend.AddReply(okaygate.Reply{Model: e.Attempt.Model, Usage: okaygate.Usage(e.Attempt.Usage)}, t.Runner.Agent.Prices)
				}
			}
		}
		return nil
	})
	t.Trial.Agent = spend
	return s, now, err
}

// observe adds the events of a conversation that are numbered above after and up to upTo, and all its
// actions as they were at upTo.
func (o *observation) observe(h history, after, upTo int64, tools toolSet) {
	for _, a := range h.actions {
		if _, then := h.action(a.ID, upTo); then != nil {
			seen := describeAction(then)
			seen.State, seen.Summary = string(then.State), then.Summary
			o.actions = append(o.actions, seen)
		}
	}
	for _, e := range h.events {
		if e.Seq <= after || e.Seq > upTo {
			continue
		}
		switch e.Kind {
		case record.KindMessage:
			if e.role() != record.Customer {
				o.said = append(o.said, o.words.Text(e.Message.Text))
			}
			for _, f := range e.Message.Attachments {
				o.addLine(string(e.role()), "(attached %s)", f.Name)
			}
			if text := o.words.Text(e.Message.Text); text != "" {
				o.addLine(string(e.role()), "%s", text)
			}
		case record.KindUser:
			o.sentToModel = append(o.sentToModel, e.sentToModel()...)
		case record.KindAssistant, kindCall:
			for _, call := range e.calls {
				o.calls = append(o.calls, describeCall(h, call, upTo, tools))
				o.addLine("call", "%s %s%s", call.Tool, call.Arguments, formatOutcome(string(call.Status), call.Answer.String()))
			}
		case record.KindAction:
			o.addLine("action", "%s %s%s", e.Action.Tool, e.Action.Arguments, formatOutcome(string(e.Action.State), cmp.Or(stateDetail(e.Action), e.Action.Outcome.Reason.String())))
		case record.KindResult:
			o.result = *e.Result
			o.addLine("result", "%s", e.Result.Status)
		}
	}
}

func (o *observation) addLine(from, format string, args ...any) {
	o.transcript = append(o.transcript, Line{from, fmt.Sprintf(format, args...)})
}

func formatOutcome(status, detail string) string {
	if status == "" {
		return ""
	}
	return strings.TrimSuffix(" -> "+status+": "+detail, ": ")
}

// stateDetail returns the rule that makes an action wait, or else the action's result.
func stateDetail(a *action.Action) string {
	if a.Rule != "" && (a.State == action.AwaitingCustomer || a.State == action.AwaitingReview) {
		return "by the rule " + a.Rule
	}
	return a.Outcome.Result
}

// describeAction describes an action and the approvals that its gate requires.
func describeAction(a *action.Action) fact {
	return fact{
		Tool: a.Tool, Arguments: a.Arguments, Verdict: a.Need.Ruling(),
		Rule: a.Rule, Role: a.Need.Role, Quorum: a.Need.Quorum, Confirm: new(a.Need.Confirm),
	}
}

// describeCall describes a call, with the verdict of its first check and its latest status.
func describeCall(h history, call *record.Call, upTo int64, tools toolSet) fact {
	if first, last := h.action(call.Action, upTo); first != nil {
		f := describeAction(first)
		f.Status = string(last.State)
		return f
	}
	f := fact{Tool: call.Tool, Arguments: call.Arguments, Rule: call.Rule, Status: string(call.Status)}
	switch {
	case !tools.has(call.Tool):
		f.Tool, f.UnknownTool = "", call.Tool
	case call.Status == record.Denied:
		f.Verdict = action.Deny
	case call.Authorized && tools.write(call.Tool) == nil:
		f.Verdict = action.Allow
	}
	return f
}
