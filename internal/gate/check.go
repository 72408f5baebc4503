package gate

import (
	"cmp"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Proposal is what the first check makes of an authorized write. Unless the
// check has stopped, it has either Equal or Action.
type Proposal struct {
	Equal    *action.Action   // an open action that asks the same already, or the caller's own after a reviewer's edit
	Action   *action.Action   // a new one
	Replaces []*action.Action // unconfirmed actions that the new one withdraws
	Repeats  string           // an action that asked the same and succeeded, if the check has stopped
}

// Propose ends the first check of a write. Asking again gains nothing: what was
// asked before only ever raises what the rules ask for.
func (k *Check) Propose(id string, from action.Origin, l Ledger) (Proposal, error) {
	// A caller that lost an answer asks again. By then its first request may have changed the
	// record so that the gate refuses, and a bare refusal would read as "nothing was done".
	if k.Arguments == nil || k.Stop != nil && from.Caller == nil {
		return Proposal{}, nil
	}
	if equal := cmp.Or(k.openEqual(l, ""), k.editedFrom(l, from.Caller)); equal != nil {
		return Proposal{Equal: equal}, nil
	}
	if k.Stop == nil {
		if p, err := k.propose(id, from, l); k.Stop == nil {
			return p, err
		}
	}
	return Proposal{Repeats: k.succeededEqual(l)}, nil
}

// propose makes an action for a request that is not open already, unless it stops the check.
func (k *Check) propose(id string, from action.Origin, l Ledger) (Proposal, error) {
	var replaces []*action.Action
	var overruled bool
	for _, past := range l.Actions {
		if past.Tool != from.Tool {
			continue
		}
		recent := l.Now.Sub(past.OverruledAt) < k.tool.Write.Expires
		overruled = overruled || recent
		switch {
		case !from.SameAsker(past.Origin):
		case slices.ContainsFunc(past.Overruled, k.sameArguments) && (recent || from.Caller == nil): // a chat ends, but a caller goes on
			k.stop(Denied, messages.New(messages.AlreadyRejected), nil)
			return Proposal{}, nil
		case from.Caller != nil: // it has no replies, so a correction can't be told from a second request
		case past.State == action.AwaitingCustomer && past.Reply < from.Reply && k.sameSubject(l, past):
			replaces = append(replaces, past)
		}
	}

	repeats := k.repeats(l)
	terms := k.applyRules(l, firstCheck(replaces), from.Attachments, repeats != "")
	if k.Stop != nil {
		return Proposal{}, nil
	}
	if overruled {
		requireReview(&terms, messages.New(messages.RecentlyOverruled))
	}
	// The model carries on from a restored action, and may have done so once already.
	if slices.ContainsFunc(l.Actions, func(past *action.Action) bool {
		return past.Restored && (past.State.Open() || past.Conversation == from.Conversation || l.Now.Sub(past.MovedAt) < k.tool.restoreMemory())
	}) {
		requireReview(&terms, messages.New(messages.RestoredCustomer))
	}
	a, err := action.New(id, from, terms, l.nextPlace(), l.Now)
	a.Repeats = repeats
	return Proposal{Action: a, Replaces: replaces}, err
}

// Recheck ends the second check, on fresh data, of an approved action. It is
// the only way for an action to become running.
func (k *Check) Recheck(a *action.Action, l Ledger) error {
	if err := a.ReclassifyEdits(oldEditRaises, l.Now); err != nil || a.State != action.Approved {
		return err
	}
	var terms action.Terms
	if k.Stop == nil {
		terms = k.applyRules(l, secondCheck(a), a.Attachments, a.Repeats != "" && a.Need.Confirm)
	}
	switch {
	case k.Stop != nil && (k.Stop.Kind == Failed || k.Stop.Unreadable):
		a.Postpone(k.Cause.Or(messages.RecheckFailed), k.Stop.RetryAfter, l.Now)
		return nil
	case k.Stop != nil:
		err := a.Deny(k.Stop.Reason, l.Now)
		a.Cause = k.Cause
		return err
	}

	if slices.ContainsFunc(l.Actions, func(first *action.Action) bool { return first.ID == terms.After && first.State.Open() }) {
		a.WaitFor(terms.After)
		return nil
	}

	if l.CallerRemoved && !a.Need.Asks() { // its key or token may have been stolen, and nobody else has seen this
		requireReview(&terms, messages.New(messages.CallerRemoved, "caller", a.Caller.Name))
	}
	changes := slices.Concat(
		action.Diff("subject.", watch(a.Subject, k.tool.Write.Watch), terms.Watched),
		k.claimChanges(a.Customer, l),
		k.keyChanges(a, &terms, l))
	k.hideSecrets(a, changes)
	a.KeepEscalationIf(terms)
	// An approval covers only the doubts that its reviewer was shown.
	newDoubt := !a.Doubts.Includes(terms.Doubts)
	if a.Satisfies(terms.Need) && !newDoubt && (len(changes) == 0 || !a.Need.Asks()) {
		return k.start(a, terms, changes, l)
	}

	was := a.Need
	terms.Need = terms.Need.AtLeast(was)
	is := terms.Need
	if !newDoubt {
		was.Why, is.Why = nil, nil // another reason for the same need is not a change
	}
	if !was.SamePeople(is) || !was.Why.Equal(is.Why) {
		changes = append(changes, change("rule", showNeed(was), showNeed(is)))
	}
	return a.SendBack(k.request.Customer, terms, changes, l.Now)
}

// start marks an action as running, with what a retry will be compared with. If that
// can't be worked out, the action waits.
func (k *Check) start(a *action.Action, terms action.Terms, changes []action.Change, l Ledger) (err error) {
	started := *a
	if err := started.Start(k.request.Customer, terms, changes, k.tool.Write.Idempotent, l.Now); err != nil {
		return err
	}
	if started.Sent, started.SentAs, err = k.tool.fingerprint(&started, l); err != nil {
		k.reportDoubts(l, []doubt{{messages.New(messages.RequestNotBuilt), err}})
		a.Postpone(k.Cause, 0, l.Now)
		return nil
	}
	*a = started
	return nil
}

// A shownNeed is a need as staff and the audit record see it in a change.
type shownNeed struct {
	action.Need
	Why string `json:"why,omitzero"`
}

func showNeed(n action.Need) shownNeed { return shownNeed{n, n.Why.String()} }

func change[T string | shownNeed](field string, from, to T) action.Change {
	c := action.Change{Field: field}
	c.From, _ = canon.Marshal(from) // either type always can be
	c.To, _ = canon.Marshal(to)
	return c
}
