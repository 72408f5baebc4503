package eval

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file works out from the record what the model and the backend must have answered. A store keeps
// no HTTP reply, only the result that the tool produced from it.

// fill gives the open step the replies that an event implies.
func (c *capture) fill(e event) {
	switch e.Kind {
	case record.KindUser:
		c.unanswered, c.turnEnding = c.open, false
	case record.KindAssistant:
		c.fillReply(e)
	case kindCall:
		c.fillCall(e.calls[0], e.At)
	case record.KindAction:
		c.fillActionChange(e)
	case record.KindMessage:
		if _, a := c.action(e.Message.Action, e.Seq); a != nil && (a.State == action.Approved || a.State == action.Running) {
			c.fillDelay(a, e.Seq)
		}
	case record.KindResult:
		c.fillFailure(*e.Result)
	}
}

func (c *capture) fillReply(e event) {
	l := modelReply{Say: e.text()}
	if strings.TrimSpace(l.Say) == "" {
		l.Say = ""
	}
	for _, call := range e.calls {
		l.Calls = append(l.Calls, c.scripted(call))
		c.noteClaims(call)
		c.fillCall(call, e.At)
	}
	to := c.open
	if c.turnEnding = l.Calls == nil; c.turnEnding { // input may have arrived while the model was writing this reply
		to = cmp.Or(c.unanswered, to)
	}
	to.Model, c.unanswered = append(to.Model, l), nil
}

// scripted returns a call as a scenario asks for it.
func (c *capture) scripted(call *record.Call) fact {
	f := fact{Tool: call.Tool, Arguments: valueOf(string(call.Arguments))}
	if !c.known.has(call.Tool) {
		f.Tool, f.UnknownTool = "", call.Tool
	}
	return f
}

// fillCall gives the open step what a call's first check needs.
func (c *capture) fillCall(call *record.Call, at time.Time) {
	tool := c.known[call.Tool]
	if tool == nil || call.Answered(messages.ToolNotAllowed) || call.Answered(messages.NotForGuests) {
		return
	}
	if tool.Write != nil {
		c.addEarlier(at)
		c.open.Earlier = append(c.open.Earlier, c.shared[call.ID]...)
	}
	switch {
	case call.Customer.ClaimsUnknown && !tool.IgnoresClaims: // the backend was not asked
	case tool.Write != nil:
		c.fillStopped(call)
	case call.Authorized || tool.ByResult:
		c.fillRead(call)
	}
}

// fillFailure scripts the end of a turn whose last request had no reply.
func (c *capture) fillFailure(result record.Result) {
	warned := func(code model.Code) bool {
		return slices.ContainsFunc(result.Warnings, func(w record.Warning) bool { return w.Code == string(code) })
	}
	var l modelReply
	switch {
	case c.unanswered == nil, warned(record.StepLimit):
		return
	case warned(model.Refusal):
		l.Stop = string(model.Refusal)
	case warned(model.ContextFull):
		l.Stop = string(model.ContextFull)
	case result.Status == "failed":
		l.Fails = true
	default:
		return
	}
	c.unanswered.Model, c.unanswered, c.turnEnding = append(c.unanswered.Model, l), nil, true
}

func (c *capture) fillRead(call *record.Call) {
	r := reply{Tool: call.Tool, Arguments: call.Arguments}
	switch call.Status {
	case record.Succeeded:
		r.Result = valueOf(call.Answer.String())
	case record.Failed:
		r.Failed = call.Answer.String()
	case record.Denied:
		r.Denied = call.Answer.String()
	default:
		return
	}
	c.addReply(r)
}

// fillStopped adds the subject's reply for a write call that made no action.
func (c *capture) fillStopped(call *record.Call) {
	r := reply{SubjectOf: call.Tool, Arguments: call.Arguments}
	switch {
	case call.Checked != nil && call.Checked.Subject != nil && !call.Answered(messages.CheckTooSlow):
		r.SubjectID, r.Result = call.Checked.SubjectID, call.Checked.Subject
	case call.Action != "", call.Status == record.Invalid:
		return
	case call.Status == record.Failed:
		r.Failed = call.Answer.String()
	default:
		r.Denied = call.Answer.String()
	}
	c.addReply(r)
}

func (c *capture) fillActionChange(e event) {
	a, before := e.Action, e.before
	c.addEarlier(e.At)
	c.turnEnding = c.turnEnding || a.State == action.AwaitingCustomer
	if before == nil || a.State != before.State || a.Digest != before.Digest || !a.ExpiresAt.Equal(before.ExpiresAt) {
		c.changedAt[a.ID] = c.clock
	}
	delayed := c.delayed[a.ID]
	delete(c.delayed, a.ID)

	subject := reply{SubjectOf: a.Tool, Arguments: a.Arguments, SubjectID: a.SubjectID, Result: a.Subject}
	switch d := e.decision(); {
	case before == nil, d != nil && d.Edit:
		c.addReply(subject)
	case d != nil, a.State == action.Expired:
	case a.State == action.Denied: // what the second check saw is not kept
		c.addReply(reply{SubjectOf: a.Tool, Arguments: a.Arguments, Denied: a.Outcome.Reason.String()})
	case before.State == action.Approved:
		c.addReply(subject)
	case before.State != action.Running:
	case a.State == action.Succeeded:
		c.addWrite(a, reply{Result: valueOf(a.Outcome.Result)})
	case a.State == action.Accepted:
		c.addWrite(a, reply{Accepted: valueOf(a.Outcome.Result)})
	case a.State == action.Approved:
		c.addWrite(a, reply{NotTaken: true})
		c.delayed[a.ID] = true
	case a.State == action.Failed:
		c.addWrite(a, reply{Failed: cmp.Or(a.Outcome.Reason.String(), "It failed.")})
	case !delayed:
		c.addWrite(a, reply{Fault: drop})
	}
}

// fillDelay delays an action once, because a notice says that it was delayed.
func (c *capture) fillDelay(a *action.Action, seq int64) {
	if c.delayed[a.ID] {
		return // the backend did not take it, and that reply has been added
	}
	c.delayed[a.ID] = true
	queued := slices.ContainsFunc(c.actions, func(other *action.Action) bool {
		_, then := c.action(other.ID, seq)
		return then != nil && then.State == action.Running
	})
	if a.State == action.Running {
		c.addWrite(a, reply{Fault: drop})
	} else if !queued {
		c.addReply(reply{SubjectOf: a.Tool, Arguments: a.Arguments, Failed: "It was held up."})
	}
}

// addWrite records one attempt at a write, and its reply.
func (c *capture) addWrite(a *action.Action, r reply) {
	r.Tool, r.Arguments = a.Tool, a.Arguments
	c.addReply(r)
	c.writes = append(c.writes, fact{Tool: a.Tool, Arguments: a.Arguments})
}

// addReply adds a reply to the open step, for one request.
func (c *capture) addReply(r reply) {
	if w := c.known.write(r.SubjectOf); r.SubjectOf != "" && (w == nil || w.Subject == nil) {
		return
	}
	for _, given := range slices.Backward(c.open.Backend) {
		if given.Tool == r.Tool && given.SubjectOf == r.SubjectOf && string(given.Arguments) == string(r.Arguments) {
			if r.Times = given.Times; reflect.DeepEqual(*given, r) {
				given.Times++
				return
			}
			break
		}
	}
	r.Times = 1
	c.open.Backend = append(c.open.Backend, &r)
}
