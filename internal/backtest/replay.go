package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/record"
)

// replay judges one customer's calls that were writes, or would be now.
func replay(ctx context.Context, tools func(name string) *gate.Tool, h engine.History) []Finding {
	var calls []past
	for _, call := range h.Calls {
		p, tool := past{call, h.Versions[call.Action]}, tools(call.Tool)
		metGate := call.Status != "" && call.Status != record.Dropped
		if p.wasWrite() || metGate && tool != nil && tool.Write != nil {
			calls = append(calls, p)
		}
	}
	slices.SortStableFunc(calls, func(a, b past) int { return a.recorded().At.Compare(b.recorded().At) })

	var l ledger
	findings := make([]Finding, len(calls))
	for i, p := range calls {
		f, tool := p.finding(), tools(p.Tool)
		switch {
		case tool == nil:
			f.Now = Verdict{Then: Deny, Why: "There is no such tool."}
		case tool.Write == nil:
			f.Now = Verdict{Then: Allow, Why: "The tool is now a read, which has no rules."}
		default:
			f.Now, f.Unjudged = l.judge(ctx, tool, p)
		}
		if f.Overruled != "" && f.Was.Then != Review && f.Now.Then != Review && !f.Now.stops() {
			f.Unjudged = cmp.Or(f.Unjudged, "It went to review only at its second check, which is not replayed.")
		}
		f.outvoted = p.hadEnough(action.Need{Role: f.Now.Role, Quorum: f.Now.Quorum})
		if f.Unjudged != "" {
			f.Now = Verdict{}
		}
		findings[i] = f
	}
	return findings
}

// judge returns the candidate's verdict on a call, or why it can't be told, and
// enters what would have come of the call.
func (l *ledger) judge(ctx context.Context, tool *gate.Tool, p past) (now Verdict, unjudged string) {
	call := p.recorded()
	check := tool.Replay(ctx, call)
	if unjudged := lacks(check, call); unjudged != "" {
		l.enterUnjudged(tool, p)
		return Verdict{}, unjudged
	}

	sure, all, doubt := l.at(tool, p.Conversation, call.At)
	now, proposal := propose(*check, p, call.At, all)
	made := proposal.Action
	if doubt != "" {
		if without, other := propose(*check, p, call.At, sure); !now.same(without) {
			unjudged = fmt.Sprintf("It is %v if %s went ahead, and %v if not.", now, doubt, without)
			made = cmp.Or(made, other.Action)
		}
	}
	if made != nil && gate.RulesFailed(made.Terms) && (p.versions == nil || !gate.RulesFailed(p.versions[0].Terms)) {
		unjudged = "A rule or total can't be evaluated on what was recorded. Live, that means review."
	}
	l.replace(p, proposal.Action == nil, proposal.Replaces)
	if made != nil {
		l.enter(ctx, tool, p, made, unjudged != "")
	}
	return now, unjudged
}

// lacks says what keeps the record from standing in for the backend, if anything does.
func lacks(check *gate.Check, call gate.Recorded) string {
	switch {
	case check.Stop == nil || check.Stop.Cause == nil || check.Stop.Kind == gate.Invalid:
		return ""
	case !errors.Is(check.Stop.Cause, gate.ErrNotRecorded):
		return fmt.Sprintf("It can't be evaluated on what was recorded (%v).", check.Stop.Cause)
	case call.Subject == nil:
		return "Its subject was not recorded: none was fetched, or it was not the customer's."
	}
	return "The candidate would fetch another subject, or more of it, than was recorded: " + call.SubjectID + "."
}

// propose ends a copy of a check. The proposal has no action if the call makes none.
func propose(check gate.Check, p past, at time.Time, actions []*action.Action) (Verdict, gate.Proposal) {
	from := action.Origin{Customer: p.Customer, Conversation: p.Conversation, Reply: p.Reply, Call: p.ID, Tool: p.Tool}
	proposal, _ := check.Propose(cmp.Or(p.Action, p.ID), from, gateLedger(at, actions)) // a new action can always take its first state
	switch {
	case check.Stop != nil:
		return Verdict{Then: Deny, Rule: check.Rule, Why: check.Stop.Words}, proposal
	case proposal.Equal != nil:
		return Verdict{Then: Duplicate, Why: "It asks the same as " + proposal.Equal.ID + "."}, proposal
	}
	return verdictOn(proposal.Action.Terms), proposal
}

func gateLedger(at time.Time, actions []*action.Action) gate.Ledger {
	return gate.Ledger{Now: at, Locked: time.Now(), Log: slog.New(slog.DiscardHandler), Actions: actions}
}
