package gate

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Check follows one call through its tool's gate. Its fields record how far
// the call got.
type Check struct {
	Arguments  json.RawMessage // canonical; nil if they are invalid
	Authorized bool
	Rule       string        // the name of the one that matched, if one did
	Stop       *Stop         // nil if the call may go on
	Cause      messages.Text // for staff: what could not be evaluated, if anything

	tool      *Tool
	given     []byte // the arguments as they were written
	request   Request
	meaning   string
	subjectID string
	subject   json.RawMessage
	asAction  *action.Action // by which a [Memo] knows this call
}

// Subject returns the record that an authorized write is about, if it has one.
func (k *Check) Subject() (id string, subject json.RawMessage) {
	if !k.Authorized {
		return "", nil
	}
	return k.subjectID, k.subject
}

// Read validates, authorizes and runs a read, and returns its result as the
// model gets it.
func (t *Tool) Read(ctx context.Context, c identity.Customer, arguments []byte) (*Check, string) {
	k := t.validate(c, arguments, time.Now().UTC())
	if k.Stop != nil || !t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	result, err := guard(ctx, t.Timeout, t.Run, k.request)
	failure, reported := errors.AsType[*Failure](err)
	stop, stopped := errors.AsType[*Stop](err)
	switch {
	case errors.Is(err, fault.ErrNotFound), reported && t.ByResult: // its message may be about someone else's record
		k.Stop = NotAuthorized(nil)
		return k, ""
	case stopped:
		k.Stop, k.Cause = stop, stop.ForStaff
		return k, ""
	case reported:
		return k.stop(Failed, failure.Reason.Or(messages.ToolFailed), nil), ""
	case err != nil:
		return k.stop(Failed, safeReason(err), err), ""
	}
	k.request.Subject = result
	if t.ByResult && !k.authorize(ctx) {
		return k, ""
	}
	text, err := t.render(result)
	if err != nil {
		return k.stop(Failed, messages.New(messages.ResultNotShown), err), ""
	}
	return k, text
}

// Inspect validates a write, fetches its subject and authorizes it. It is the
// part of a check that may be slow, and so is done outside the customer's lock.
func (t *Tool) Inspect(ctx context.Context, c identity.Customer, arguments []byte) *Check {
	return t.validate(c, arguments, time.Now().UTC()).inspect(ctx)
}

func (k *Check) inspect(ctx context.Context) *Check {
	if k.Stop == nil && k.fetchSubject(ctx) && k.authorize(ctx) {
		k.checkRequest(ctx)
	}
	return k
}

// AdmitsGuests reports whether the tool may be called for a guest. A write never may.
func (t *Tool) AdmitsGuests() bool { return t.Guests && t.Write == nil }

func (t *Tool) validate(c identity.Customer, arguments []byte, now time.Time) *Check {
	k := &Check{tool: t, given: arguments}
	if c.IsGuest() && !t.AdmitsGuests() { // first, so that no error tells a guest about the tool's arguments
		return k.stop(Denied, messages.New(messages.NotForGuests), nil)
	}
	var canonical json.RawMessage
	err := canon.CheckDepth(arguments, t.Policy.MaxDepth)
	if err == nil {
		canonical, err = t.Input.Validate(arguments)
	}
	if err == nil {
		k.meaning, err = t.Meaning(canonical)
	}
	if err != nil {
		k.Stop = BadArguments(err)
		return k
	}
	k.Arguments, k.request = canonical, Request{Customer: c, Arguments: canonical, Now: now}
	if c.ClaimsUnknown && !t.IgnoresClaims {
		k.stop(Denied, messages.New(messages.ClaimsUnknown), nil).Cause = messages.New(messages.NeedsClaims)
	}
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
		if s.id, s.value, err = w.Subject(ctx, r); err == nil {
			s.json, err = canon.Marshal(s.value)
		}
		return s, err
	}, k.request)
	switch stop, stopped := errors.AsType[*Stop](err); {
	case errors.Is(err, fault.ErrNotFound), err == nil && string(subject.json) == "null":
		k.Stop = NotAuthorized(nil)
	case stopped:
		k.Stop, k.Cause = stop, stop.ForStaff
	case err != nil:
		k.stop(Failed, messages.New(messages.SubjectUnavailable), err)
	default:
		k.subjectID, k.request.Subject, k.subject = subject.id, subject.value, subject.json
	}
	return k.Stop == nil
}

func (k *Check) authorize(ctx context.Context) bool {
	yes, err := guard(ctx, k.tool.Timeout, k.tool.Authorize, k.request)
	k.Authorized = yes && err == nil
	if !k.Authorized {
		k.Stop = NotAuthorized(err)
	}
	if err != nil && !errors.Is(err, fault.ErrNotFound) && ctx.Err() == nil {
		k.Cause = messages.New(messages.AuthorizeFailed) // without the error, which may quote someone else's record
	}
	return k.Authorized
}

func (k *Check) checkRequest(ctx context.Context) {
	w := k.tool.Write
	if w.Wire == nil {
		return
	}
	problem, err := guard(ctx, k.tool.Timeout, func(_ context.Context, r Request) (problem, _ error) {
		if w.CheckWire != nil {
			return w.CheckWire(r), nil
		}
		_, problem = w.Wire(r)
		return problem, nil
	}, k.request)
	switch stop, stopped := errors.AsType[*Stop](problem); {
	case err != nil:
		k.stop(Failed, safeReason(err), err)
	case stopped:
		k.Stop = stop
	case problem != nil:
		k.Stop = BadArguments(problem)
	}
}

func (k *Check) stop(kind StopKind, reason messages.Text, cause error) *Check {
	k.Stop = &Stop{Kind: kind, Reason: reason, Cause: cause}
	return k
}
