package turns

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// This file has a second model compare the agent's text with the record. The most that
// it can cause is a warning, and a notice that is made from the record.

// claimTimeout limits how long a check keeps a turn from ending.
const claimTimeout = 10 * time.Second

// The outcomes of a check, as its metric is labelled.
const (
	claimsMatch    = "match"
	claimsMismatch = "mismatch"
	claimsUnknown  = "error"
)

// needsClaimCheck reports whether a turn that is about to end has text to check.
func (s *Service) needsClaimCheck(c *record.Conversation, open []*action.Action) bool {
	return s.cfg.Checker != nil && !c.Silent() && c.Turn != nil && c.Turn.Unchecked != 0 &&
		(len(open) > 0 || slices.ContainsFunc(c.Turn.Entries, func(e record.Entry) bool { return e.Write }))
}

// A checkerInput is all that the checker is given. It has no tool's output and no
// customer's message, so neither can address the checker directly.
type checkerInput struct {
	Record []fact   `json:"record"`
	Said   []string `json:"agent_said"`
}

// A fact is the state of one change that was asked for.
type fact struct {
	Done bool   `json:"done"`
	Text string `json:"text"`

	notice messages.Text // the same, for the customer
}

func checkerInputFor(tx *txn.Tx, c *record.Conversation) (in checkerInput, err error) {
	if in.Record, err = facts(tx, c); err != nil {
		return in, err
	}
	events, err := tx.Events(c.ID, c.Turn.Unchecked-1, c.LastEvent, record.KindMessage)
	for _, e := range events {
		if e.Message.Role == record.Agent {
			in.Said = append(in.Said, e.Message.Text.String())
		}
	}
	return in, err
}

// facts lists the state of each of a conversation's actions, and then the turn's writes that made no action.
func facts(tx *txn.Tx, c *record.Conversation) (all []fact, err error) {
	made, err := tx.Actions(store.Filter{Conversation: c.ID})
	for _, a := range made {
		all = append(all, fact{a.State == action.Succeeded, a.Notice().String(), a.Notice()})
	}
	for _, e := range c.Turn.Entries {
		if e.Write && !slices.ContainsFunc(made, func(a *action.Action) bool { return a.Call == e.Call }) {
			call, err := tx.Call(e.Call)
			if err != nil {
				return nil, err
			}
			all = append(all, fact{false, messages.New(messages.WriteNotDone, "summary", e.Note).String(), stoppedNotice(call)})
		}
	}
	return all, err
}

// checkClaims asks the checker. If it gives no answer, the turn ends as it would have.
func (s *Service) checkClaims(id string, in checkerInput) worker.Step {
	return func(ctx context.Context) worker.Outcome {
		ctx = s.db.Hub().Interruptible(ctx, id)
		outcome, attempts := s.askChecker(ctx, id, in)
		interrupted, cost := ctx.Err() != nil, &bill{model: s.cfg.Checker, attempts: attempts}

		return func(tx *txn.Tx) (worker.Step, error) {
			c, err := tx.ConversationForUpdate(id)
			if err != nil {
				return nil, err
			}
			if stored, err := s.chargeOnce(tx, c, cost, false); stored || err != nil || interrupted || !c.CheckingClaims {
				return nil, err
			}
			c.CheckingClaims, c.Turn.Unchecked = false, 0
			tx.AfterCommit(func() { s.tel.Metrics.ClaimCheck(outcome) })
			return nil, s.endCheck(tx, c, outcome)
		}
	}
}

// endCheck acts on the outcome of a check. A message that came in the meantime starts a new
// turn, as it would have with no check, so that neither takes the other's status.
// An action's outcome is already an entry of this turn, and so keeps it going.
func (s *Service) endCheck(tx *txn.Tx, c *record.Conversation, outcome string) error {
	updates, err := tx.Events(c.ID, c.LastSent, c.LastEvent, record.KindUpdate)
	if err == nil && outcome == claimsMismatch {
		err = s.correct(tx, c)
	}
	if err != nil || !c.HasInput || len(updates) > 0 || len(c.PendingCalls) > 0 {
		return err
	}
	return s.endTurnNow(tx, c)
}

func (s *Service) askChecker(ctx context.Context, id string, in checkerInput) (outcome string, attempts []model.Attempt) {
	if s.cfg.Checker == nil { // another node's config began the check
		return claimsUnknown, nil
	}
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	ctx, end := s.tel.Spans.Chat(ctx, id, s.cfg.Checker.Name())
	question, _ := json.Marshal(in) // it has only strings and flags, so this can't fail
	content, _ := json.Marshal([]block{textBlock(string(question))})
	reply, err := s.cfg.Checker.Reply(ctx, model.Request{
		Prompt:  model.Prompt{Instructions: checkerInstructions},
		History: []model.Message{{Content: content}},
	}, model.Discard{})
	end(reply.Attempts, err)

	switch outcome = strings.ToLower(strings.Trim(reply.Text, " \n.*`")); {
	case err != nil:
	case outcome == claimsMatch, outcome == claimsMismatch:
		return outcome, reply.Attempts
	default:
		err = errors.New("its answer was neither MATCH nor MISMATCH")
	}
	s.tel.Log.Warn("the agent's words could not be checked", "conversation", id, "error", err)
	return claimsUnknown, reply.Attempts
}

// correct tells the customer what the record says now. The model is told when it is next asked.
func (s *Service) correct(tx *txn.Tx, c *record.Conversation) error {
	all, err := facts(tx, c)
	var notices messages.Text
	var lines []string
	for _, f := range all {
		notices, lines = messages.Join(notices, f.notice), append(lines, f.Text)
	}
	c.Turn.ClaimMismatch = true
	addNotice(tx, c, messages.New(messages.ClaimCorrected, "facts", notices), "")
	tx.Append(c, record.KindUpdate, marked(claimCorrected, strings.Join(lines, "\n")))
	tx.AfterCommit(func() { s.tel.Log.Warn("the agent's words may disagree with the record", "conversation", c.ID) })
	return err
}
