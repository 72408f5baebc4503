package turns

import (
	"encoding/json"
	"slices"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// refuseTurn ends a turn that the model declined to answer. After a second refusal, a person takes over.
func (s *Service) refuseTurn(tx *txn.Tx, c *record.Conversation, category string) error {
	if err := s.omitRefused(tx, c); err != nil {
		return err
	}
	c.BeginTurn().Refused = true
	if c.Turn.MayHaveWritten() { // "can't help with that" would contradict the write's notice
		notify(tx, c, messages.TurnFailed)
	} else {
		notify(tx, c, messages.TurnRefused)
	}
	if c.Refusals = append(c.Refusals, category); len(c.Refusals) > 1 {
		s.handOver(tx, c, messages.New(messages.ModelRefusedAgain, "category", category))
	}
	return s.endTurnNow(tx, c)
}

// omitRefused leaves all that followed the model's last whole answer out of later requests, because
// any of it could cause the next refusal too. Only the end of the history goes, so the thinking
// that remains is still bound to what comes before it, and no call is parted from its result.
//
// So that nothing is done twice, the model is told again what staff wrote in that part, of
// any restore, and where each action stands. It is not given their results again.
func (s *Service) omitRefused(tx *txn.Tx, c *record.Conversation) error {
	history, err := s.history(tx, c, c.LastEvent)
	if err != nil {
		return err
	}
	kept := len(history)
	for kept > 0 && !isAnswer(history[kept-1]) {
		kept--
	}
	if kept == len(history) {
		return nil
	}
	c.Omitted = append(c.Omitted, record.Span{From: history[kept].Seq, To: c.LastEvent})
	c.Concessions.ThinkingFrom = min(c.Concessions.ThinkingFrom, kept)
	c.Concessions.FilesFrom = min(c.Concessions.FilesFrom, kept)

	var lastAnswer int64
	if kept > 0 {
		lastAnswer = history[kept-1].Seq
	}
	sent, err := tx.Events(c.ID, lastAnswer, c.LastSent, record.KindMessage, record.KindUpdate)
	if err != nil {
		return err
	}
	tx.Append(c, record.KindUpdate, marked(partLeftOut, ""))
	if slices.ContainsFunc(sent, func(e record.Event) bool { return e.Update == restoredUpdate }) {
		tx.Append(c, record.KindUpdate, restoredUpdate)
	}
	for _, e := range sent {
		if e.Message != nil && e.Message.Role == record.Staff && e.Message.About == "" { // a question would lack its answer
			tx.Append(c, record.KindUpdate, marked(staffWrote, e.Message.Text.String()))
		}
	}
	made, err := tx.Actions(store.Filter{Conversation: c.ID})
	for _, a := range made {
		tx.Append(c, record.KindUpdate, recap(a))
	}
	return err
}

// isAnswer reports whether an event is a reply with no calls.
func isAnswer(e record.Event) bool {
	var blocks []struct {
		Type string `json:"type"`
	}
	if e.Kind != record.KindAssistant || json.Unmarshal(e.Content, &blocks) != nil {
		return false
	}
	for _, b := range blocks {
		if b.Type == "tool_use" {
			return false
		}
	}
	return true
}
