package turns

import (
	"cmp"
	"context"
	"time"

	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// ask gets the model's reply to the history that a conversation has asked about.
func (s *Service) ask(asked *record.Conversation, req model.Request) worker.Step {
	id, upTo, files, forGuest := asked.ID, asked.AskingUpTo, asked.Attachments, asked.Customer.IsGuest()
	interrupts := s.db.Hub().Interrupts()
	return func(ctx context.Context) worker.Outcome {
		// A takeover interrupts the draft, unless it came before the draft was open.
		ctx, draft := s.db.Hub().Open(ctx, id)
		if s.db.Hub().Interrupts() != interrupts && !s.stillAsking(ctx, id, upTo) {
			return func(*txn.Tx) (worker.Step, error) { return nil, nil }
		}
		began := time.Now()
		asking, end := s.tel.Spans.Chat(ctx, id, s.cfg.Model.Name())
		reply, err := s.replyWithFiles(asking, req, files, forGuest, draft)
		end(reply.Attempts, err)
		omitNulls(req.Prompt, reply.Calls)
		interrupted, cost := ctx.Err() != nil, &bill{model: s.cfg.Model, attempts: reply.Attempts}

		return func(tx *txn.Tx) (worker.Step, error) {
			c, readErr := tx.ConversationForUpdate(id)
			if wasClaimed(tx, readErr) { // or signing in would make a guest's request free
				for _, attempt := range reply.Attempts {
					s.countCost(tx, s.cfg.Model, attempt)
				}
				return nil, nil
			}
			if readErr != nil {
				return nil, readErr
			}
			unwanted := interrupted || c.AskingUpTo != upTo
			if stored, chargeErr := s.chargeOnce(tx, c, cost, unwanted); stored || chargeErr != nil {
				if err == nil {
					tx.AfterCommit(draft.Keep)
				}
				return nil, chargeErr
			}
			if unwanted {
				draft.Retract()
				return nil, nil
			}
			if s.replacePrompt(c, req, err) {
				return nil, nil // the worker asks again
			}
			c.AskingUpTo = 0
			if err != nil {
				return nil, s.noReply(tx, c, reply, err, time.Since(began))
			}
			return nil, s.saveReply(tx, c, reply, draft)
		}
	}
}

func (s *Service) stillAsking(ctx context.Context, id string, upTo int64) bool {
	c, err := txn.Read(ctx, s.db, func(tx *store.Tx) (*record.Conversation, error) { return tx.Conversation(id) })
	return err == nil && c.AskingUpTo == upTo
}

// saveReply stores a whole reply. Its calls are stored before any of them starts.
func (s *Service) saveReply(tx *txn.Tx, c *record.Conversation, reply model.Reply, draft *live.Draft) error {
	turn := c.BeginTurn()
	c.Concessions, turn.Outage = reply.Concessions, record.Outage{}
	if reply.Content == nil {
		if turn.WasEmpty {
			return s.failTurn(tx, c, &model.Error{Code: model.EmptyReply, Advice: "the model said nothing, twice"})
		}
		turn.WasEmpty, c.HasInput = true, true
		tx.Append(c, record.KindUpdate, marked(emptyReply, ""))
		return nil
	}

	turn.Steps++
	turn.WasEmpty, turn.LastReply = false, 0
	seq := tx.Append(c, record.KindAssistant, reply.Content)
	if reply.Text == "" {
		draft.Retract()
	} else {
		turn.LastReply = tx.AddMessage(c, &record.Message{ID: draft.Message(), Role: record.Agent, Text: messages.Literal(reply.Text), Sources: c.Sources})
		c.Sources = nil
		turn.Unchecked = cmp.Or(turn.Unchecked, turn.LastReply)
		tx.AfterCommit(draft.Keep)
	}

	requestID := reply.Attempts[len(reply.Attempts)-1].RequestID
	for _, use := range reply.Calls {
		call := &record.Call{Tool: use.Name, Arguments: use.Input, Origin: record.Origin{
			ID: record.NewID("call"), Conversation: c.ID, Customer: c.Customer, At: tx.Now, Reply: seq, UseID: use.ID, RequestID: requestID,
		}}
		tx.SaveCall(call)
		c.PendingCalls = append(c.PendingCalls, call.ID)
	}
	c.CheckingCalls = len(c.PendingCalls) > 0
	c.HasInput = c.HasInput || reply.Paused
	if reply.Paused && reply.OnlyText {
		tx.Append(c, record.KindUpdate, marked(continueReply, ""))
	}
	return nil
}
