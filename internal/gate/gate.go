package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
)

// notYours is said alike of a record that is missing and of one that is
// someone else's, so that nobody can learn which.
const notYours = "No such record was found for this customer, or this is not allowed for them."

// A Check is one call's passage through its tool's gate. Its fields record how
// far it got.
type Check struct {
	Arguments  json.RawMessage // canonical; nil if they are invalid
	Authorized bool
	Stop       *Stop // nil if the call may go on

	tool      *Tool
	request   Request
	subjectID string
	subject   json.RawMessage
}

// Read validates, authorizes and runs a read, and returns its result as the
// model gets it.
func (t *Tool) Read(ctx context.Context, c identity.Customer, arguments []byte) (*Check, string) {
	k := t.validate(c, arguments)
	if k.Stop != nil || !t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	result, err := guard(ctx, t.Timeout, t.Run, k.request)
	failure, said := errors.AsType[*Failure](err)
	switch {
	case errors.Is(err, fault.ErrNotFound), said && t.ByResult: // its words may be about someone else's record
		return k.stop(Denied, notYours, nil), ""
	case said:
		return k.stop(Failed, cmp.Or(failure.Words, "The tool failed."), nil), ""
	case err != nil:
		return k.stop(Failed, safeWords(err), err), ""
	}
	if k.request.Subject = result; t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	text, err := render(result)
	if err != nil {
		return k.stop(Failed, "The result is too large or can't be shown. Ask for less.", err), ""
	}
	return k, text
}

// Inspect validates a write, fetches its subject and authorizes it. It is the
// part of a check that may be slow, and so is done outside the customer's lock.
func (t *Tool) Inspect(ctx context.Context, c identity.Customer, arguments []byte) *Check {
	k := t.validate(c, arguments)
	if k.Stop == nil && k.fetchSubject(ctx) {
		k.authorize(ctx)
	}
	return k
}

func (t *Tool) validate(c identity.Customer, arguments []byte) *Check {
	k := &Check{tool: t}
	canonical, err := t.Input.Validate(arguments)
	if err == nil {
		err = t.Fits(canonical)
	}
	if err != nil {
		return k.stop(Invalid, fmt.Sprintf("The arguments are invalid: %v.", err), nil)
	}
	k.Arguments, k.request = canonical, Request{Customer: c, Arguments: canonical}
	return k
}

func (k *Check) fetchSubject(ctx context.Context) bool {
	w := k.tool.Write
	if w.Subject == nil {
		return true
	}
	type found struct {
		id    string
		value any
		json  json.RawMessage
	}
	subject, err := guard(ctx, k.tool.Timeout, func(ctx context.Context, r Request) (s found, err error) {
		s.id = w.SubjectID(r)
		if s.value, err = w.Subject(ctx, s.id); err == nil {
			s.json, err = canon.Marshal(s.value)
		}
		return s, err
	}, k.request)
	switch {
	case errors.Is(err, fault.ErrNotFound), err == nil && string(subject.json) == "null":
		k.stop(Denied, notYours, nil)
	case err != nil:
		k.stop(Failed, "The record could not be checked just now, so nothing was done.", err)
	default:
		k.subjectID, k.request.Subject, k.subject = subject.id, subject.value, subject.json
	}
	return k.Stop == nil
}

func (k *Check) authorize(ctx context.Context) bool {
	yes, err := guard(ctx, k.tool.Timeout, k.tool.Authorize, k.request)
	if k.Authorized = yes && err == nil; !k.Authorized {
		k.stop(Denied, notYours, err)
	}
	return k.Authorized
}

func (k *Check) stop(kind StopKind, words string, cause error) *Check {
	k.Stop = &Stop{Kind: kind, Words: words, Cause: cause}
	return k
}

// A Ledger is what the rules may know of a customer's other actions. It is
// read, and the action that comes of it stored, under the customer's lock.
type Ledger struct {
	Now time.Time
	Log *slog.Logger

	// Actions holds those that are open, those of the conversation, and those
	// that ended within the tool's Memory.
	Actions []*action.Action
}

// Memory is how long an action that has ended can matter to this write.
func (t *Tool) Memory() time.Duration {
	memory := t.Write.Expires
	for _, total := range t.Write.Totals {
		memory = max(memory, total.Window)
	}
	return memory
}

// rule applies the rules to an authorized write, counting the actions for
// which counts is true. It stops the check if they deny it.
func (k *Check) rule(l Ledger, counts func(*action.Action) bool) action.Terms {
	w := k.tool.Write
	terms := action.Terms{
		Arguments: k.Arguments,
		SubjectID: k.subjectID,
		Subject:   k.subject,
		Watched:   watch(k.subject, w.Watch),
		Patience:  w.Expires,
	}
	var rule Rule
	var err error
	if terms.Amounts, k.request.Totals, err = k.totals(l, counts); err == nil && w.Rules != nil {
		rule, err = evaluate(w.Rules, k.request)
	}
	if err != nil {
		l.Log.Error("rules could not be evaluated; the write goes to review", "tool", k.tool.Name, "error", err)
		rule = Rule{Then: Review, Reason: "The rules could not be evaluated."}
	} else if rule == (Rule{}) {
		rule = Rule{Then: Review, Reason: "No rule matched."}
	}
	terms.Summary = k.summary(l.Log)

	switch rule.Then {
	case Allow:
		terms.Need = action.Need{Why: rule.Reason}
	case Confirm:
		terms.Need = action.Need{Confirm: true, Why: rule.Reason}
	case Deny:
		k.stop(Denied, cmp.Or(rule.Reason, "The rules do not allow it."), nil)
	default:
		terms.Need = action.Need{Confirm: rule.Confirm, Quorum: max(rule.Quorum, 1), Role: rule.Role, Why: rule.Reason}
	}
	return terms
}

// A Proposal is what the first check makes of an authorized write. Unless the
// check has stopped, it has either Equal or Action.
type Proposal struct {
	Equal    *action.Action   // an open action that asks the same already
	Action   *action.Action   // a new one
	Replaces []*action.Action // unconfirmed actions that the new one withdraws
}

// Propose ends the first check of a write. Asking again gains nothing: the
// rules' verdict is only ever raised by what was asked before.
func (k *Check) Propose(id string, from action.Origin, l Ledger) (Proposal, error) {
	var p Proposal
	if k.Stop != nil {
		return p, nil
	}
	if p.Equal = k.openEqual(l, ""); p.Equal != nil {
		return p, nil
	}
	var floor action.Need
	for _, past := range l.Actions {
		if past.Tool != from.Tool {
			continue
		}
		if l.Now.Sub(past.OverruledAt) < k.tool.Write.Expires {
			floor = floor.AtLeast(action.Need{Quorum: 1, Why: "A reviewer recently rejected or edited a request like this."})
		}
		switch {
		case past.Conversation != from.Conversation:
		case slices.ContainsFunc(past.Overruled, k.asks):
			k.stop(Denied, "A reviewer has already turned down this exact request.", nil)
			return Proposal{}, nil
		case past.State == action.Succeeded && k.asks(past.Arguments):
			floor = floor.AtLeast(action.Need{Confirm: true, Why: "The same request has already succeeded in this conversation."})
		case past.State == action.AwaitingCustomer && past.Reply < from.Reply && k.subject != nil && past.SubjectID == k.subjectID:
			p.Replaces = append(p.Replaces, past)
		}
	}

	terms := k.rule(l, func(past *action.Action) bool { return !slices.Contains(p.Replaces, past) })
	if k.Stop != nil {
		return Proposal{}, nil
	}
	terms.Need = terms.Need.AtLeast(floor)
	var err error
	p.Action, err = action.New(id, from, terms, l.nextPlace(), l.Now)
	return p, err
}

// Edit ends the check of a reviewer's arguments, and applies them.
func (k *Check) Edit(a *action.Action, r identity.Reviewer, digest, reason string, l Ledger) error {
	var terms action.Terms
	if k.Stop == nil {
		terms = k.rule(l, func(past *action.Action) bool { return past.ID != a.ID })
	}
	switch {
	case k.Stop != nil && k.Stop.Kind == Failed:
		return fault.New(fault.ErrUnavailable, "the edit was not made: %s", k.Stop.Words)
	case k.Stop != nil:
		return fault.New(fault.ErrInvalid, "the gate refuses the edit: %s", k.Stop.Words)
	case k.openEqual(l, a.ID) != nil:
		return fault.New(fault.ErrInvalid, "the customer has another open action with those arguments")
	}
	return a.Edit(r, digest, reason, terms, l.nextPlace(), l.Now)
}

// Recheck ends the second check, on fresh data, of an approved action. It is
// the only way for an action to become running.
func (k *Check) Recheck(a *action.Action, l Ledger) error {
	var terms action.Terms
	if k.Stop == nil {
		// A later request can't block this one, unless it may have taken effect.
		terms = k.rule(l, func(past *action.Action) bool {
			return past.Place < a.Place || !past.State.Open() || past.State == action.Unknown
		})
	}
	switch {
	case k.Stop != nil && k.Stop.Kind == Failed:
		a.Postpone(l.Now)
		return nil
	case k.Stop != nil:
		return a.Deny(k.Stop.Words, l.Now)
	}

	changes := action.Diff("subject.", watch(a.Subject, k.tool.Write.Watch), terms.Watched)
	asked := a.Need.Confirm || a.Need.Quorum > 0
	if a.Satisfies(terms.Need) && (len(changes) == 0 || !asked) {
		if len(terms.Amounts) == len(k.tool.Write.Totals) {
			a.Amounts = terms.Amounts // by today's totals and today's subject
		}
		return a.Start(k.request.Customer, k.tool.Write.Idempotent, l.Now)
	}
	if terms.Need = terms.Need.AtLeast(a.Need); terms.Need != a.Need {
		from, err1 := canon.Marshal(a.Need)
		to, err2 := canon.Marshal(terms.Need)
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		changes = append(changes, action.Change{Field: "rule", From: from, To: to})
	}
	return a.SendBack(terms, changes, l.Now)
}

// Execute makes one try of a write that is stored as running, with the stored
// arguments. It returns Succeeded, Failed or Unknown, and the cause for the log.
func (t *Tool) Execute(ctx context.Context, a *action.Action) (action.State, action.Outcome, error) {
	if a.State != action.Running {
		return action.Unknown, action.Outcome{}, fmt.Errorf("action %s is %s and must not run", a.ID, a.State)
	}
	result, err := guard(ctx, t.Timeout, t.Run, Request{Customer: a.Customer, Arguments: a.Arguments, Action: a.ID})
	if failure, said := errors.AsType[*Failure](err); said {
		return action.Failed, action.Outcome{Reason: failure.Words}, nil
	}
	if err != nil {
		return action.Unknown, action.Outcome{}, err
	}
	text, err := render(result)
	if err != nil {
		text = "It succeeded, but its result is too large or can't be shown."
	}
	return action.Succeeded, action.Outcome{Result: text}, err
}

// asks reports whether the call has exactly these canonical arguments.
func (k *Check) asks(arguments json.RawMessage) bool { return string(k.Arguments) == string(arguments) }

func (k *Check) openEqual(l Ledger, except string) *action.Action {
	for _, past := range l.Actions {
		if past.State.Open() && past.ID != except && past.Tool == k.tool.Name && k.asks(past.Arguments) {
			return past
		}
	}
	return nil
}

func (l Ledger) nextPlace() int {
	last := 0
	for _, past := range l.Actions {
		last = max(last, past.Place)
	}
	return last + 1
}
