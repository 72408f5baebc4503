package turns

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

const maxParallelCalls = 8

// submitCalls takes a reply's calls to their gates, side by side. One transaction
// then saves them in the order in which the model made them.
func (s *Service) submitCalls(id, locale string, calls []*record.Call) worker.Step {
	return func(ctx context.Context) worker.Outcome {
		ctx = s.db.Hub().Interruptible(gate.WithLocale(ctx, locale), id)
		tooMany := len(calls) > s.cfg.Calls
		submissions := make([]*actions.Submission, len(calls))
		var group errgroup.Group
		group.SetLimit(maxParallelCalls)
		for i := 0; !tooMany && i < len(calls); i++ {
			group.Go(func() error {
				submissions[i] = s.actions.Submit(ctx, calls[i].Origin, calls[i].Tool, calls[i].Arguments)
				return nil
			})
		}
		_ = group.Wait()
		interrupted := ctx.Err() != nil

		return func(tx *txn.Tx) (worker.Step, error) {
			c, err := tx.ConversationForUpdate(id)
			if err != nil || interrupted || !c.CheckingCalls || c.PendingCalls[0] != calls[0].ID {
				return nil, err
			}
			c.CheckingCalls = false
			for i, call := range calls {
				if tooMany {
					s.addEntry(c, s.actions.Decline(tx, *call, record.Invalid, messages.New(messages.TooManyCalls, "limit", s.cfg.Calls)))
				} else if err := s.saveCall(tx, c, submissions[i]); err != nil {
					return nil, err
				}
			}
			if c.Human != nil {
				return nil, s.interrupt(tx, c)
			}
			return nil, nil
		}
	}
}

// saveCall saves a submission, and tells the customer about a write that made no action.
// A call that did make one is reported by [Service.ActionChanged].
func (s *Service) saveCall(tx *txn.Tx, c *record.Conversation, sub *actions.Submission) error {
	if sub.IsWrite() && c.Human != nil { // an earlier call in this reply handed over
		s.drop(tx, c, sub.Call())
		return nil
	}
	if sub.Call().Tool == gate.HandOver && c.Human == nil && guestQueueFull(tx, c) {
		sub.Fail(messages.New(messages.GuestQueueFull))
	}
	result, err := sub.Save(tx)
	call := result.Call
	if err != nil || call.Action != "" {
		return err
	}
	s.addEntry(c, call)
	keepSources(c, call)

	switch {
	case call.Tool == gate.SignIn && call.Status == record.Succeeded, call.Answered(messages.NotForGuests), call.Answered(messages.GuestQueueFull):
		offerSignIn(tx, c)
	case sub.IsWrite() && (call.Status == record.Denied || call.Status == record.Failed):
		addNotice(tx, c, stoppedNotice(call), "")
	case result.Equal != nil && result.Equal.Conversation != c.ID:
		c.Turn.OpenElsewhere = true
		addNotice(tx, c, messages.New(messages.ActionOpenElsewhere, "summary", result.Equal.Describe()), result.Equal.ID)
	case call.Tool == gate.HandOver && call.Status == record.Succeeded && c.Human == nil:
		var in handOverInput
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return err
		}
		s.handOver(tx, c, messages.Literal(in.Reason))
	}
	return nil
}

// drop ends a call whose turn has been stopped.
func (s *Service) drop(tx *txn.Tx, c *record.Conversation, call record.Call) {
	s.addEntry(c, s.actions.Decline(tx, call, record.Dropped, messages.New(messages.CallDropped)))
}

// addEntry adds a call that made no action to the turn.
func (s *Service) addEntry(c *record.Conversation, call *record.Call) {
	c.BeginTurn().SetEntry(record.Entry{Call: call.ID, Write: s.tools.Write(call.Tool) != nil, Status: call.Status, Note: callNote(call)})
}

// callNote describes a call in a turn's result, which the customer may read. It leaves
// out what the tool returned, the tool's error message, and the model's note to staff.
func callNote(call *record.Call) messages.Text {
	switch {
	case gate.IsBuiltIn(call.Tool):
		return messages.Literal(call.Tool)
	case call.Sources != nil:
		return searchNote(call)
	case call.Status == record.Succeeded, call.Status == record.Failed:
		return messages.Literal(call.Tool + " " + string(call.Arguments))
	case call.Status == record.Duplicate:
		return messages.New(messages.CallDuplicate, "tool", call.Tool)
	}
	return messages.New(messages.CallStopped, "tool", fmt.Sprintf("%.80s", call.Tool), "reason", call.Answer)
}

func pendingCalls(tx *txn.Tx, c *record.Conversation) ([]*record.Call, error) {
	calls := make([]*record.Call, len(c.PendingCalls))
	for i, id := range c.PendingCalls {
		var err error
		if calls[i], err = tx.Call(id); err != nil {
			return nil, err
		}
	}
	return calls, nil
}
