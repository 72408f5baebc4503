package eval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

const capturedComment = "# Made by `okaygate capture`. It holds a customer's messages and records: read it before you share it.\n"

// Capture returns a scenario file that replays a stored conversation, and expects the same results.
func (r *Runner) Capture(ctx context.Context, from okaygate.Store, id string) ([]byte, error) {
	tools, err := r.tools()
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, sealed.Unwrap(from), slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	s.Unlock()
	c := &capture{known: tools, changedAt: map[string]time.Time{}, delayed: map[string]bool{}}
	err = s.View(ctx, func(tx *store.Tx) (err error) {
		if c.history, err = readHistory(tx, id); err == nil {
			c.all, err = tx.Actions(store.Filter{Customer: c.Customer.ID})
		}
		if err == nil {
			c.shared = sharedTotals(tx, c.history, tools)
		}
		return err
	})
	switch err = errors.Join(err, s.Close()); {
	case err != nil:
		return nil, err
	case c.Turn != nil:
		return nil, errors.New("the conversation is in mid-turn; try again once the agent has answered")
	case slices.ContainsFunc(c.actions, (*action.Action).Busy):
		return nil, errors.New("one of the conversation's writes is about to run, or is running; try again once it has ended")
	case !slices.ContainsFunc(c.events, func(e event) bool { return e.role() == record.Customer || e.Kind == kindCall }):
		return nil, errors.New("the customer has said nothing in this conversation, and no call in it has finished")
	}
	return c.scenario().file(capturedComment, c.secrets()), nil
}

// A capture splits a history into steps, at each input from a person, a caller or a timer. capture_replies.go
// gives each step its replies.
type capture struct {
	history
	known  toolSet
	all    []*action.Action           // the customer's actions, in any conversation
	shared map[string][]earlierAction // what other customers had added to its totals, by call

	steps   []*step
	open    *step // the last step
	from    int64 // the last event before the open step
	midTurn bool  // whether the open step began during a turn
	writes  []fact

	working    bool              // whether a turn is in progress
	turnEnding bool              // whether the turn would end now if there were no pending messages
	pending    []*record.Message // the customer's messages from during the turn, which the model has not received yet
	unanswered *step             // the step whose request the model has yet to answer
	withHuman  bool
	reviewer   string // the reviewer who has the conversation

	lackedClaims bool // whether the model's last call was made without the customer's claims

	clock        time.Time            // the time in the replay
	changedAt    map[string]time.Time // when each action last changed, by that clock
	delayed      map[string]bool
	addedEarlier []*action.Action
}

// minWait is the shortest pause between two inputs that is worth a step.
const minWait = time.Minute

func (c *capture) scenario() *Scenario {
	start := slices.MinFunc([]time.Time{c.CreatedAt, c.events[0].At}, time.Time.Compare).Truncate(time.Second) // a guest's messages come before the claim
	c.clock = start
	for _, e := range c.events {
		if c.splitAt(e); c.open != nil {
			c.fill(e)
		}
	}
	c.close(c.end(), false)
	s := &Scenario{Name: "Conversation " + c.ID, Guest: c.GuestUpTo() > 0, Locale: c.Locale, Now: start, Steps: c.steps}
	if !c.Customer.IsGuest() {
		s.Customer = c.withoutSecrets()
	}
	return s
}

// splitAt starts a step if the event is an input.
func (c *capture) splitAt(e event) {
	switch {
	case e.Kind == kindCall:
		c.begin(e, c.callStep(e.calls[0]))
	case e.Message != nil && e.Message.About != "":
		c.begin(e, c.questionStep(e))
	case e.signsIn():
		c.interrupt(e, &step{verb: signIn})
	case e.closesChat():
		c.interrupt(e, &step{verb: closeChat, text: cmp.Or(c.reviewer, defaultReviewer)})
	case c.skippedModel(e):
		c.sayToStaff(e)
	case e.role() == record.Customer && c.working:
		c.pending = append(c.pending, e.Message)
	case e.role() == record.Customer:
		c.begin(e, sayStep(e.Message))
	case e.Kind == record.KindUser && c.pending != nil:
		// A step can't be interrupted, so the message joins it or follows it.
		pending := c.pending
		if c.pending = nil; c.turnEnding {
			c.begin(e, sayStep(pending...))
		} else if c.open.verb == say {
			c.open.join(pending)
		}
	case e.role() == record.Staff:
		if c.reviewer != e.Message.Author {
			c.takeOver(e)
		}
		c.begin(e, &step{verb: say, text: e.Message.Text.String(), caller: caller{By: &identity.Reviewer{Name: c.reviewer}}})
	case e.State == record.WithHuman && !c.withHuman:
		if c.withHuman = true; !c.handedOver() {
			c.takeOver(e)
		}
	case e.State != "" && e.State != record.Closed && e.State != record.WithHuman && c.withHuman:
		c.begin(e, &step{verb: release, text: cmp.Or(c.reviewer, defaultReviewer)})
		c.withHuman, c.reviewer, c.unanswered = false, "", c.open
	case e.before != nil:
		c.splitAtAction(e)
	}
	if e.State != "" {
		c.working = e.State == record.Working
	}
}

// callStep returns the step that makes a call again.
func (c *capture) callStep(call *record.Call) *step {
	s := &step{verb: callTool, target: c.scripted(call), caller: callerFrom(call.Caller), Reason: strings.TrimSpace(call.CallerReason)}
	if call.Answered(messages.ToolNotAllowed) { // the record says only that the key lacked this tool
		s.Agent.Tools = slices.DeleteFunc(slices.Sorted(maps.Keys(c.known)), func(name string) bool { return name == call.Tool })
	}
	return s
}

// handedOver reports whether the model has asked for a person in the open step.
func (c *capture) handedOver() bool {
	return c.open != nil && slices.ContainsFunc(c.open.Model, func(l modelReply) bool {
		return slices.ContainsFunc(l.Calls, func(f fact) bool { return f.Tool == gate.HandOver })
	})
}

// takeOver gives the conversation to the reviewer who writes next.
func (c *capture) takeOver(at event) {
	c.reviewer = defaultReviewer
	if i := slices.IndexFunc(c.events, func(e event) bool { return e.Seq >= at.Seq && e.role() == record.Staff && e.Message.About == "" }); i >= 0 {
		c.reviewer = c.events[i].Message.Author
	}
	c.interrupt(at, &step{verb: takeOver, text: c.reviewer})
}

func (c *capture) splitAtAction(e event) {
	a, before := e.Action, e.before
	s := &step{target: fact{Tool: a.Tool, Arguments: before.Arguments}}
	switch d := e.decision(); {
	case d != nil && d.Reviewer == "" && d.Approve:
		s.verb = confirm
	case d != nil && d.Caller != "":
		s.verb, s.Reason, s.caller = withdraw, strings.TrimSpace(d.Reason), callerFrom(a.Caller)
	case d != nil && d.Reviewer == "":
		s.verb, s.Reason = withdraw, d.Reason
	case d != nil:
		s.verb, s.Reason, s.By = reject, d.Reason, &identity.Reviewer{Name: d.Reviewer, Roles: d.Roles, Email: d.By().Email}
		if d.Approve {
			s.verb = approve
		}
		if d.Edit {
			s.Edit = a.Arguments
		}
	case before.State == action.Accepted && a.State == action.Unknown:
		s = c.waitStep(e, a.SettleBy.Sub(before.MovedAt))
	case a.Outcome.ResolvedBy != "", before.State == action.Accepted: // what a poll saw is not kept
		s.verb, s.Outcome, s.By = resolve, a.State, &identity.Reviewer{Name: cmp.Or(a.Outcome.ResolvedBy, "the backend")}
		if a.Need.Role != "" {
			s.By.Roles = []string{a.Need.Role}
		}
	case a.State == action.Expired:
		s = c.waitStep(e, before.TTL)
	case c.delayed[a.ID] && a.State == action.Unknown:
		s = c.waitStep(e, action.RetryWindow)
	case c.delayed[a.ID] && before.State == action.Approved && before.NotTaken > 0:
		s = c.waitStep(e, action.ResendBackoff(before.NotTaken))
	case c.delayed[a.ID]:
		s = c.waitStep(e, time.Second)
	default:
		return
	}
	if s != nil {
		c.begin(e, s)
	}
}

// waitStep returns the wait step that causes an action's event, which is due some time after the
// action's last change. It returns nil if the open step's wait causes the event too.
func (c *capture) waitStep(e event, after time.Duration) *step {
	left := c.changedAt[e.Action.ID].Add(after).Sub(c.clock)
	if left <= 0 && c.open.verb == wait {
		return nil
	}
	return &step{verb: wait, wait: duration(max(left, e.At.Sub(c.clock).Truncate(time.Second), time.Second))}
}

// begin closes the open step, and opens another at an event.
func (c *capture) begin(e event, s *step) {
	c.close(e.Seq-1, c.working)
	if pause := e.At.Sub(c.clock).Truncate(time.Second); s.verb != wait && pause >= minWait {
		c.steps, c.clock = append(c.steps, &step{verb: wait, wait: duration(pause)}), c.clock.Add(pause)
	}
	c.steps, c.open, c.from, c.midTurn, c.writes = append(c.steps, s), s, e.Seq-1, c.working, []fact{}
	c.clock, c.turnEnding = c.clock.Add(time.Duration(s.wait)), false
}

// close makes the open step expect what happened in it, up to an event.
func (c *capture) close(upTo int64, midTurn bool) {
	if c.open == nil {
		return
	}
	var seen observation
	seen.observe(c.history, c.from, upTo, c.known)
	e := &expectation{Writes: c.writes}
	if !midTurn && !c.midTurn { // otherwise the replay splits one turn into two
		e.Status = seen.result.Status
	}
	for _, call := range seen.calls {
		e.Calls = append(e.Calls, fact{Tool: call.Tool, UnknownTool: call.UnknownTool, Verdict: call.Verdict, Rule: call.Rule, Status: call.Status})
	}
	for _, a := range seen.actions {
		if a.State == string(action.AwaitingCustomer) || a.State == string(action.AwaitingReview) {
			e.Actions = append(e.Actions, fact{Tool: a.Tool, State: a.State, Role: a.Role, Quorum: a.Quorum})
		} else {
			e.Actions = append(e.Actions, fact{Tool: a.Tool, State: a.State})
		}
	}
	c.open.Expect = e
}
