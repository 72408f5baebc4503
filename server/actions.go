package server

import (
	"context"
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate"
)

type actionQuery struct {
	State    okaygate.ActionState `query:"state"`
	Customer string               `query:"customer"`
	Tool     string               `query:"tool"`
	Stuck    bool                 `query:"stuck" doc:"Only the approved, running and accepted actions that are held up. Each has a cause."`
	Query    string               `query:"q" maxLength:"200" doc:"Words that must all be in the summary, the tool, the arguments, or the customer's ID, name or email."`
	From     time.Time            `query:"from" doc:"The action was made at this time or later."`
	Until    time.Time            `query:"until" doc:"The action was made before this time."`
	Cursor   string               `query:"cursor" pattern:"^act_[0-9a-z]{26}$" patternDescription:"the next of the page before"`
	Limit    int                  `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (h *Handler) listActions(ctx context.Context, who okaygate.Reviewer, q *actionQuery) (*reply[page[okaygate.Action]], error) {
	f := okaygate.ActionFilter{State: q.State, Customer: q.Customer, Tool: q.Tool, Stuck: q.Stuck, Query: q.Query, From: q.From, Until: q.Until, After: q.Cursor, Limit: q.Limit}
	return newReply(pageOf(h.agent.ActionPage(ctx, who, f)))
}

type confirmationQuery struct {
	Cursor string `query:"cursor" pattern:"^act_[0-9a-z]{26}$" patternDescription:"the next of the page before"`
}

// A confirmationList has its own name in the OpenAPI document, which generated clients use.
type confirmationList page[okaygate.Action]

func (h *Handler) listConfirmations(ctx context.Context, who okaygate.Customer, q *confirmationQuery) (*reply[confirmationList], error) {
	p, err := pageOf(h.agent.ConfirmationPage(ctx, who, q.Cursor))
	return newReply(confirmationList(p), err)
}

// maxActionWait is shorter than the minute after which many proxies end a request.
const maxActionWait = 50 * time.Second

type actionInput struct {
	ID       string `path:"id"`
	Customer string `header:"Okaygate-Customer" doc:"With an agent's key: the ID of the customer that it acts for."`
	Wait     bool   `query:"wait" doc:"Answer once the action has ended, or after 50 seconds."`
}

func (h *Handler) getAction(ctx context.Context, who any, in *actionInput) (*reply[okaygate.Action], error) {
	if in.Wait {
		h.waitForAction(ctx, who, in.ID)
		if err := h.recheck(ctx, exchangeOf(ctx).session); err != nil {
			return nil, err
		}
	}
	if person, ok := who.(okaygate.Person); ok {
		return newReply(h.agent.Action(ctx, person, in.ID))
	}
	return actionOf(h.agent.Poll(ctx, who.(okaygate.Caller), in.ID))
}

// waitForAction ignores errors, because the read that follows it reports any that last.
func (h *Handler) waitForAction(ctx context.Context, who any, id string) {
	ctx, done := h.extendTimeouts(ctx)
	defer done()
	ctx, cancel := context.WithTimeout(ctx, maxActionWait)
	defer cancel()
	if person, ok := who.(okaygate.Person); ok {
		_, _ = h.agent.WaitAction(ctx, person, id)
	} else {
		_, _ = h.agent.Await(ctx, who.(okaygate.Caller), id)
	}
}

func actionOf(result okaygate.CallResult, err error) (*reply[okaygate.Action], error) {
	if err != nil {
		return nil, err
	}
	return newReply(*result.Action, nil)
}

type choice struct {
	Verdict   okaygate.Verdict `json:"verdict"`
	Digest    string           `json:"digest" doc:"The action's digest, as it was shown."`
	Reason    string           `json:"reason,omitzero" doc:"The customer sees the reason for a rejection."`
	Arguments json.RawMessage  `json:"arguments,omitzero" doc:"From a reviewer who approves: an object that replaces the action's arguments as a whole."`
}

type decisionInput struct {
	ID       string `path:"id"`
	Customer string `header:"Okaygate-Customer" doc:"With an agent's key: the ID of the customer that it acts for."`
	Body     choice
}

func (h *Handler) decide(ctx context.Context, who any, in *decisionInput) (*reply[okaygate.Action], error) {
	if person, ok := who.(okaygate.Person); ok {
		return newReply(h.agent.Decide(ctx, person, in.ID, okaygate.Choice(in.Body)))
	}
	if in.Body.Verdict != okaygate.Reject || in.Body.Arguments != nil {
		return nil, errAgentOnlyProposes()
	}
	return actionOf(h.agent.Withdraw(ctx, who.(okaygate.Caller), in.ID, in.Body.Reason))
}

type resolution struct {
	Outcome string `json:"outcome" enum:"succeeded,failed"`
	Note    string `json:"note" doc:"What was found in the backend. Only staff see it."`
}

type resolutionInput struct {
	ID   string `path:"id"`
	Body resolution
}

func (h *Handler) resolve(ctx context.Context, who okaygate.Reviewer, in *resolutionInput) (*reply[okaygate.Action], error) {
	outcome := okaygate.ActionState(in.Body.Outcome)
	if exchangeOf(ctx).session.backend { // it may read nothing, so it gets back only what it sent
		sent := okaygate.Action{ID: in.ID, State: outcome, Arguments: json.RawMessage("{}"), Decisions: []okaygate.Decision{}}
		return newReply(sent, h.agent.Settle(ctx, in.ID, outcome, in.Body.Note))
	}
	return newReply(h.agent.Resolve(ctx, who, in.ID, outcome, in.Body.Note))
}

func (h *Handler) getCall(ctx context.Context, who okaygate.Reviewer, in *byID) (*reply[okaygate.CallRecord], error) {
	return newReply(h.agent.CallRecord(ctx, who, in.ID))
}
