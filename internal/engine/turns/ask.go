package turns

import (
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
)

// This file lets a reviewer ask the customer about an action, while the model keeps the conversation.

// Ask sends a reviewer's question to the chat of an action that waits for review, and returns the
// action. If they have used the key in that chat before, it stores nothing.
func (s *Service) Ask(ctx context.Context, r identity.Reviewer, actionID, key, text string) (*action.Action, error) {
	key, err := acceptInput("the question", r, key, &text, min(s.cfg.MessageChars, action.MaxQuestionChars))
	if err != nil {
		return nil, err
	}
	a, err := s.actions.Get(ctx, r, actionID)
	if err != nil {
		return nil, err
	}
	err = s.updateConversation(ctx, r, a.Conversation, func(tx *txn.Tx, c *record.Conversation) (err error) {
		if a, err = tx.Action(actionID); err != nil {
			return err
		}
		if m, _, err := sentWithKey(tx, c, key, text); m.ID != "" || err != nil {
			return err
		}
		switch {
		case c.Caller != "":
			return fault.New(fault.ErrConflict, "the action was not asked for in a chat, so the customer can't be asked")
		case c.Closed:
			return fault.New(fault.ErrConflict, "the action's conversation is closed, so the customer can't be asked")
		}
		m := record.Message{ID: record.NewID("msg"), Role: record.Staff, Author: r.Name, Text: messages.Literal(text), About: a.ID}
		tx.SaveSend(c.ID, tx.AddMessage(c, &m), "", key)
		return s.actions.SaveQuestion(tx, c, a, r, text)
	})
	return a, err
}

// awaitingAnswer lists a conversation's actions whose question the customer's next message answers.
func awaitingAnswer(tx *txn.Tx, c *record.Conversation) ([]*action.Action, error) {
	open, err := openActions(tx, c)
	return slices.DeleteFunc(open, func(a *action.Action) bool { return !a.AwaitsAnswer() || a.Overdue(tx.Now) }), err
}

// addAnswer adds a customer's message that answers staff. It starts no turn, so the model can't act
// on it. The model reads it with its next input, marked as an answer.
func (s *Service) addAnswer(tx *txn.Tx, c *record.Conversation, key string, m *record.Message, asked []*action.Action) error {
	questions := asked[0].Questions
	since, err := tx.Events(c.ID, questions[len(questions)-1].Seq, c.LastEvent, record.KindMessage)
	if err != nil {
		return err
	}
	unclear := len(asked) > 1 || slices.ContainsFunc(since, func(e record.Event) bool { return e.Message.Role != record.Notice })
	m.About = asked[0].ID
	trackWait(tx, c, m.Role)
	tx.SaveSend(c.ID, tx.AddMessage(c, m), c.Customer.ID, key)
	for _, a := range asked {
		s.actions.SaveAnswer(tx, c, a, m, unclear)
	}
	if c.Human == nil {
		notify(tx, c, messages.AnswerPassedOn)
	}
	return nil
}
