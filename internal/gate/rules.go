package gate

import (
	"errors"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/messages"
)

// A doubt is something that the gate could not settle, so that a reviewer must. An approval
// covers the doubts that were shown, whatever their cause was at the time.
type doubt struct {
	text  messages.Text
	cause error // nil unless something could not be evaluated
}

// errUndecided in the cause of a [Stop] says that nobody can approve the write, because
// it is not known what its rules ask.
var errUndecided = errors.New("the rules could not be evaluated")

// applyRules applies the rules to an authorized write. It stops the check if they deny
// it or might have. A repeat needs at least the customer's confirmation.
func (k *Check) applyRules(l Ledger, c countFilter, files []attachment.Info, repeat bool) action.Terms {
	w := k.tool.Write
	terms := action.Terms{
		Arguments: k.Arguments,
		SubjectID: k.subjectID,
		Subject:   k.subject,
		Secrets:   k.tool.Policy.Secrets(k.request.Customer).In(k.subject),
		Watched:   watch(k.subject, w.Watch),
		TTL:       w.Expires,
		FollowUp:  w.FollowUp,
	}
	if w.After != "" {
		first := k.prerequisite(l, c)
		if first == nil {
			k.stop(Denied, messages.New(messages.NoPrerequisite, "tool", w.After), nil)
			return terms
		}
		terms.After = first.ID
	}
	k.request.Now = l.Now
	doubts := k.totals(l, c, &terms)
	request := k.composing(files)
	match := k.match(l, request)
	for _, failed := range match.Failed {
		text := messages.New(messages.RuleFailed, "rule", failed.Rule.Name)
		if failed.Rule.Name == "" {
			text = messages.New(messages.RulesFailed)
		}
		doubts = append(doubts, doubt{text, failed.Err})
	}
	k.reportDoubts(l, doubts)

	need, undecided := match.need()
	k.Rule = match.Rule.Name
	switch {
	case match.Rule.deny:
		k.stop(Denied, k.compose(l, request, match.Rule.Need().Why.String()).Or(messages.DeniedByRule), nil)
		return terms
	case undecided != nil:
		k.Rule = undecided.Name
		k.stop(Failed, messages.New(messages.RulesUndecided), errUndecided)
		return terms
	}

	// From here on, what is needed only rises.
	terms.Summary, terms.Wording = k.summary(l, files)
	terms.Rule, terms.Need = k.Rule, need
	if repeat {
		terms.Need.Confirm = terms.Need.Confirm || terms.Need.Quorum == 0
		terms.Need.Why = messages.Join(terms.Need.Why, messages.New(messages.AlreadySucceeded))
	}
	if k.request.Customer.ByMail() { // a forged mail can ask, but only the mailbox's owner can confirm
		terms.Need.Confirm = true
	}
	if k.tool.Policy.ReviewAll && terms.Need.Quorum == 0 {
		requireReview(&terms, messages.New(messages.ReviewAll))
	}
	for _, d := range slices.Concat(doubts, k.watchDoubts(), k.relatedDoubts(l, c, terms.After)) {
		terms.Doubts = messages.Join(terms.Doubts, d.text)
		requireReview(&terms, d.text.WithCause(d.cause))
	}
	return terms
}

// match evaluates the rules. If they fail as a whole, any of them might have denied.
func (k *Check) match(l Ledger, r Request) Match {
	if k.tool.Write.Rules == nil {
		return Match{}
	}
	match, err := evaluate(l, k.tool.Write.Rules, r)
	if err != nil {
		return Match{Failed: []FailedRule{{Rule{deny: true}, err}}}
	}
	if match.ReasonErr != nil {
		l.Log.Error("a rule's reason could not be made", "tool", k.tool.Name, "error", match.ReasonErr)
	}
	return match
}

// reportDoubts tells the log and staff what could not be evaluated.
func (k *Check) reportDoubts(l Ledger, doubts []doubt) {
	k.Cause = nil
	for _, d := range doubts {
		if d.cause != nil {
			l.Log.Error("part of a gate could not be evaluated", "tool", k.tool.Name, "what", d.text.String(), "error", d.cause)
			k.Cause = messages.Join(k.Cause, d.text.WithCause(d.cause))
		}
	}
}

// need returns the consent that satisfies the rule that matched, and every rule that
// might have. If there is none, it returns the failed rule that stands in the way.
func (m Match) need() (need action.Need, undecided *Rule) {
	need = m.Rule.Need()
	for _, failed := range m.Failed {
		var ok bool
		if need, ok = need.And(failed.Rule.Need()); !ok || failed.Rule.deny {
			return need, &failed.Rule
		}
	}
	return need, nil
}

// requireReview makes a write need at least one reviewer, beside whoever it needs already.
func requireReview(terms *action.Terms, why messages.Text) {
	terms.Need.Quorum, terms.Need.Why = max(terms.Need.Quorum, 1), messages.Join(terms.Need.Why, why)
}
