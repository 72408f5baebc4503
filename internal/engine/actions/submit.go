package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// A Submission is a call that has been through the slow part of its gate. Nothing is
// stored, and no action exists, until [Submission.Save].
type Submission struct {
	s      *Service
	call   record.Call
	tool   *gate.Tool // nil if there is no such tool
	check  *gate.Check
	result string // of a read

	// OnlyIf, if it is set, must accept the action that a write would make. Otherwise the call is only a preview.
	OnlyIf func(*action.Action) bool
}

// A Result is what came of a submission.
type Result struct {
	// Call is as it was stored. It has either an Action, or a Status and an Answer.
	Call *record.Call

	// Equal is the open action that asks the same, if the call's status is [record.Duplicate].
	Equal *action.Action
}

// Submit takes a call to its tool's gate, which validates and authorizes it. A read also
// runs now. A write never does: it runs later, once its action is approved.
//
// Submit may call backends, so it is done outside any transaction. The caller then saves
// the submission in a transaction of its own, together with whatever else it must store.
func (s *Service) Submit(ctx context.Context, from record.Origin, tool string, arguments json.RawMessage) *Submission {
	sub := &Submission{s: s, call: record.Call{Origin: from, Tool: tool, Arguments: arguments}, tool: s.cfg.Tools.Callable(tool, from.Caller)}
	if sub.tool == nil {
		reason := messages.New(messages.UnknownTool, "tool", fmt.Sprintf("%.80q", tool))
		sub.check = &gate.Check{Stop: &gate.Stop{Kind: gate.Invalid, Reason: reason}}
		return sub
	}
	if from.Caller == nil { // a chat shows what its model is doing, and not what staff look up
		s.db.Hub().Publish(from.Conversation, live.News{Kind: live.Progress, Tool: tool})
	}
	if sub.IsWrite() {
		sub.check = sub.tool.Inspect(ctx, from.Customer, arguments)
	} else {
		ctx, end := s.tel.Spans.Tool(ctx, from.Conversation, tool, from.ID)
		sub.check, sub.result = sub.tool.Read(ctx, from.Customer, arguments)
		end(string(statusOf(sub.check)))
	}
	s.logCause(ctx, sub.check, tool, from.ID)

	if sub.call.Authorized = sub.check.Authorized; sub.check.Arguments != nil {
		sub.call.Arguments = sub.check.Arguments
	}
	return sub
}

// IsWrite reports whether the call is of a write.
func (sub *Submission) IsWrite() bool { return sub.tool != nil && sub.tool.Write != nil }

// Fail makes the call fail, whatever its gate has found so far.
func (sub *Submission) Fail(reason messages.Text) {
	sub.check.Stop = &gate.Stop{Kind: gate.Failed, Reason: reason}
}

// Call returns the call as the gate has left it so far, for [Service.Decline].
func (sub *Submission) Call() record.Call { return sub.call }

// Save finishes the first check and stores the call. For a write, it applies the rules,
// and makes an action unless they deny it or an equal action is open.
//
// The transaction must hold the customer's lock, and the call's conversation must be
// theirs. If the transaction fails, Save can be called again in another.
func (sub *Submission) Save(tx *txn.Tx) (Result, error) {
	s, call, k := sub.s, new(sub.call), new(*sub.check) // copies, in case Save is called again
	c, err := tx.ConversationForUpdate(call.Conversation)
	if err != nil {
		return Result{}, err
	}
	if c.Customer.ID != call.Customer.ID || c.Customer.ID != tx.Customer {
		return Result{}, store.NotFound("conversation", c.ID)
	}
	var p gate.Proposal
	if sub.IsWrite() {
		if p, err = s.propose(tx, c, call, k); err != nil {
			return Result{}, err
		}
	}
	call.Rule, call.Cause = k.Rule, k.Cause
	if sub.IsWrite() && statusOf(k) == record.Failed {
		call.Cause = call.Cause.Or(messages.RecheckFailed)
	}

	switch {
	case p.Equal != nil:
		call.Repeats = p.Equal.ID
		follow(tx, p.Equal, call.Caller)
		s.endCall(tx, call, record.Duplicate, messages.Join(messages.New(messages.AlreadyOpen), p.Equal.Status()))
	case k.Stop != nil:
		call.Repeats = p.Repeats
		s.endCall(tx, call, statusOf(k), k.Stop.Reason)
	case p.Action != nil && sub.OnlyIf != nil && !sub.OnlyIf(p.Action):
		call.Preview = &action.Preview{Terms: p.Action.Terms, Repeats: p.Action.Repeats}
		s.endCall(tx, call, record.Previewed, messages.New(messages.OnlyPreviewed))
	case p.Action != nil:
		err = s.create(tx, call, p)
	default:
		if sub.tool.Sources != nil {
			call.Sources = sub.tool.Sources(sub.result)
		}
		s.endCall(tx, call, record.Succeeded, messages.Literal(sub.result))
	}
	return Result{call, p.Equal}, err
}

// propose applies the rules to a write. If that makes no action, the call keeps what the gate saw, for back-tests.
func (s *Service) propose(tx *txn.Tx, c *record.Conversation, call *record.Call, k *gate.Check) (gate.Proposal, error) {
	ledger, err := s.ledger(tx.Tx, s.cfg.Tools[call.Tool], c.Customer.ID, c.ID)
	if err != nil {
		return gate.Proposal{}, err
	}
	from := action.Origin{Customer: call.Customer, Actors: slices.Clone(c.Actors), Conversation: c.ID, Reply: call.Reply, Call: call.ID, Tool: call.Tool}
	from.Caller, from.CallerReason, from.Locale = call.Caller, call.CallerReason, c.Locale
	if call.Caller == nil || call.Caller.AsReviewer() != nil { // an agent has no part in the chat
		call.Attachments, from.Attachments = c.Attachments, c.Attachments
	}
	p, err := k.Propose(record.NewID("act"), from, ledger)
	if p.Action == nil {
		call.Checked = &record.Checked{At: tx.Now}
		call.Checked.SubjectID, call.Checked.Subject = k.Subject()
	}
	return p, err
}

// follow lets a caller read an action that someone else had asked for already.
func follow(tx *txn.Tx, a *action.Action, by *identity.Caller) {
	if by != nil && !a.AskedBy(by) {
		a.Followers = append(a.Followers, by.Label())
		tx.SaveAction(a)
	}
}

// create stores a new action, and withdraws the unconfirmed actions that it replaces.
func (s *Service) create(tx *txn.Tx, call *record.Call, p gate.Proposal) error {
	for _, old := range p.Replaces {
		if err := s.change(tx, old, func() error { return old.Replace(tx.Now) }); err != nil {
			return err
		}
	}
	call.Action = p.Action.ID
	s.saveCall(tx, call, record.MadeAction)
	return s.saveChange(tx, action.Action{}, p.Action)
}

// Decline stores a call that its caller has decided not to go on with. The call makes no action.
func (s *Service) Decline(tx *txn.Tx, call record.Call, status record.Status, reason messages.Text) *record.Call {
	s.endCall(tx, &call, status, reason)
	return &call
}

// endCall stores a call that makes no action.
func (s *Service) endCall(tx *txn.Tx, call *record.Call, status record.Status, answer messages.Text) {
	call.Status, call.Answer = status, answer
	if s.cfg.Tools.Write(call.Tool) != nil {
		stats.Stopped(tx, call)
	}
	s.saveCall(tx, call, status)
}

func (s *Service) saveCall(tx *txn.Tx, call *record.Call, status record.Status) {
	tx.SaveCall(call)
	tool, known := call.Tool, s.cfg.Tools[call.Tool] != nil
	auditCall(tx, call, status, known)
	if !known {
		tool = "(unknown)" // the name is the caller's own text
	}
	tx.AfterCommit(func() {
		s.tel.Metrics.Call(tool, string(status))
		s.tel.Log.Info("a call was judged", "conversation", call.Conversation, "id", call.ID, "tool", tool, "status", status)
	})
}

// statusOf returns the status of a call that makes no action.
func statusOf(k *gate.Check) record.Status {
	switch {
	case k.Stop == nil:
		return record.Succeeded
	case k.Stop.Kind == gate.Invalid:
		return record.Invalid
	case k.Stop.Kind == gate.Denied:
		return record.Denied
	}
	return record.Failed
}
