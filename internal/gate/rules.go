package gate

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
)

const rulesFailed = "The rules could not be evaluated."

// A Ledger is what the rules may know of a customer's other actions. It is
// read, and the action that comes of it stored, under the customer's lock.
type Ledger struct {
	Now time.Time
	Log *slog.Logger

	// Locked is when the lock was taken, by this process's clock.
	Locked time.Time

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
		Chasing:   w.Chasing,
	}
	for path, value := range terms.Watched {
		if string(value) == "null" {
			l.Log.Info("a watched field is null or missing; if it always is, check its spelling", "tool", k.tool.Name, "field", path)
		}
	}
	var rule Rule
	var err error
	k.request.Now = l.Now
	terms.Amounts, k.request.Totals, err = k.totals(l, counts)
	if err == nil && w.Rules != nil {
		rule, err = evaluate(l, w.Rules, k.request)
	}
	terms.Summary, terms.Rule, k.Rule = k.summary(l), rule.Name, rule.Name

	switch {
	case err != nil:
		l.Log.Error("rules could not be evaluated", "tool", k.tool.Name, "error", err)
		terms.Doubts = append(terms.Doubts, rulesFailed)
	case rule == Rule{}:
		terms.Need = action.Need{Quorum: 1, Why: "No rule matched."}
	case rule.Then == Deny:
		k.stop(Denied, cmp.Or(rule.Reason, "The rules do not allow it."), nil)
	default:
		terms.Need = rule.need()
	}

	if k.tool.Policy.ReviewAll && terms.Need.Quorum == 0 {
		terms.Need.Quorum, terms.Need.Why = 1, sentences(terms.Need.Why, "The agent is set to have every write reviewed.")
	}

	// A write that may have taken effect may not show in the subject yet.
	for _, past := range l.Actions {
		sameTarget := k.subject != nil && past.Subject != nil && past.SubjectID == k.subjectID ||
			(k.subject == nil || past.Subject == nil) && past.Tool == k.tool.Name
		if past.State == action.Unknown && sameTarget {
			terms.Doubts = append(terms.Doubts, fmt.Sprintf("The outcome of a related action, %s, is unknown.", past.ID))
		}
	}
	if len(terms.Doubts) > 0 {
		terms.Need.Quorum = max(terms.Need.Quorum, 1)
		terms.Need.Why = sentences(append([]string{terms.Need.Why}, terms.Doubts...)...)
	}
	return terms
}

// need is the consent that a rule asks for. One that contradicts itself, such
// as Allow with a Role, asks for all that it names.
func (r Rule) need() action.Need {
	need := action.Need{Confirm: r.Confirm || r.Then == Confirm, Role: r.Role, Why: r.Reason}
	if r.Then != Allow && r.Then != Confirm || r.Role != "" || r.Quorum != 0 {
		need.Quorum = max(r.Quorum, 1)
	}
	return need
}

// VerdictOf names the highest kind of consent that a need asks for.
func VerdictOf(need action.Need) Verdict {
	switch {
	case need.Quorum > 0:
		return Review
	case need.Confirm:
		return Confirm
	}
	return Allow
}

// A Proposal is what the first check makes of an authorized write. Unless the
// check has stopped, it has either Equal or Action.
type Proposal struct {
	Equal    *action.Action   // an open action that asks the same already
	Action   *action.Action   // a new one
	Replaces []*action.Action // unconfirmed actions that the new one withdraws
}

// Propose ends the first check of a write. Asking again gains nothing: what was
// asked before only ever raises the rules' verdict.
func (k *Check) Propose(id string, from action.Origin, l Ledger) (Proposal, error) {
	if k.Stop != nil {
		return Proposal{}, nil
	}
	if equal := k.openEqual(l, ""); equal != nil {
		return Proposal{Equal: equal}, nil
	}
	var replaces []*action.Action
	var overruled bool
	var repeats string
	for _, past := range l.Actions {
		if past.Tool != from.Tool {
			continue
		}
		overruled = overruled || l.Now.Sub(past.OverruledAt) < k.tool.Write.Expires
		switch {
		case past.Conversation != from.Conversation:
		case slices.ContainsFunc(past.Overruled, k.asks):
			k.stop(Denied, "A reviewer has already turned down this exact request.", nil)
			return Proposal{}, nil
		case past.State == action.Succeeded && k.asks(past.Arguments):
			repeats = past.ID
		case past.State == action.AwaitingCustomer && past.Reply < from.Reply && k.subject != nil && past.SubjectID == k.subjectID:
			replaces = append(replaces, past)
		}
	}

	terms := k.rule(l, func(past *action.Action) bool { return !slices.Contains(replaces, past) })
	if k.Stop != nil {
		return Proposal{}, nil
	}
	raise := func(floor action.Need, why string) {
		why = sentences(terms.Need.Why, why)
		terms.Need = terms.Need.AtLeast(floor)
		terms.Need.Why = why
	}
	if repeats != "" {
		raise(action.Need{Confirm: true}, "The same request has already succeeded in this conversation.")
	}
	if overruled {
		raise(action.Need{Quorum: 1}, "A reviewer recently rejected or edited a request like this.")
	}
	// The model carries on from a restored action, and may have done so once already.
	if slices.ContainsFunc(l.Actions, func(past *action.Action) bool { return past.Restored }) {
		terms.Need.Quorum = max(terms.Need.Quorum, 1)
		terms.Need.Why = sentences(terms.Need.Why, "The store was restored from a backup while this customer had a request open, so the same may have been done since. Look in the backend.")
	}
	a, err := action.New(id, from, terms, l.nextPlace(), l.Now)
	a.Repeats = repeats
	return Proposal{Action: a, Replaces: replaces}, err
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
		return fault.New(fault.ErrInvalid, "the edit was not made: %s", k.Stop.Words)
	case RulesFailed(terms):
		// The editor would be the only approver, whatever the rules meant to ask.
		return fault.New(fault.ErrInvalid, "the edit was not made: %s", rulesFailed)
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
	case k.Stop != nil && (k.Stop.Kind == Failed || errors.Is(k.Stop.Cause, ErrCredentials)):
		a.Postpone(l.Now)
		return nil
	case k.Stop != nil:
		return a.Deny(k.Stop.Words, l.Now)
	}

	changes := action.Diff("subject.", watch(a.Subject, k.tool.Write.Watch), terms.Watched)
	changes = append(changes, k.claimChanges(a.Customer, l)...)
	changes, err := withChange(changes, "subject", a.SubjectID, terms.SubjectID)
	if err != nil {
		return err
	}
	a.KeepEscalationIf(terms)
	// An approval covers only the doubts that its reviewer was shown.
	newDoubt := slices.ContainsFunc(terms.Doubts, func(d string) bool { return !slices.Contains(a.Doubts, d) })
	if a.Satisfies(terms.Need) && !newDoubt && (len(changes) == 0 || !a.Need.Asks()) {
		err := a.Start(k.request.Customer, terms, changes, k.tool.Write.Idempotent, l.Now)
		a.Sent = k.tool.fingerprint(a, l)
		return err
	}

	was, why := a.Need, terms.Need.Why
	terms.Need = terms.Need.AtLeast(was)
	if RulesFailed(terms) && was.Quorum > 0 {
		terms.Need = was // rules that say nothing don't lower it
		terms.Need.Why = why
	}
	is := terms.Need
	if !newDoubt {
		was.Why, is.Why = "", "" // other words for the same need are no change
	}
	if changes, err = withChange(changes, "rule", was, is); err != nil {
		return err
	}
	return a.SendBack(k.request.Customer, terms, changes, l.Now)
}

func withChange[T comparable](changes []action.Change, field string, from, to T) ([]action.Change, error) {
	if from == to {
		return changes, nil
	}
	was, err1 := canon.Marshal(from)
	is, err2 := canon.Marshal(to)
	return append(changes, action.Change{Field: field, From: was, To: is}), errors.Join(err1, err2)
}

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

func sentences(all ...string) string { return strings.TrimSpace(strings.Join(all, " ")) }
