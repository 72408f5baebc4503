package okaygate_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/sqlite"
)

type notifyFunc = func(context.Context, okaygate.Notification) error

var (
	notified = okaygate.Customer{ID: "cus_1"}
	handOver = claudetest.Use("hand_over", `{"reason":"They asked for a person."}`)
)

func notifierConfig(t *testing.T, notifiers ...okaygate.Notifier) okaygate.Config {
	return okaygate.Config{
		Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Tools: []okaygate.Tool{refundTool()},
		Notifiers: notifiers, Logger: slog.New(slog.DiscardHandler),
	}
}

// runTurn opens an agent, and runs one turn in which the model first gives the reply.
func runTurn(t *testing.T, cfg okaygate.Config, reply claudetest.Reply) (*okaygate.Agent, okaygate.Conversation) {
	cfg.Model = claudetest.New(reply, claudetest.Say("A colleague will help.")).Model()
	agent := must(okaygate.Open(t.Context(), cfg))
	t.Cleanup(func() { _ = agent.Close() })
	id := must(agent.Start(t.Context(), notified)).ID
	must(agent.Send(t.Context(), notified, id, "Please help."))
	return agent, must(agent.Wait(t.Context(), notified, id))
}

// collect returns a function that passes each notification to a channel.
func collect() (notifyFunc, chan okaygate.Notification) {
	got := make(chan okaygate.Notification, 20)
	return func(_ context.Context, n okaygate.Notification) error { got <- n; return nil }, got
}

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(time.Minute):
		t.Fatal("the notifier was not called")
	}
	return v
}

// awaitFailures waits until n deliveries have failed, and returns them by their notifiers' names.
func awaitFailures(t *testing.T, agent *okaygate.Agent, n int) map[string]okaygate.Delivery {
	t.Helper()
	failed := map[string]okaygate.Delivery{}
	for deadline := time.Now().Add(time.Minute); len(failed) < n; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %+v, want %d failed deliveries", failed, n)
		}
		for _, d := range must(agent.Deliveries(t.Context(), "")) {
			if d.Tries > 0 {
				failed[d.To] = d
			}
		}
	}
	return failed
}

func TestANotifierGetsTheEventsThatItAsksFor(t *testing.T) {
	t.Parallel()
	notify, got := collect()
	agent, chat := runTurn(t, notifierConfig(t, must(okaygate.NewNotifier("desk", notify, "action.awaiting_review", "action.rejected"))), askRefund(90_00))
	a, n := chat.Actions[0], receive(t, got)
	assert.Equal(t, "the event", []string{n.Type, n.Conversation, n.Customer}, []string{"action.awaiting_review", chat.ID, "cus_1"})
	assert.Equal(t, "whether it has an ID and its times", n.ID != "" && !n.At.IsZero() && n.Action.ExpiresAt.Equal(a.ExpiresAt), true)
	assert.Equal(t, "the action", *n.Action, okaygate.ActionSnapshot{
		ID: a.ID, Call: must(agent.Action(t.Context(), okaygate.Reviewer{Name: "sam"}, a.ID)).Call, Tool: "refund_order", Arguments: a.Arguments, Summary: a.Summary, State: okaygate.AwaitingReview, Digest: a.Digest,
		ExpiresAt: n.Action.ExpiresAt, Review: okaygate.ReviewProgress{Quorum: 1, Why: "Over the daily limit."},
	})

	must(agent.Decide(t.Context(), okaygate.Reviewer{Name: "sam"}, n.Action.ID, okaygate.Choice{Verdict: okaygate.Reject, Digest: n.Action.Digest, Reason: "Too late."}))
	n = receive(t, got)
	assert.Equal(t, "the next event", n.Type, "action.rejected")
	assert.Contains(t, "its reason", n.Reason, "Too late.")
}

func TestHowANotifiersFailuresAreRecorded(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		fail    func() error
		want    string
		givenUp bool
	}{
		"error":     {func() error { return errors.New("it is\ndown\x00" + strings.Repeat("!", 5000)) }, `it is\ndown\x00!`, false},
		"panic":     {func() error { panic("no queue") }, "notifier_test.go:", false},
		"nil-error": {func() error { return (*fs.PathError)(nil) }, "the notifier panicked", false},
		"exit":      {func() error { runtime.Goexit(); return nil }, "goroutine exited", false},
		"later":     {func() error { return okaygate.TryLater(time.Hour, errors.New("too many")) }, "too many", false},
		"permanent": {func() error { return fmt.Errorf("paging: %w", okaygate.Permanent(errNoSuchQueue)) }, "paging: the help desk", true},
	}
	cfg := notifierConfig(t)
	for name, c := range cases {
		cfg.Notifiers = append(cfg.Notifiers, must(okaygate.NewNotifier(name, func(context.Context, okaygate.Notification) error { return c.fail() })))
	}
	agent, _ := runTurn(t, cfg, handOver)
	failed := awaitFailures(t, agent, len(cases))
	for name, c := range cases {
		d := failed["go:"+name]
		assert.Contains(t, name+"'s error", d.Error, c.want)
		assert.Equal(t, "whether "+name+"'s error is short", len(d.Error) < 1100, true)
		assert.Equal(t, "whether "+name+" was given up", d.NextTry.IsZero(), c.givenUp)
	}
	later := failed["go:later"]
	assert.Equal(t, "whether the wait was obeyed", later.NextTry.Sub(later.At) >= time.Hour, true)

	must(agent.Erase(t.Context(), notified.ID))
	assert.Equal(t, "deliveries after erasing", len(must(agent.Deliveries(t.Context(), ""))), 0)
}

func TestANotificationIsRetriedUnderTheSameID(t *testing.T) {
	t.Parallel()
	notify, got := collect()
	var calls atomic.Int64
	runTurn(t, notifierConfig(t, must(okaygate.NewNotifier("desk", func(ctx context.Context, n okaygate.Notification) error {
		if _ = notify(ctx, n); calls.Add(1) == 1 {
			return okaygate.TryLater(time.Millisecond, nil)
		}
		return nil
	}))), handOver)
	assert.Equal(t, "the second attempt", receive(t, got), receive(t, got))
}

func TestANotificationIsResentAfterARestart(t *testing.T) {
	t.Parallel()
	cfg := notifierConfig(t, must(okaygate.NewNotifier("desk", func(context.Context, okaygate.Notification) error {
		return okaygate.Permanent(errNoSuchQueue)
	})))
	agent, chat := runTurn(t, cfg, handOver)
	d := awaitFailures(t, agent, 1)["go:desk"]
	assert.Equal(t, "closing", agent.Close(), nil)

	notify, got := collect()
	cfg.Model, cfg.Notifiers = claudetest.New().Model(), []okaygate.Notifier{must(okaygate.NewNotifier("desk", notify))}
	agent = must(okaygate.Open(t.Context(), cfg))
	defer func() { assert.Equal(t, "closing", agent.Close(), nil) }()
	assert.Equal(t, "resending", agent.Resend(t.Context(), d.ID), nil)
	assert.Equal(t, "the notification", receive(t, got), okaygate.Notification{
		ID: d.ID, Type: "conversation.handed_over", At: d.At, Conversation: chat.ID, Customer: "cus_1", Reason: "They asked for a person.",
	})
}

func TestANotifierThatIgnoresItsTimeLimitIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		n := must(okaygate.NewNotifier("desk", func(context.Context, okaygate.Notification) error { <-release; return nil }))
		ctx, cancel := context.WithTimeout(t.Context(), outbox.TryTimeout)
		defer cancel()
		err := sealed.Unwrap(n).Deliver(ctx, &outbox.Try{Delivery: outbox.Delivery{Payload: outbox.Payload{Body: []byte(`{}`)}}})
		assert.Equal(t, "the error", fmt.Sprint(err), "the notifier did not return within 15s")
	})
}

func TestMistakesInANotifierAreExplained(t *testing.T) {
	notify, _ := collect()
	_, err := okaygate.NewNotifier("", notify)
	assert.Contains(t, "no name", fmt.Sprint(err), "can't name a notifier")
	_, err = okaygate.NewNotifier("desk", nil)
	assert.Contains(t, "no function", fmt.Sprint(err), "desk has no function")
	_, err = okaygate.NewNotifier("desk", notify, "action.done")
	assert.Contains(t, "a wrong type", fmt.Sprint(err), `no event "action.done"`, "action.succeeded")

	cfg := notifierConfig(t, must(okaygate.NewNotifier("desk", notify)), must(okaygate.NewNotifier("desk", notify)))
	cfg.Passive = true
	_, err = okaygate.Open(t.Context(), cfg)
	assert.Contains(t, "a repeated name", fmt.Sprint(err), "two notifiers are named go:desk")

	assert.Equal(t, "Permanent(nil)", okaygate.Permanent(nil), nil)
	assert.Equal(t, "whether Permanent wraps its error", errors.Is(okaygate.Permanent(errNoSuchQueue), errNoSuchQueue), true)
}

func TestADeliveryInFlightFollowsAGuestWhoSignsIn(t *testing.T) {
	t.Parallel()
	trying, claimed := make(chan bool, 20), make(chan bool)
	cfg := notifierConfig(t, must(okaygate.NewNotifier("desk", func(context.Context, okaygate.Notification) error {
		trying <- true
		<-claimed
		return errors.New("it is down")
	}, "conversation.handed_over")))
	cfg.Guests, cfg.Model = true, claudetest.New().Model()
	agent := must(okaygate.Open(t.Context(), cfg))
	t.Cleanup(func() { _ = agent.Close() })
	token := must(agent.NewGuest())
	guest, _, err := agent.AuthenticateGuest(t.Context(), token)
	id := must(agent.Start(t.Context(), guest)).ID
	assert.Equal(t, "handing over", errors.Join(err, agent.HandOver(t.Context(), guest, id)), nil)
	receive(t, trying)
	c := must(agent.Claim(t.Context(), notified, id, token))
	close(claimed)
	for _, d := range awaitFailures(t, agent, 1) {
		assert.Equal(t, "its conversation", d.Conversation, c.ID)
	}
}
