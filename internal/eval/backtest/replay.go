package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/admin"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

// writes lists a customer's calls that were writes, or would be now.
func writes(tools gate.Tools, h admin.History) (calls []pastCall) {
	for _, call := range h.Calls {
		p, tool := pastCall{Call: call, versions: h.Versions[call.Action]}, tools[call.Tool]
		reachedGate := call.Status != "" && call.Status != record.Dropped && call.Status != record.Previewed
		if p.wasWrite() || reachedGate && tool != nil && tool.Write != nil {
			calls = append(calls, p)
		}
	}
	return calls
}

// replay checks calls in the order in which they were made.
func replay(ctx context.Context, tools gate.Tools, calls []pastCall) []Finding {
	slices.SortStableFunc(calls, func(a, b pastCall) int { return a.recorded().At.Compare(b.recorded().At) })

	ledgers, shared := map[string]*ledger{}, newSharedTotals(tools, calls)
	findings := make([]Finding, len(calls))
	for i, p := range calls {
		f, tool := p.finding(), tools.Callable(p.Tool, p.Caller)
		switch {
		case p.Answered(messages.ToolNotAllowed): // by the agent's key, which no config changes
			f.Now = f.Was
		case tool == nil:
			f.Now = Verdict{Then: Deny, Why: "There is no such tool."}
		case tool.Write == nil:
			f.Now = Verdict{Then: Allow, Why: "The tool is now a read, which has no rules."}
		case p.Answered(messages.CheckTooSlow):
			f.Unjudged = "Its check took longer than limits.call_wait."
		default:
			if ledgers[p.Customer.ID] == nil {
				ledgers[p.Customer.ID] = &ledger{tools: tools, shared: shared}
			}
			f.Now, f.Unjudged = ledgers[p.Customer.ID].check(ctx, tool, p)
		}
		if f.Overruled != "" && f.Was.Then != Review && f.Now.Then != Review && !f.Now.stops() {
			f.Unjudged = cmp.Or(f.Unjudged, "It went to review only at its second check, which is not replayed.")
		}
		f.enoughApprovals = p.hadEnough(action.Need{Role: f.Now.Role, Quorum: f.Now.Quorum})
		if f.Unjudged != "" {
			f.Now = Verdict{}
		}
		findings[i] = f
	}
	return findings
}

// check returns the candidate's verdict on a call, or the reason why there is none. It adds what would
// have happened to the ledger.
func (l *ledger) check(ctx context.Context, tool *gate.Tool, p pastCall) (now Verdict, unjudged string) {
	call, check := p.recorded(), p.check
	if check == nil {
		check = tool.Replay(ctx, call)
	}
	certain, all, uncertainID := l.at(tool, p)
	with, without := gateLedger(l.tools, call.At, all), gateLedger(l.tools, call.At, certain)
	with.Memo, without.Memo = &l.memo, &l.memo
	if unjudged := missingData(check, call); unjudged != "" {
		// Unlike the model's, a caller's call is attached to an equal action whatever its subject is.
		if verdict, _ := propose(check, p, without); verdict.Then == Duplicate {
			return verdict, ""
		}
		l.addUnjudged(tool, p)
		return Verdict{}, unjudged
	}

	with.Others, without.Others = l.shared.sum(l, call.At, &uncertainID), l.shared.sum(l, call.At, nil)
	copied := *check
	now, proposal := propose(&copied, p, with)
	made := proposal.Action
	if uncertainID != "" {
		if verdict, other := propose(check, p, without); !now.same(verdict) {
			unjudged = fmt.Sprintf("It is %v if %s went ahead, and %v if not.", now, uncertainID, verdict)
			made = cmp.Or(made, other.Action)
		}
	}
	if len(copied.Cause) > 0 && len(p.Cause) == 0 && now.Then != Deny && now.Then != Duplicate {
		unjudged = "A rule or total can't be evaluated on what was recorded. " + copied.Cause.String()
	}
	l.replace(p, proposal.Action == nil, proposal.Replaces)
	if made != nil {
		l.addCall(ctx, tool, p, made, unjudged != "")
	} else if unjudged != "" {
		l.addUnjudged(tool, p)
	}
	return now, unjudged
}

// missingData says why the record can't replace the backend for this check, or returns "" if it can.
func missingData(check *gate.Check, call gate.Recorded) string {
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

// propose finishes a check. The proposal has no action if the call makes none.
func propose(check *gate.Check, p pastCall, l gate.Ledger) (Verdict, gate.Proposal) {
	from := action.Origin{Customer: p.Customer, Conversation: p.Conversation, Reply: p.Reply, Call: p.ID, Tool: p.Tool, Caller: p.Caller}
	from.Attachments = p.Attachments
	proposal, _ := check.Propose(cmp.Or(p.Action, p.ID), from, l) // a new action can always take its first state
	switch {
	case proposal.Equal != nil:
		return Verdict{Then: Duplicate, Why: "It asks the same as " + proposal.Equal.ID + "."}, proposal
	case check.Stop != nil && check.Stop.Kind == gate.Failed:
		return Verdict{Then: Failed, Rule: check.Rule, Why: check.Cause.String()}, proposal
	case check.Stop != nil:
		return Verdict{Then: Deny, Rule: check.Rule, Why: check.Stop.Reason.String()}, proposal
	}
	return verdictOf(proposal.Action.Terms), proposal
}

var discard = slog.New(slog.DiscardHandler)

// gateLedger returns a ledger for the gate, with no other customer's actions.
func gateLedger(tools gate.Tools, at time.Time, actions []*action.Action) gate.Ledger {
	return gate.Ledger{
		Now: at, Replayed: true, Log: discard, Actions: actions,
		Tools: tools, Others: func(gate.Share) *big.Rat { return new(big.Rat) },
	}
}
