package turns

import (
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
)

// This file builds the history that the model is sent. It is stored as the bytes that
// were sent, because Claude's thinking and its prompt cache depend on all that came before.

// updateHistory adds one user message to the history. It has the results of the pending
// calls, in the order of the calls, and then all the input that the model has not been sent.
func (s *Service) updateHistory(tx *txn.Tx, c *record.Conversation) error {
	calls, err := pendingCalls(tx, c)
	if err != nil {
		return err
	}
	var blocks []block
	for _, call := range calls {
		var a *action.Action
		if call.Action != "" {
			if a, err = tx.Action(call.Action); err != nil {
				return err
			}
		}
		blocks = append(blocks, resultBlock(call, a))
	}

	unsent, err := tx.Events(c.ID, c.LastSent, c.LastEvent, record.KindMessage, record.KindUpdate)
	if err != nil {
		return err
	}
	for _, e := range unsent {
		switch {
		case e.Kind == record.KindUpdate:
			blocks = append(blocks, textBlock(e.Update))
		case e.Message.About != "" && e.Message.Role == record.Staff:
			blocks = append(blocks, textBlock(marked(staffAsked, e.Message.Text.String())))
		case e.Message.About != "":
			blocks = append(blocks, textBlock(marked(customerAnswered, e.Message.Text.String())))
			blocks = append(blocks, fileBlocks(e.Message)...)
		case e.Message.Role == record.Staff:
			blocks = append(blocks, textBlock(marked(staffWrote, e.Message.Text.String())))
		case e.Message.Role == record.Customer:
			blocks = append(append(blocks, customerBlocks(e.Message)...), textBlock(sentAt(e.At, s.cfg.Zone)))
			if c.Turn != nil {
				c.Turn.Steps = 0
			}
		}
	}

	if len(blocks) > 0 {
		tx.Append(c, record.KindUser, blocks)
	}
	c.PendingCalls, c.LastSent = nil, c.LastEvent
	return nil
}

// history reads the events that the model is sent, up to an event.
func (s *Service) history(tx *txn.Tx, c *record.Conversation, upTo int64) ([]record.Event, error) {
	if err := tx.KeepLog(c.ID); err != nil {
		return nil, err
	}
	events, err := tx.Events(c.ID, 0, upTo, record.KindUser, record.KindAssistant)
	return slices.DeleteFunc(events, func(e record.Event) bool { return c.Omits(e.Seq) }), err
}

// request puts together what the model is to answer.
func (s *Service) request(tx *txn.Tx, c *record.Conversation) (model.Request, error) {
	prompt := s.prompt
	events, err := s.history(tx, c, c.AskingUpTo)
	if err == nil && c.Prompt != s.promptID {
		prompt, err = tx.Prompt(c.Prompt)
	}
	if err != nil {
		return model.Request{}, err
	}
	history := make([]model.Message, len(events))
	for i, e := range events {
		history[i] = model.Message{Assistant: e.Kind == record.KindAssistant, Content: e.Content}
	}
	return model.Request{
		Prompt: *prompt, Preamble: c.Preamble, Customer: c.Customer.ID, History: history, Concessions: c.Concessions,
		NoQuickRetries: c.BeginTurn().Outage.Tries > 0,
	}, nil
}

// A block is a content block of a user message.
type block struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"` // of a file; see [model.FileBlock]
	Text      string `json:"text,omitzero"`
	ToolUseID string `json:"tool_use_id,omitzero"`
	Content   string `json:"content,omitzero"`
	IsError   bool   `json:"is_error,omitzero"`
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

// resultBlock gives the model a call's result, from its action if it made one.
func resultBlock(call *record.Call, a *action.Action) block {
	b := block{Type: "tool_result", ToolUseID: call.UseID}
	switch {
	case a == nil && call.Status == record.Duplicate:
		b.Content = marked(call.Answer.String(), "")
	case a == nil:
		b.Content, b.IsError = escape(call.Answer.String()), call.Status != record.Succeeded
	case a.State == action.Succeeded && !a.Edited():
		b.Content = escape(a.Outcome.Result)
	default:
		b.Content = marked(describe(a))
		b.IsError = a.State == action.Unknown || !a.State.Open() && a.State != action.Succeeded
	}
	if strings.TrimSpace(b.Content) == "" {
		b.Content = marked(emptyResult, "")
	}
	return b
}
