package action

import (
	"cmp"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file says who may decide an action, and what their decisions add up to.

// A Decision is one person's yes or no to one revision.
type Decision struct {
	Reviewer string    `json:"reviewer,omitzero"` // empty for the customer
	Roles    []string  `json:"roles,omitempty"`
	Actor    string    `json:"actor,omitzero"`
	Channel  string    `json:"channel,omitzero"` // through which the customer decided, if they were not signed in
	Caller   string    `json:"caller,omitzero"`  // the label of the agent that withdrew its own request
	Approve  bool      `json:"approve"`
	Edit     bool      `json:"edit,omitzero"`
	Reason   string    `json:"reason,omitzero"`
	Digest   string    `json:"digest"`
	At       time.Time `json:"at"`

	// Identity tells the reviewer from others. Format 1 stored only their name.
	Identity *identity.Reviewer `json:"identity,omitzero"`

	// Neither of these counts as an approval.
	NewRequest bool `json:"new_request,omitzero"` // an edit that asks for more, or for something else
	Void       bool `json:"void,omitzero"`        // its reviewer was removed before the write started
}

func decisionBy(r identity.Reviewer, approve bool, digest, reason string, now time.Time) Decision {
	d := Decision{Reviewer: r.Name, Roles: r.Roles, Identity: &r, Approve: approve, Reason: reason, Digest: digest, At: now}
	r.Roles = nil
	return d
}

// By returns the reviewer who made the decision.
func (d Decision) By() identity.Reviewer {
	switch {
	case d.Identity != nil:
		return *d.Identity
	case identity.IsAddress(d.Reviewer): // which is what those who signed in were called
		return identity.Reviewer{Name: d.Reviewer, Email: d.Reviewer, Account: identity.Account{Subject: d.Reviewer}}
	}
	return identity.Reviewer{Name: d.Reviewer}
}

// Approvals lists the reviewers' approvals of this revision that still count.
func (a *Action) Approvals() []Decision {
	return slices.DeleteFunc(slices.Clone(a.Decisions), func(d Decision) bool { return !a.counts(d) })
}

func (a *Action) counts(d Decision) bool {
	return d.Reviewer != "" && d.Approve && d.Digest == a.Digest && !d.NewRequest && !d.Void
}

// approvers lists the reviewers who count towards a need. Any two are known to be different people.
func (a *Action) approvers(need Need) (people []identity.Reviewer) {
	for _, d := range a.Approvals() {
		if a.qualifies(d.Roles, need) && !slices.ContainsFunc(people, d.By().MayBe) {
			people = append(people, d.By())
		}
	}
	return people
}

// Consent says whether the customer has confirmed this revision, and how many
// reviewers who count towards a need have approved it.
func (a *Action) Consent(need Need) (confirmed bool, reviewers int) {
	confirms := func(d Decision) bool { return d.Reviewer == "" && d.Approve && d.Digest == a.Digest }
	return slices.ContainsFunc(a.Decisions, confirms), len(a.approvers(need))
}

// stateFor returns the state that an action with a need is in, given the decisions
// on this revision.
func (a *Action) stateFor(need Need) State {
	switch confirmed, reviewers := a.Consent(need); {
	case need.Confirm && !confirmed:
		return AwaitingCustomer
	case reviewers < need.Quorum:
		return AwaitingReview
	}
	return Approved
}

// Satisfies reports whether the action has the consent that a need asks for.
// A reviewer's approval is enough where only a confirmation is asked for.
func (a *Action) Satisfies(need Need) bool {
	return a.stateFor(need) == Approved || need.Quorum == 0 && a.stateFor(Need{Quorum: 1}) == Approved
}

func (a *Action) checkDigest(digest string) error {
	if digest != a.Digest {
		return fault.New(fault.ErrConflict, "the action has changed since that digest; read it again")
	}
	return nil
}

// Confirm records the customer's yes.
func (a *Action) Confirm(c identity.Customer, digest string, now time.Time) error {
	if err := cmp.Or(a.checkState(AwaitingCustomer), a.checkDigest(digest)); err != nil {
		return err
	}
	if c.ByBridge() {
		return fault.New(fault.ErrForbidden, "a bridge can't confirm; send the customer the message's confirm_url")
	}
	if c.OnlyProposes() {
		return fault.New(fault.ErrForbidden, "a token with the scope %s can't confirm; the customer must", identity.ProposeScope)
	}
	if c.Actor != "" && a.mayBeCaller(c.Actor) {
		return fault.New(fault.ErrForbidden, "%s may have asked for this action, so someone else must confirm it", c.Actor)
	}
	reviewed := func(d Decision) bool { return d.Reviewer != "" && a.Staff.MayBeActor(c.Actor, d.By()) }
	if c.Actor != "" && slices.ContainsFunc(a.Decisions, reviewed) {
		return fault.New(fault.ErrForbidden, "%s may have reviewed this action, so someone else must confirm it", c.Actor)
	}
	a.Decisions = append(a.Decisions, Decision{Actor: c.Actor, Channel: c.Channel, Approve: true, Digest: digest, At: now})
	return a.move(a.stateFor(a.Need), now)
}

// mayBeCaller reports whether an actor may be whoever asked for the action in place of the model.
func (a *Action) mayBeCaller(actor string) bool {
	if by := a.Caller.AsReviewer(); by != nil {
		return a.Staff.MayBeActor(actor, *by)
	}
	return a.Caller != nil && identity.Key(actor) == identity.Key(a.Caller.Name)
}

// Withdraw records the customer's no.
func (a *Action) Withdraw(c identity.Customer, digest, reason string, now time.Time) error {
	if err := a.checkDigest(digest); err != nil {
		return err
	}
	if err := a.move(Withdrawn, now); err != nil {
		return err
	}
	a.Decisions = append(a.Decisions, Decision{Actor: c.Actor, Channel: c.Channel, Reason: reason, Digest: digest, At: now})
	return nil
}

// WithdrawAsCaller records that the agent which asked for the action has taken it back.
func (a *Action) WithdrawAsCaller(by *identity.Caller, reason string, now time.Time) error {
	if by.AsReviewer() != nil || by.Label() != a.Caller.Label() {
		return fault.New(fault.ErrForbidden, "only the customer, or the agent that asked for this action, may withdraw it")
	}
	if a.State == Withdrawn { // so that it is safe to send again
		return nil
	}
	if err := a.move(Withdrawn, now); err != nil {
		return err
	}
	a.Decisions = append(a.Decisions, Decision{Caller: by.Label(), Reason: reason, Digest: a.Digest, At: now})
	return nil
}

// maybeSamePerson is the error message for a reviewer who may be someone else, and says how to fix that.
const maybeSamePerson = "it is not known that %s is someone other than %s, who %s; a token needs its holder's email address for that, from okaygate reviewer add --email"

// Eligible returns an error if a reviewer may never decide this action.
func (a *Action) Eligible(r identity.Reviewer) error {
	if by := a.Caller.AsReviewer(); by != nil && r.Same(*by) {
		return fault.New(fault.ErrForbidden, "%s asked for this action, so someone else must decide it", r.Name)
	} else if by != nil && r.MayBe(*by) {
		return fault.New(fault.ErrForbidden, maybeSamePerson, r.Name, by.Name, "asked for this action")
	}
	for _, actor := range a.Actors {
		if r.KnownAs(actor) {
			return fault.New(fault.ErrForbidden, "%s asked for this action, so someone else must decide it", r.Name)
		} else if a.Staff.MayBeActor(actor, r) {
			return fault.New(fault.ErrForbidden, maybeSamePerson, r.Name, actor, "asked for this action")
		}
	}
	if !a.qualifies(r.Roles, a.Need) {
		return fault.New(fault.ErrForbidden, "this action needs a reviewer with the role %s", a.Need.Role)
	}
	return nil
}

// Reviewable returns an error if a reviewer may not decide the revision that they saw.
func (a *Action) Reviewable(r identity.Reviewer, digest string) error {
	return cmp.Or(a.checkState(AwaitingReview), a.Eligible(r), a.checkDigest(digest))
}

// ApprovedBy reports whether a reviewer has approved this revision.
func (a *Action) ApprovedBy(r identity.Reviewer) bool {
	return slices.ContainsFunc(a.Approvals(), func(d Decision) bool { return r.Same(d.By()) })
}

// Approvable returns an error if an eligible reviewer's approval would not count.
func (a *Action) Approvable(r identity.Reviewer) error {
	if err := a.requestedBy(r); err != nil {
		return err
	}
	if a.ApprovedBy(r) {
		return fault.New(fault.ErrConflict, "%s has approved already; the action waits for someone else", r.Name)
	}
	people := a.approvers(a.Need)
	if i := slices.IndexFunc(people, r.MayBe); i >= 0 {
		return fault.New(fault.ErrConflict, maybeSamePerson, r.Name, people[i].Name, "has approved already")
	}
	return nil
}

// requestedBy returns an error if a reviewer's edit made a new request of the action. That
// lasts through later revisions, or they could approve it by taking a cent off.
func (a *Action) requestedBy(r identity.Reviewer) error {
	for _, d := range a.Decisions {
		switch {
		case !d.NewRequest:
		case r.Same(d.By()):
			return fault.New(fault.ErrForbidden, "%s asked for this by an edit, so someone else must approve it", r.Name)
		case r.MayBe(d.By()):
			return fault.New(fault.ErrForbidden, maybeSamePerson, r.Name, d.Reviewer, "asked for this by an edit")
		}
	}
	return nil
}

// Approve records a reviewer's yes. Short of the quorum, the wait goes on.
func (a *Action) Approve(r identity.Reviewer, digest, reason string, now time.Time) error {
	if err := cmp.Or(a.Reviewable(r, digest), a.Approvable(r)); err != nil {
		return err
	}
	a.Decisions = append(a.Decisions, decisionBy(r, true, digest, reason, now))
	a.Unclaim(r)
	if a.stateFor(a.Need) != Approved {
		return nil
	}
	return a.move(Approved, now)
}

// Reject records a reviewer's no. One is enough.
func (a *Action) Reject(r identity.Reviewer, digest, reason string, now time.Time) error {
	if err := a.Reviewable(r, digest); err != nil {
		return err
	}
	a.Decisions = append(a.Decisions, decisionBy(r, false, digest, reason, now))
	a.Overruled, a.OverruledAt = append(a.Overruled, a.Arguments), now
	return a.end(Rejected, Outcome{Reason: messages.Literal(reason)}, now)
}

// VoidRemoved takes back the approvals of reviewers who have been removed, unless the
// write has started. If it had enough and now has too few, it waits for review again.
func (a *Action) VoidRemoved(removals []identity.Removal, now time.Time) error {
	if !a.State.Pending() {
		return nil
	}
	a.Decisions = slices.Clone(a.Decisions) // the caller compares them with the old ones
	for i, d := range a.Decisions {
		if a.counts(d) && slices.ContainsFunc(removals, func(m identity.Removal) bool { return m.Voids(d.By(), d.At) }) {
			a.Decisions[i].Void = true
		}
	}
	return a.recount(now)
}

// recount makes an approved action wait again if too few of its approvals count.
func (a *Action) recount(now time.Time) error {
	if a.State == Approved && !a.Satisfies(a.Need) {
		return a.move(a.stateFor(a.Need), now)
	}
	return nil
}
