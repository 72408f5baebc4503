package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

// A sink notes what it is told, and hands each try to the test, which answers it.
type sink struct {
	name     string
	only     outbox.Type // or all
	threaded bool
	tries    chan try

	mu   sync.Mutex
	told []outbox.Type
}

type try struct {
	*outbox.Try
	answer chan error
}

func newSink(name string, only outbox.Type) *sink {
	return &sink{name: name, only: only, tries: make(chan try)}
}

func withSinks(sinks ...outbox.Sink) func(*rig) {
	var notifiers []okaygate.Notifier
	for _, s := range sinks {
		notifiers = append(notifiers, sealed.Wrap[outbox.Sink](s))
	}
	return func(r *rig) { r.cfg.Notifiers = notifiers }
}

func (s *sink) Name() string { return s.name }

func (s *sink) Encode(e outbox.Event) (payload outbox.Payload, ok bool) {
	if e.Type == outbox.MessageCreated {
		return payload, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.told = append(s.told, e.Type); s.threaded {
		payload.Thread = e.Action.ID
	}
	return payload, s.only == "" || s.only == e.Type
}

func (s *sink) Deliver(ctx context.Context, t *outbox.Try) error {
	answer := make(chan error, 1)
	for tries := s.tries; ; tries = nil {
		select {
		case tries <- try{t, answer}:
		case err := <-answer:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *sink) count(kind outbox.Type) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.told), func(t outbox.Type) bool { return t != kind }))
}

func (r *rig) next(s *sink) try {
	r.t.Helper()
	select {
	case t := <-s.tries:
		return t
	case <-r.ctx.Done():
		r.t.Fatalf("no try came\n%s", r.log)
		return try{}
	}
}

// pending waits until the deliveries are as wanted, and returns them.
func (r *rig) pending(wanted func([]okaygate.Delivery) bool) []okaygate.Delivery {
	r.t.Helper()
	var list []okaygate.Delivery
	r.eventually("the deliveries are as wanted", func() bool {
		list = must(r.Deliveries(r.ctx, ""))
		return wanted(list)
	})
	return list
}

func none(list []okaygate.Delivery) bool { return len(list) == 0 }

func tried(n int) func([]okaygate.Delivery) bool {
	return func(list []okaygate.Delivery) bool { return list[0].Tries == n }
}

var (
	inReview = outbox.Entered("awaiting_review")
	errDown  = errors.New("it is down")
)

func TestEveryMoveAndHandOverIsAnnounced(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("all", "nothing")
		c := newRig(t, withSinks(s)).chat(ann)
		a := c.approve(ann, c.ask("ord_1", 60_000))
		c.approve(finn, c.approve(fay, a))
		c.say("A person, please.", claudetest.Use("hand_over", `{"reason":"Asked."}`))
		equal(t, "events", s.told, []outbox.Type{
			"action.awaiting_customer", "action.awaiting_review", "action.approval_added",
			"action.approved", "action.running", "action.succeeded", "conversation.handed_over",
		})
	})
}

func TestADeliveryBacksOffForDaysAndCanBeSentAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("hook", inReview)
		r := newRig(t, withSinks(s), withRefundGate(func(g *refundGate) { g.Expires = 1000 * time.Hour }))
		r.chat(ann).ask("ord_1", 9000)

		var d okaygate.Delivery
		var waits []time.Duration
		for n := 1; n == 1 || !d.NextTry.IsZero(); n++ {
			try := r.next(s)
			equal(t, "the same ID", n == 1 || try.ID == d.ID, true)
			began := time.Now().Add(time.Duration(r.ahead.Load()))
			try.answer <- errDown
			if d = r.pending(tried(n))[0]; !d.NextTry.IsZero() {
				waits = append(waits, d.NextTry.Sub(began))
				r.advance(waits[len(waits)-1])
			}
		}
		equal(t, "error", d.Error, errDown.Error())
		if spent := time.Duration(r.ahead.Load()); spent < 72*time.Hour || spent > 96*time.Hour {
			t.Errorf("it gave up after %v: %v", spent, waits)
		}

		r.must(r.Resend(r.ctx, d.ID))
		try := r.next(s)
		equal(t, "ID", try.ID, d.ID)
		try.answer <- nil
		r.pending(none)
		isErr(t, "resending what has arrived", r.Resend(r.ctx, d.ID), okaygate.ErrNotFound)
	})
}

func TestATryThatACrashCutShortIsMadeAgainWithinAMinute(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("hook", inReview)
		r := newRig(t, withSinks(s))
		r.chat(ann).ask("ord_1", 9000)
		first := r.next(s)
		r.die()
		first.answer <- nil
		r.reboot()
		r.advance(30 * time.Second)
		equal(t, "ID", r.next(s).ID, first.ID)
	})
}

func TestASlowSinkDelaysNoOtherAndNoWrite(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		slow, quick := newSink("slow", ""), newSink("quick", "action.succeeded")
		r := newRig(t, withSinks(slow, quick))
		c := r.chat(ann)
		for cents := range int64(4) { // more events than a sink has tries at once
			equal(t, "state", c.ask("ord_1", cents+1).State, okaygate.Succeeded)
			r.next(quick).answer <- nil
		}
		r.restart() // which does not wait for the slow one, and loses none of its letters
		seen := map[string]bool{}
		for len(seen) < 12 {
			try := r.next(slow)
			seen[try.ID] = true
			try.answer <- nil
		}
		r.pending(none)
	})
}

func TestAThreadIsTriedInOrderOnAllNodesAndSharesAMemo(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("cards", "")
		s.threaded = true
		r := newRig(t, withSinks(s))
		if r.path == "" { // PostgreSQL can have a second node
			first := r.Agent
			t.Cleanup(func() { r.must(first.Close()) })
			r.open()
		}
		c := r.chat(ann)
		c.approve(sam, c.ask("ord_1", 9000))

		try := r.next(s)
		try.State = json.RawMessage(`"card"`)
		try.answer <- errDown
		r.pending(tried(1))
		r.advance(time.Minute)
		for _, want := range []outbox.Type{inReview, "action.approved", "action.running", "action.succeeded"} {
			try := r.next(s)
			equal(t, "event", try.Type, want)
			equal(t, "memo", string(try.State), `"card"`)
			equal(t, "the action now", string(try.Action.State), "succeeded")
			try.answer <- nil
		}
		r.pending(none)
	})
}

func TestWhatIsNotDeliveredIsErasedOrForgotten(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("hook", inReview)
		r := newRig(t, withSinks(s))
		r.chat(bob).ask("ord_bob", 9000)
		r.next(s).answer <- &outbox.Refusal{Message: "gone"}
		equal(t, "given up", r.pending(tried(1))[0].NextTry.IsZero(), true)

		r.chat(ann).ask("ord_1", 9000)
		try := r.next(s)
		must(r.Erase(r.ctx, ann.ID))
		try.answer <- errDown // which must not bring it back
		r.restart()
		equal(t, "left", len(must(r.Deliveries(r.ctx, ""))), 1)
		r.advance(outbox.KeepTime + time.Hour)
		r.pending(none)
	})
}

func TestResendingLeavesATryUnderWay(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("cards", inReview)
		s.threaded = true
		r := newRig(t, withSinks(s))
		r.chat(ann).ask("ord_1", 9000)
		try := r.next(s)
		claimed := r.pending(tried(0))[0]
		r.must(r.Resend(r.ctx, try.ID))
		equal(t, "the next try", r.pending(tried(0))[0].NextTry, claimed.NextTry)

		try.State = json.RawMessage(`"card"`)
		try.answer <- &outbox.Busy{Message: "later", After: time.Hour}
		r.pending(tried(1))
		r.restart()
		r.must(r.Resend(r.ctx, try.ID))
		try = r.next(s)
		equal(t, "memo", string(try.State), `"card"`)
		try.answer <- nil
	})
}

func TestADeliveryWhoseNotifierIsGoneSaysSoAndWaitsForIt(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := newSink("hook", inReview)
		r := newRig(t, withSinks(s))
		r.chat(ann).ask("ord_1", 9000)
		r.next(s).answer <- errDown
		r.pending(tried(1))

		r.restart(withSinks(newSink("another", inReview)))
		d := must(r.Deliveries(r.ctx, ""))[0]
		if !d.NextTry.IsZero() || !strings.Contains(d.Error, "no longer in the config") {
			t.Errorf("it is listed as %+v", d)
		}
		isErr(t, "resending", r.Resend(r.ctx, d.ID), okaygate.ErrConflict)

		r.restart(withSinks(s))
		r.advance(time.Minute)
		try := r.next(s)
		equal(t, "ID", try.ID, d.ID)
		try.answer <- nil
	})
}
