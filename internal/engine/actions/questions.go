package actions

import (
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
)

// This file keeps questions and answers on their actions. Package turns carries them to and from the chat.

// SaveQuestion records a reviewer's question on an action of a conversation that the transaction will save.
// The question must be that conversation's last event.
func (s *Service) SaveQuestion(tx *txn.Tx, c *record.Conversation, a *action.Action, r identity.Reviewer, text string) error {
	if err := CheckNotRemoved(tx, r); err != nil {
		return err
	}
	if a.Overdue(tx.Now) {
		return fault.New(fault.ErrConflict, "the action has expired")
	}
	if err := a.Ask(r, text, c.LastEvent, tx.Now); err != nil {
		return err
	}
	s.saveQuestions(tx, c, a, audit.ByReviewer(r.Name), "asked")
	return nil
}

// SaveAnswer records a customer's message on an action that awaits an answer.
func (s *Service) SaveAnswer(tx *txn.Tx, c *record.Conversation, a *action.Action, m *record.Message, unclear bool) {
	a.Answer(m.Author, record.Excerpt(m.Gist(), action.MaxQuestionChars), unclear, tx.Now)
	s.saveQuestions(tx, c, a, audit.ByCustomer(m.Author), "answered")
}

// saveQuestions logs the action too, so that those who follow it learn of its new expiry.
func (s *Service) saveQuestions(tx *txn.Tx, c *record.Conversation, a *action.Action, who, status string) {
	appendToLog(tx, c, a)
	tx.SaveAction(a)
	s.deliveries.Enqueue(tx, outbox.Questioned, c, a)
	e := audit.About(a)
	e.Event, e.Who, e.Status = audit.Question, who, status
	tx.Audit(e)
}
