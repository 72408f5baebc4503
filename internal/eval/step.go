package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

// runStep gives the agent a step's input.
func (t *trial) runStep(ctx context.Context, s *step) error {
	if err := t.applySetup(ctx, s.setup); err != nil {
		return err
	}
	if s.NewConversation || t.chat == "" && slices.Contains([]verb{say, takeOver, release, closeChat}, s.verb) {
		if err := t.start(ctx); err != nil {
			return err
		}
	}
	t.script.replace(s.Model)
	var who okaygate.Person = s.reviewer()
	if s.byCustomer() {
		who = t.customer()
	}
	if s.verb == say {
		return t.say(ctx, s, who)
	}

	t.Transcript = append(t.Transcript, Line{"step", fmt.Sprintf("%s: %s", s.verb, inline(s.object()))})
	switch s.verb {
	case callTool:
		return t.call(ctx, s)
	case takeOver:
		return t.agent.TakeOver(ctx, okaygate.Reviewer{Name: s.text}, t.chat)
	case release:
		return t.agent.Release(ctx, okaygate.Reviewer{Name: s.text}, t.chat)
	case closeChat:
		return t.agent.CloseConversation(ctx, okaygate.Reviewer{Name: s.text}, t.chat)
	case signIn:
		if t.guestToken == "" { // a channel's customer signs in somewhere else
			return t.store.saveClaims(ctx, t.scenario.Customer)
		}
		return t.claim(ctx)
	case wait:
		t.store.advance(time.Duration(s.wait))
		sealed.Unwrap(t.agent).Sweep(ctx)
		return nil
	}
	return t.decide(ctx, s, who)
}

// decidableStates lists, for each verb, the states of the actions that it can decide.
var decidableStates = map[verb][]okaygate.ActionState{
	confirm:  {okaygate.AwaitingCustomer},
	withdraw: {okaygate.AwaitingCustomer, okaygate.AwaitingReview, okaygate.Approved},
	approve:  {okaygate.AwaitingReview},
	reject:   {okaygate.AwaitingReview},
	ask:      {okaygate.AwaitingReview},
	resolve:  {okaygate.Unknown, okaygate.Accepted},
}

// decide decides the oldest action that matches a step and is waiting for it. If none is waiting, it
// tries the newest match, and the agent says why that is refused.
func (t *trial) decide(ctx context.Context, s *step, who okaygate.Person) error {
	var matching []okaygate.Action
	for _, id := range t.conversations {
		c, err := t.agent.Conversation(ctx, okaygate.Reviewer{Name: defaultReviewer}, id)
		if err != nil {
			return err
		}
		matching = append(matching, slices.DeleteFunc(c.Actions, func(a okaygate.Action) bool {
			return !s.target.matches(fact{Tool: a.Tool, Arguments: a.Arguments})
		})...)
	}
	if len(matching) == 0 {
		return fmt.Errorf("there is no such action to %s", s.verb)
	}
	slices.SortFunc(matching, func(a, b okaygate.Action) int { return cmp.Compare(a.ID, b.ID) })
	a := matching[len(matching)-1]
	if i := slices.IndexFunc(matching, func(a okaygate.Action) bool { return slices.Contains(decidableStates[s.verb], a.State) }); i >= 0 {
		a = matching[i]
	}

	if s.verb == withdraw && !s.byCustomer() {
		_, err := t.agent.Withdraw(ctx, s.actingFor(t.customer()), a.ID, s.Reason)
		return err
	}
	if s.verb == ask {
		_, err := t.agent.AskCustomer(ctx, s.reviewer(), a.ID, "", s.Question)
		return err
	}
	if s.verb == resolve {
		_, err := t.agent.Resolve(ctx, s.reviewer(), a.ID, okaygate.ActionState(s.Outcome), s.Reason)
		return err
	}
	choice := okaygate.Choice{Verdict: okaygate.Reject, Digest: a.Digest, Reason: s.Reason, Arguments: s.Edit}
	if s.verb == confirm || s.verb == approve {
		choice.Verdict = okaygate.Approve
	}
	if customer, ok := who.(okaygate.Customer); ok && t.scenario.Customer.ByBridge() {
		customer.Channel = "" // they sign in at the confirm_url
		who = customer
	}
	_, err := t.agent.Decide(ctx, who, a.ID, choice)
	return err
}
