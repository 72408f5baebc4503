package transport

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

func setUp(t *testing.T, options mailtest.Options) (*mailtest.Server, *rig) {
	server := mailtest.New(t, options)
	return server, newRig(t, account(server.IMAPURL))
}

func has(part string) func(string) bool {
	return func(cursor string) bool { return strings.Contains(cursor, part) }
}

func TestOnlyNewMailIsHandledAndThenMarked(t *testing.T) {
	server, r := setUp(t, mailtest.Options{})
	server.Deliver(about("old"))
	stop := r.start(nil)
	server.Deliver(about("new"))
	r.expect("new")
	r.awaitCursor(has(`"uid":2`))
	stop()
	assert.Equal(t, "unread", server.Unread(), 1)

	server.Append("INBOX", about("out of the archive"), time.Now().AddDate(0, 0, -30))
	server.Append("INBOX", about("opened by a person"), time.Now(), imap.FlagSeen)
	r.start(nil)
	r.expect("opened by a person")
}

func TestAFolderIsPolledWhenIdleSaysNothing(t *testing.T) {
	server := mailtest.New(t, mailtest.Options{SilentIdle: true})
	server.Append("Help/Rückgabe", about("old"), time.Now())
	r := newRig(t, account(server.IMAPURL+"/Help/Rückgabe"))
	r.poll = 10 * time.Millisecond
	r.start(nil)
	server.Deliver(about("elsewhere"))
	server.Append("Help/Rückgabe", about("new"), time.Now())
	r.expect("new")
}

func TestAFailingMailWaitsWithoutBlockingOthers(t *testing.T) {
	for _, cause := range []string{"error", "panic", "refused fetch", "hang-up"} {
		t.Run(cause, func(t *testing.T) {
			var fixed atomic.Bool
			var self atomic.Pointer[mailtest.Server]
			server, r := setUp(t, mailtest.Options{Refuse: func(step, uid string) error {
				if step != "FETCH" || uid != "1" || fixed.Load() || cause == "error" || cause == "panic" {
					return nil
				}
				if cause == "hang-up" {
					self.Load().Disconnect()
				}
				return errors.New("damaged")
			}})
			self.Store(server)
			check := func(msg Message) error {
				if subject(msg) != "bad" || fixed.Load() {
					return nil
				}
				if cause == "panic" {
					panic("bug")
				}
				return errors.New("later")
			}
			stop := r.start(check)
			server.Deliver(about("bad"))
			server.Deliver(about("good"))
			r.expect("good")
			r.awaitCursor(func(c string) bool {
				return strings.Contains(c, `"uid":2,"failed":[{"uid":1`) && strings.Count(c, "first") == 1
			})
			stop()
			assert.Equal(t, "unread", server.Unread(), 1)

			r.start(check)
			fixed.Store(true)
			msg := receive(t, r.handled)
			assert.Equal(t, "the mail after a restart", []any{subject(msg), msg.FailingSince.IsZero()}, []any{"bad", false})
			r.awaitCursor(func(c string) bool { return !strings.Contains(c, "failed") })
		})
	}
}

func TestAMailThatTheServerKeepsWithholdingIsHandedOverAsItsHeader(t *testing.T) {
	server, r := setUp(t, mailtest.Options{Refuse: func(step, _ string) error {
		return map[string]error{"BODY": errors.New("damaged")}[step]
	}})
	r.mailbox.giveUp = 0
	r.start(nil)
	server.Deliver(about("damaged"))
	msg := receive(t, r.handled)
	assert.Equal(t, "the mail", []any{subject(msg), msg.HeaderOnly, msg.Withheld, msg.FailingSince.IsZero()}, []any{"damaged", true, true, false})
	r.awaitCursor(has(`"uid":1,"started"`))
}

func TestAReadOnlyFolderStillAdvances(t *testing.T) {
	server, r := setUp(t, mailtest.Options{Refuse: func(step, _ string) error {
		return map[string]error{"STORE": errors.New("read-only")}[step]
	}})
	r.start(nil)
	server.Deliver(about("new"))
	r.awaitCursor(has(`"uid":1,"started"`))
	r.expect("new")
}

func TestRenumberingLosesNothingAndAnswersNothingOld(t *testing.T) {
	server, r := setUp(t, mailtest.Options{})
	stop := r.start(nil)
	for range 5 {
		server.Deliver(about("before"))
	}
	r.awaitCursor(has(`"uid":5`))
	stop()
	r.expect("before", "before", "before", "before", "before")

	old := time.Now().Add(-10 * time.Minute)
	server.Recreate()
	server.Append("INBOX", about("old"), old)
	server.Deliver(about("during the move"))
	r.start(nil)
	server.Deliver("Received: by mx.shop.example; " + old.Format(time.RFC1123Z) + "\n" + about("old, copied late without its date"))
	server.Deliver(about("after"))
	r.expect("during the move", "after")
}

func TestRenumberingGoesBackToTheOldestFailure(t *testing.T) {
	const day = 24 * 3600
	c := cursor{Username: "a", UIDValidity: 1, UID: 9, Started: day, Newest: 9 * day}
	end := cursor{Username: "a", UIDValidity: 2, UID: 4}
	assert.Equal(t, "with nothing waiting", c.align(end, time.Now()).Since, 9*day-3600)
	c.Failed = []failure{{UID: 3, Arrived: 5 * day}}
	assert.Equal(t, "with a failure", c.align(end, time.Now()).Since, 5*day-3600)
	assert.Equal(t, "another mailbox", c.align(cursor{Username: "b", UIDValidity: 1, UID: 4}, time.Now()).UID, 4)
}

func TestAnOversizedMailIsNotDownloaded(t *testing.T) {
	server, r := setUp(t, mailtest.Options{})
	r.start(nil)
	server.Deliver(about("large") + strings.Repeat("x", 20_000))
	msg := receive(t, r.handled)
	assert.Equal(t, "the mail", []any{string(msg.Raw), msg.HeaderOnly, msg.Size > 20_000}, []any{"Subject: large\r\n\r\n", true, true})
	assert.Equal(t, "downloads", server.Downloads(), 0)
}

func TestABrokenConnectionIsReplaced(t *testing.T) {
	server, r := setUp(t, mailtest.Options{})
	r.start(nil)
	server.Disconnect()
	_ = receive(t, r.errors)
	server.Deliver(about("new"))
	r.expect("new")
}

func TestASilentConnectionIsReplaced(t *testing.T) {
	var hung atomic.Bool
	server, r := setUp(t, mailtest.Options{Refuse: func(string, string) error {
		if !hung.Swap(true) {
			<-t.Context().Done()
		}
		return nil
	}})
	r.mailbox.timeout = 300 * time.Millisecond
	r.start(nil)
	server.Deliver(about("new"))
	r.expect("new")
	assert.Equal(t, "the connection was silent", errors.Is(receive(t, r.errors), errSilent), true)
}

func TestSeveralNodesMissNothing(t *testing.T) {
	server, r := setUp(t, mailtest.Options{})
	for range 3 {
		r.start(nil)
	}
	const mails = 30
	for i := range mails {
		server.Deliver(about(fmt.Sprint(i)))
	}
	for seen := map[string]bool{}; len(seen) < mails; {
		seen[subject(receive(t, r.handled))] = true
	}
	r.awaitCursor(has(fmt.Sprintf(`"uid":%d,"started"`, mails)))
	assert.Equal(t, "unread", server.Unread(), 0)
}
