package okaygate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/okaygate/okaygate/internal/gate"
)

// A Gate decides whether a call with arguments of type In may run. It is a
// [Read], a [ReadOwned] or a [Write].
//
// A gate's functions may be called at any time, concurrently, and more than once for the same call.
// If one of them panics or takes too long, the call does not run.
type Gate[In any] interface {
	guard(t *gate.Tool, out reflect.Type, _ *In) error
}

// Read is the gate of a tool that changes nothing. To make a sensitive read
// wait for a person, give it a [Write].
type Read[In any] struct {
	// Authorize says whether this customer may make this call. It is required; for a public tool,
	// use [Anyone]. An error denies the call.
	Authorize func(ctx context.Context, c Customer, in In) (bool, error)

	// Timeout applies separately to Authorize and to the tool. It defaults to 3 seconds.
	Timeout time.Duration

	// IgnoresClaims promises that neither the gate nor the tool reads [Customer.Claims]. Without
	// it, an [OutsideAgent] or a [Reviewer] is denied the tool for a customer who has never presented claims.
	IgnoresClaims bool

	// Guests lets the model call the tool for a visitor who has not signed in, and so for anyone on
	// the internet. Authorize still runs, and is given a customer for whom [Customer.IsGuest] is true.
	Guests bool
}

// Anyone is an Authorize function for a [Read] that allows every customer. It admits a guest only with [Read.Guests].
func Anyone[In any](context.Context, Customer, In) (bool, error) { return true, nil }

func (g Read[In]) guard(t *gate.Tool, _ reflect.Type, _ *In) error {
	t.IgnoresClaims, t.Guests = g.IgnoresClaims, g.Guests
	t.Authorize = func(ctx context.Context, r gate.Request) (bool, error) {
		return g.Authorize(ctx, viewCustomer(r.Customer), arguments[In](r))
	}
	return applyCommon(t, g.Authorize != nil, cmp.Or(g.Timeout, gate.DefaultReadTimeout))
}

// ReadOwned is the gate of a read whose owner is known only from its result, such as an order that
// is looked up by its ID. The tool runs first, and the model sees the result only if Authorize
// allows it.
type ReadOwned[In, Out any] struct {
	// Authorize says whether this customer may see this result. It is required. An error denies the
	// call.
	Authorize func(ctx context.Context, c Customer, result Out) (bool, error)

	// Timeout applies separately to the tool and to Authorize. It defaults to 3 seconds.
	Timeout time.Duration

	// IgnoresClaims and Guests have the same meanings as in [Read].
	IgnoresClaims, Guests bool
}

func (g ReadOwned[In, Out]) guard(t *gate.Tool, out reflect.Type, _ *In) error {
	if want := reflect.TypeFor[Out](); out != want {
		return fmt.Errorf("its function returns %s, but its gate authorizes %s", out, want)
	}
	t.ByResult, t.IgnoresClaims, t.Guests = true, g.IgnoresClaims, g.Guests
	t.Authorize = func(ctx context.Context, r gate.Request) (bool, error) {
		return g.Authorize(ctx, viewCustomer(r.Customer), r.Subject.(Out))
	}
	return applyCommon(t, g.Authorize != nil, cmp.Or(g.Timeout, gate.DefaultReadTimeout))
}

func applyCommon(t *gate.Tool, hasAuthorize bool, timeout time.Duration) error {
	if !hasAuthorize {
		return errors.New("its gate has no Authorize")
	}
	t.Timeout = timeout
	return checkDuration("Timeout", timeout)
}

// checkDuration rejects a duration that was written without its unit. With a Window of 24
// (nanoseconds), every refund would drop out of its total immediately.
func checkDuration(field string, d time.Duration) error {
	if d < time.Millisecond {
		return fmt.Errorf("its gate's %s is %v; write it with a unit, such as 24 * time.Hour", field, d)
	}
	return nil
}
