package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/fault"
	"github.com/okaygate/okaygate/internal/identity"
)

// notYours is said alike of a record that is missing and of one that is
// someone else's, so that nobody can learn which.
const notYours = "No such record was found for this customer, or this is not allowed for them."

// A Check is one call's passage through its tool's gate. Its fields record how
// far it got.
type Check struct {
	Arguments  json.RawMessage // canonical; nil if they are invalid
	Authorized bool
	Stop       *Stop // nil if the call may go on

	tool      *Tool
	request   Request
	meaning   string
	subjectID string
	subject   json.RawMessage
}

// Read validates, authorizes and runs a read, and returns its result as the
// model gets it.
func (t *Tool) Read(ctx context.Context, c identity.Customer, arguments []byte) (*Check, string) {
	k := t.validate(c, arguments)
	if k.Stop != nil || !t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	result, err := guard(ctx, t.Timeout, t.Run, k.request)
	failure, said := errors.AsType[*Failure](err)
	switch {
	case errors.Is(err, fault.ErrNotFound), said && t.ByResult: // its words may be about someone else's record
		return k.stop(Denied, notYours, nil), ""
	case said:
		return k.stop(Failed, cmp.Or(failure.Words, "The tool failed."), nil), ""
	case err != nil:
		return k.stop(Failed, safeWords(err), err), ""
	}
	k.request.Subject = result
	if t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	text, err := render(result)
	if err != nil {
		return k.stop(Failed, "The result is too large or can't be shown. Ask for less.", err), ""
	}
	return k, text
}

// Inspect validates a write, fetches its subject and authorizes it. It is the
// part of a check that may be slow, and so is done outside the customer's lock.
func (t *Tool) Inspect(ctx context.Context, c identity.Customer, arguments []byte) *Check {
	k := t.validate(c, arguments)
	if k.Stop == nil && k.fetchSubject(ctx) {
		k.authorize(ctx)
	}
	return k
}

func (t *Tool) validate(c identity.Customer, arguments []byte) *Check {
	k := &Check{tool: t}
	canonical, err := t.Input.Validate(arguments)
	if err == nil {
		k.meaning, err = t.Meaning(canonical)
	}
	if err != nil {
		return k.stop(Invalid, fmt.Sprintf("The arguments are invalid: %v.", err), nil)
	}
	k.Arguments, k.request = canonical, Request{Customer: c, Arguments: canonical}
	return k
}

func (k *Check) fetchSubject(ctx context.Context) bool {
	w := k.tool.Write
	if w.Subject == nil {
		return true
	}
	type found struct {
		id    string
		value any
		json  json.RawMessage
	}
	subject, err := guard(ctx, k.tool.Timeout, func(ctx context.Context, r Request) (s found, err error) {
		s.id = w.SubjectID(r)
		if s.value, err = w.Subject(ctx, s.id); err == nil {
			s.json, err = canon.Marshal(s.value)
		}
		return s, err
	}, k.request)
	switch {
	case errors.Is(err, fault.ErrNotFound), err == nil && string(subject.json) == "null":
		k.stop(Denied, notYours, nil)
	case err != nil:
		k.stop(Failed, "The record could not be checked just now, so nothing was done.", err)
	default:
		k.subjectID, k.request.Subject, k.subject = subject.id, subject.value, subject.json
	}
	return k.Stop == nil
}

func (k *Check) authorize(ctx context.Context) bool {
	yes, err := guard(ctx, k.tool.Timeout, k.tool.Authorize, k.request)
	k.Authorized = yes && err == nil
	if !k.Authorized {
		k.stop(Denied, notYours, err)
	}
	return k.Authorized
}

func (k *Check) stop(kind StopKind, words string, cause error) *Check {
	k.Stop = &Stop{Kind: kind, Words: words, Cause: cause}
	return k
}

// Execute makes one try of a write that is stored as running, with the stored
// arguments. It returns Succeeded, Failed or Unknown.
func (t *Tool) Execute(ctx context.Context, a *action.Action, log *slog.Logger) (action.State, action.Outcome) {
	log = log.With("tool", t.Name, "id", a.ID)
	if a.State != action.Running {
		log.Error("a write was refused, since it is not stored as running", "state", a.State)
		return action.Unknown, action.Outcome{}
	}
	result, err := guard(ctx, t.Timeout, func(ctx context.Context, r Request) (any, error) {
		result, err := t.Run(ctx, r)
		if err == nil && ctx.Err() != nil {
			log.Warn("a write succeeded after its time-out") // for whoever resolves it
		}
		return result, err
	}, Request{Customer: a.Customer, Arguments: a.Arguments, Action: a.ID})
	if failure, said := errors.AsType[*Failure](err); said {
		return action.Failed, action.Outcome{Reason: failure.Words}
	}
	if err != nil {
		log.Error("a write's outcome is uncertain", "error", err)
		return action.Unknown, action.Outcome{}
	}
	text, err := render(result)
	if err != nil {
		log.Error("a write's result can't be shown", "error", err)
		text = "It succeeded, but its result is too large or can't be shown."
	}
	return action.Succeeded, action.Outcome{Result: text}
}
