package callers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

// maxName limits an idempotency key, and the name by which a tool is asked for, in bytes.
const maxName = 255

var errBusy = fault.New(fault.ErrUnavailable, "the agent has all the work that it can take; send the call again in a moment")

// A Request asks for a tool to be called.
type Request struct {
	Tool           string
	Arguments      json.RawMessage
	Reason         string
	IdempotencyKey string // makes it safe to send again

	// A reviewer gives one of these, or both.
	Customer, Conversation string

	onlyIf func(*action.Action) bool // see [actions.Submission.OnlyIf]
}

// Call takes a call through its gate. It waits a short time for a write that can run at once, and never for a person.
//
// The call is stored first, so that it counts in the rate limit and holds its key. If the
// process then dies, a request with the same key takes the call up again.
func (s *Service) Call(ctx context.Context, by Caller, req Request) (Answer, error) {
	answerBy := time.Now().Add(s.cfg.Wait)
	if len(bytes.TrimSpace(req.Arguments)) == 0 {
		req.Arguments = json.RawMessage(`{}`)
	}
	if err := cmp.Or(by.validate(), s.check(req)); err != nil {
		return Answer{}, err
	}
	var err error
	if req.Reason, err = record.AcceptText("the reason", req.Reason, s.cfg.MessageChars); err != nil {
		return Answer{}, err
	}
	customer, err := s.customerOf(ctx, by, req)
	if err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = s.DB.Update(ctx, customer.ID, func(tx *txn.Tx) (err error) {
		answer, err = s.begin(tx, by, customer, req)
		return err
	})
	if err == nil && answer.Call.Checking() {
		// A caller that hangs up must find the answer when it asks again, and the audit record must have the call.
		answer, err = s.finish(context.WithoutCancel(ctx), by, answer.Call, req, answerBy)
	}
	if err != nil || answer.Action == nil {
		return answer, err
	}

	ctx, cancel := context.WithDeadline(ctx, answerBy)
	defer cancel()
	// The action is stored, so if the wait fails the answer is that it is pending.
	answer.Action, _ = s.Reader.WaitForAction(ctx, answer.Action, func(a *action.Action) bool { return !a.Busy() })
	return answer, nil
}

// check refuses a request that can't be stored. Other faults in it are for the gate to explain.
func (s *Service) check(req Request) error {
	switch {
	case req.Tool == "" || len(req.Tool) > maxName || !utf8.ValidString(req.Tool):
		return fault.New(fault.ErrInvalid, "the tool's name must be UTF-8 text of 1 to %d bytes", maxName)
	case len(req.IdempotencyKey) > maxName:
		return fault.New(fault.ErrInvalid, "the idempotency key is longer than %d bytes", maxName)
	}
	return actions.CheckSize(req.Arguments)
}

// begin stores a new call, or finds the one that was made with the same key.
func (s *Service) begin(tx *txn.Tx, by Caller, customer identity.Customer, req Request) (Answer, error) {
	if err := checkNotRemoved(tx, by); err != nil {
		return Answer{}, err
	}
	call := &record.Call{Tool: req.Tool, Arguments: storable(req.Arguments)}
	if req.IdempotencyKey != "" {
		call.KeyHash, call.RequestHash = hash(by.Label(), customer.ID, req.IdempotencyKey), hash(req.Tool, string(call.Arguments), req.Conversation)
		switch earlier, err := tx.CallWithKey(call.KeyHash); {
		case err != nil:
			return Answer{}, err
		case earlier != nil && earlier.RequestHash != call.RequestHash:
			return Answer{}, fault.New(fault.ErrInvalid, "the idempotency key was used for a call with another tool or other arguments")
		case earlier != nil && earlier.Checking():
			return Answer{Call: earlier}, setCustomer(tx, by, customer, earlier)
		case earlier != nil:
			return answerOf(tx, earlier, true)
		}
	}

	c, err := s.conversationFor(tx, by, customer, req.Conversation)
	if err != nil {
		return Answer{}, err
	}
	if by.Reviewer == nil {
		if err := s.Pool.Admit(tx, errBusy); err != nil {
			return Answer{}, err
		}
	}
	call.ID, call.Conversation, call.At = record.NewID("call"), c.ID, tx.Now
	call.Caller, call.CallerReason, call.After = &by.Caller, req.Reason, c.LastEvent
	if err := setCustomer(tx, by, customer, call); err != nil {
		return Answer{}, err
	}
	tx.SaveCall(call)
	return Answer{Call: call}, nil
}

func checkNotRemoved(tx *txn.Tx, by Caller) error {
	if by.Reviewer != nil {
		return actions.CheckNotRemoved(tx, *by.Reviewer)
	}
	return checkAgentKey(tx.Tx, by)
}

// setCustomer gives a call its customer, with the claims that count now. It first stores those of the customer's own agent.
func setCustomer(tx *txn.Tx, by Caller, customer identity.Customer, call *record.Call) error {
	c, err := tx.ConversationForUpdate(call.Conversation)
	if err != nil {
		return err
	}
	if !by.BorrowsClaims() {
		c.AddActor(customer.Actor)
		tx.SaveIdentity(customer, call.Caller)
		if call.Caller.Presented, err = tx.LastPresented(); err != nil {
			return err
		}
	}
	current, err := tx.Identity(customer, call.Caller)
	if err == nil {
		call.Customer = *current
	}
	return err
}

// finish takes a stored call through its gate, and saves what came of it. Of several
// requests with one key, only the first to get here saves anything.
func (s *Service) finish(ctx context.Context, by Caller, call *record.Call, req Request, answerBy time.Time) (answer Answer, err error) {
	save := s.submit(ctx, by, *call, req, answerBy)
	err = s.DB.Update(ctx, call.Customer.ID, func(tx *txn.Tx) error {
		stored, err := tx.Call(call.ID)
		if err != nil {
			return err
		}
		resent := !stored.Checking()
		if !resent {
			if stored, err = save(tx); err != nil {
				return err
			}
		}
		answer, err = answerOf(tx, stored, resent)
		return err
	})
	return answer, err
}

// submit does the slow part of a call, and returns the function that saves it.
func (s *Service) submit(ctx context.Context, by Caller, call record.Call, req Request, answerBy time.Time) func(*txn.Tx) (*record.Call, error) {
	decline := func(status record.Status, reason messages.Text) func(*txn.Tx) (*record.Call, error) {
		return func(tx *txn.Tx) (*record.Call, error) { return s.Actions.Decline(tx, call, status, reason), nil }
	}
	if !by.mayCall(call.Tool) {
		return decline(record.Denied, messages.New(messages.ToolNotAllowed))
	}
	if _, err := canon.JSON(req.Arguments); err != nil {
		return decline(record.Invalid, gate.BadArguments(err).Reason)
	}
	if s.Tools.Write(call.Tool) != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, answerBy)
		defer cancel()
	}
	sub := s.Actions.Submit(ctx, call.Origin, call.Tool, req.Arguments)
	sub.OnlyIf = req.onlyIf
	if ctx.Err() != nil {
		s.Log.Warn("a write could not be checked within the time in which a call is answered; if its backend is always this slow, raise limits.call_wait",
			"tool", call.Tool, "id", call.ID, "limit", s.cfg.Wait)
		sub.Fail(messages.New(messages.CheckTooSlow))
	}
	return func(tx *txn.Tx) (*record.Call, error) {
		result, err := sub.Save(tx)
		return result.Call, err
	}
}

// storable returns arguments in canonical form or, if they are not valid JSON, as a JSON string.
func storable(arguments json.RawMessage) json.RawMessage {
	stored, err := canon.JSON(arguments)
	if err != nil {
		stored, _ = json.Marshal(string(arguments)) // any string can be encoded
	}
	return stored
}

func hash(parts ...string) string { return identity.HashToken(fmt.Sprintf("%q", parts)) }
