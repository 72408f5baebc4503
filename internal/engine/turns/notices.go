package turns

import (
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// notify adds a notice with no parameters to the chat.
func notify(tx *txn.Tx, c *record.Conversation, code messages.Code) {
	addNotice(tx, c, messages.New(code), "")
}

// addNotice adds a notice to the chat. The ID is that of the action that it is about, if any.
func addNotice(tx *txn.Tx, c *record.Conversation, text messages.Text, actionID string) {
	tx.AddMessage(c, &record.Message{ID: record.NewID("msg"), Role: record.Notice, Text: text, Action: actionID})
}

// actionNote describes an action in a turn's result. Programs read that too, so a write
// with no summary is given by its tool and exact arguments, as a read is.
func actionNote(a *action.Action) messages.Text {
	if a.Wording.IsRequest() {
		return messages.Literal(a.Summary)
	}
	return a.Describe()
}

// stoppedNotice tells the customer about a write that made no action. It has no summary,
// which might describe someone else's record.
func stoppedNotice(call *record.Call) messages.Text {
	switch call.Status {
	case record.Invalid:
		return messages.New(messages.WriteInvalid)
	case record.Duplicate:
		return messages.New(messages.WriteStopped, "tool", call.Tool, "reason", messages.New(messages.NoteOpen))
	}
	return messages.New(messages.WriteStopped, "tool", call.Tool, "reason", call.Answer)
}

// ActionChanged tells the customer, the model and the turn about a change to an action.
func (s *Service) ActionChanged(tx *txn.Tx, change actions.Change) error {
	a, c := change.Action, change.Conversation
	if change.Delayed && a.NotTaken <= 1 { // once is enough, however often it is sent again
		addNotice(tx, c, messages.New(messages.ActionDelayed, "summary", a.Describe()), a.ID)
	}
	if !change.Moved {
		return nil
	}
	pending := slices.Contains(c.PendingCalls, a.Call)
	ended := !a.State.Open() || a.State == action.Unknown
	if c.Caller == "" && (pending || ended || a.Busy() || c.Turn != nil) {
		c.BeginTurn().SetEntry(record.Entry{Call: a.Call, Write: true, Status: record.Status(a.State), Note: actionNote(a)})
	}
	if a.Busy() || change.Delayed {
		return nil // its outcome comes next, and that gets the notice
	}
	addNotice(tx, c, a.Notice(), a.ID)
	switch {
	case pending: // the model will get the state as the call's result
		return nil
	case c.Caller != "":
		return nil
	case a.Caller != nil: // the model need not answer, since the customer has the notice
		tx.Append(c, record.KindUpdate, staffUpdate(a))
		return nil
	}
	call, err := tx.Call(a.Call)
	if err != nil {
		return err
	}
	tx.Append(c, record.KindUpdate, lateUpdate(call, a, c.Omits(call.Reply)))
	// The model need not answer the news that it replaced an action itself.
	c.HasInput = c.HasInput || ended && !c.Silent() && !a.Replaced()
	return nil
}
