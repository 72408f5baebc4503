package transport

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

// A rig is the caller of Watch: it keeps the cursor, and collects what was handled.
type rig struct {
	t       *testing.T
	mailbox *Mailbox
	poll    time.Duration
	maxSize int64
	handled chan Message
	errors  chan error

	mu     sync.Mutex
	cursor string
}

// newRig polls so rarely that only IDLE can bring a mail.
func newRig(t *testing.T, a Account) *rig {
	r := &rig{t: t, mailbox: assert.Must(NewMailbox(a)), poll: time.Hour, maxSize: 10_000, handled: make(chan Message, 200), errors: make(chan error, 1000)}
	r.mailbox.backoff = 5 * time.Millisecond
	return r
}

func (r *rig) Load(context.Context) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursor, nil
}

func (r *rig) Swap(_ context.Context, old, next string) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cursor != old {
		return false, nil
	}
	r.cursor = next
	return true, nil
}

// start runs a node, and returns after its first look. If check returns an error, the mail fails.
func (r *rig) start(check func(Message) error) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	looked := make(chan struct{}, 1)
	var running sync.WaitGroup
	running.Go(func() {
		r.mailbox.Watch(ctx, Watch{Cursors: r, MaxSize: r.maxSize, Poll: r.poll,
			Handle: func(_ context.Context, msg Message) error {
				if check != nil {
					if err := check(msg); err != nil {
						return err
					}
				}
				r.handled <- msg
				return nil
			},
			Report: func(err error) {
				if err != nil {
					r.t.Log(err)
					r.errors <- err
				} else if len(looked) == 0 {
					looked <- struct{}{}
				}
			},
		})
	})
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	receive(r.t, looked)
	return stop
}

// expect checks the subjects of the next mails that are handled.
func (r *rig) expect(subjects ...string) {
	r.t.Helper()
	for _, want := range subjects {
		assert.Equal(r.t, "the next mail", subject(receive(r.t, r.handled)), want)
	}
}

// awaitCursor waits until the stored cursor meets a condition.
func (r *rig) awaitCursor(ok func(string) bool) {
	r.t.Helper()
	for deadline := time.Now().Add(mailtest.Timeout); !ok(assert.Must(r.Load(r.t.Context()))); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("the cursor did not move")
		}
	}
}

func receive[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(mailtest.Timeout):
		t.Fatal("nothing happened")
	}
	return v
}

func subject(msg Message) string { return inbound.ReadHeader(msg.Raw).Subject }

func about(subject string) string { return "Subject: " + subject + "\n\nHi\n" }
