package okaygate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/text/term"
)

// NewNotifier returns a notifier for [Config.Notifiers] that calls notify for each event of the given
// types, such as "action.awaiting_review". If no types are given, it calls notify for all events
// but "message.created", which carries what people wrote.
//
// An event is queued in the transaction that causes it, so a crash loses none. Events arrive at least
// once, and up to 8 calls run at once. One conversation's messages arrive in order, and other events in
// any order. Skip any [Notification.ID] that you have already handled.
//
// If notify returns an error, panics, or takes more than 15 seconds, the event is retried for three
// days. Return [Permanent] to give up at once, or [TryLater] to choose the wait. The error is stored
// and logged, so it must hold no secret. The function must return when its context ends; the agent
// does not wait for it after that.
//
// The name links queued events to the notifier, so keep it the same across restarts. Logs, metrics and
// [Delivery.To] show it after the prefix "go:".
func NewNotifier(name string, notify func(context.Context, Notification) error, types ...string) (Notifier, error) {
	if err := gate.CheckName(name); err != nil {
		return nil, fmt.Errorf("okaygate: %q can't name a notifier; %w", name, err)
	}
	if notify == nil {
		return nil, fmt.Errorf("okaygate: the notifier %s has no function; pass one to NewNotifier", name)
	}
	filter, err := outbox.NewFilter(types)
	if err != nil {
		return nil, fmt.Errorf("okaygate: the notifier %s: %w", name, err)
	}
	return sealed.Wrap[outbox.Sink](&funcSink{filter, name, notify}), nil
}

// Permanent wraps an error with which a notifier reports that a retry can't succeed. The event is
// given up, and stays in [Agent.Deliveries] for [Agent.Resend]. Later events are still sent.
// Permanent returns nil if err is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// A funcSink delivers events to a user's function.
type funcSink struct {
	outbox.Filter
	name   string
	notify func(context.Context, Notification) error
}

func (s *funcSink) Name() string { return outbox.GoPrefix + s.name }

// Deliver calls the function on a goroutine of its own, so that a panic or a hang can't stop the sender.
func (s *funcSink) Deliver(ctx context.Context, try *outbox.Try) error {
	n, err := decodeNotification(try.Delivery)
	if err != nil {
		return &outbox.Refusal{Message: "the queued event can't be read: " + err.Error()}
	}
	done := make(chan error, 1)
	go func() {
		err := errors.New("the notifier's goroutine exited")
		defer func() {
			if p := recover(); p != nil {
				err = errors.New(errorLine(fmt.Sprintf("the notifier panicked at %s: %v", panicSite(), p)))
			}
			done <- err
		}()
		err = deliveryError(s.notify(ctx, n)) // an error's own methods may panic too
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the notifier did not return within %v", outbox.TryTimeout)
	}
}

// deliveryError converts a notifier's error to one that tells the sender when to try again.
func deliveryError(err error) error {
	if err == nil {
		return nil
	}
	message := errorLine(err.Error())
	if errors.As(err, new(permanentError)) {
		return &outbox.Refusal{Message: message}
	}
	if stop, ok := errors.AsType[*gate.Stop](err); ok && stop.Resend {
		return &outbox.Busy{Message: message, After: stop.RetryAfter}
	}
	return errors.New(message)
}

// errorLine makes text short and plain enough to be stored with a delivery, and listed in a table.
func errorLine(text string) string { return term.Plain(fmt.Sprintf("%.1000s", text)) }

// panicSite returns the file and line that panicked. Only a deferred function may call it.
func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}
