package okaygate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

// An [Agent]'s methods return these errors; check for them with [errors.Is]. Their text is safe to
// show to the person who made the request. Any other error comes from the store or the context.
var (
	// ErrNotFound means that a record does not exist or belongs to another customer.
	//
	// A read tool, or a gate's Subject function, should return it for a record that does not exist.
	// The call is then denied with the same message as for another customer's record.
	ErrNotFound = fault.ErrNotFound

	// ErrForbidden means that this person or agent may not do this.
	ErrForbidden = fault.ErrForbidden

	// ErrConflict means that the state of the action or conversation does not allow the operation,
	// or that it has changed since it was shown. Read it again.
	ErrConflict = fault.ErrConflict

	// ErrInvalid means that the input is wrong. None of it was stored.
	ErrInvalid = fault.ErrInvalid

	// ErrTooLarge means that the input exceeds one of the [Limits]. It also matches ErrInvalid.
	ErrTooLarge = fault.ErrTooLarge

	// ErrUnavailable means that the agent is closed, that it has reached [Limits.Turns], that the
	// store's disk is full, or that an edit could not be checked at the moment.
	ErrUnavailable = fault.ErrUnavailable
)

// A RateLimitError means that a customer has reached [Limits.MessagesPerMinute] or has started
// more conversations than [Agent.Start] allows, or that an agent has reached [Limits.CallsPerMinute].
// It can also mean that the customer has all of their share of [Limits.Turns], or that a guest has
// reached one of the limits for guests. Nothing was stored.
type RateLimitError struct {
	RetryAfter time.Duration // how long to wait until one more is allowed

	what  string
	guest bool
}

func (e *RateLimitError) Error() string {
	advice := "try again"
	if e.guest {
		advice = "sign in, or try again"
	}
	return fmt.Sprintf("too many %s; %s in %.0f s", cmp.Or(e.what, "requests"), advice, math.Ceil(e.RetryAfter.Seconds()))
}

// publicRateLimit converts the engine's rate limit error to a [RateLimitError]. It returns any
// other error unchanged.
func publicRateLimit(err error) error {
	if limit, ok := errors.AsType[*fault.RateLimit](err); ok {
		return &RateLimitError{limit.RetryAfter, limit.Of, limit.Guest}
	}
	return err
}

// Fail returns an error with which a tool reports that it certainly had no effect. The model may
// read and repeat the message, such as "The order has already shipped."
//
// Any other error from a tool is only logged. If the tool is a write, such an error also makes the
// outcome uncertain, because the write may have taken effect before the error.
func Fail(message string) error { return &gate.Failure{Reason: messages.Literal(message)} }

// TryLater returns an error with which a tool reports that its backend did not take the request,
// as after a 401 or a 429. Return it only if the request certainly had no effect.
//
// A read fails, and a write whose subject can't be fetched waits. If the write itself returns it, the
// action waits for at least retryAfter, passes its second check again and is sent again, at most ten
// times. The cause is only logged.
func TryLater(retryAfter time.Duration, cause error) error { return gate.NotTaken(retryAfter, cause) }

// ErrAccepted is returned by a write's function, together with its result, if the backend has taken
// the request and will finish it later. The action becomes [Accepted], and is never sent again.
// [Write.Settle], [Agent.Settle] or [Agent.Resolve] ends it.
var ErrAccepted = gate.ErrAccepted
