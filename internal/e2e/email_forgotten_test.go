package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// These tests are about mail that the store has forgotten, by a restore or an erasure.

func TestMailSinceABackupGoesToStaffAfterARestore(t *testing.T) {
	m := newMailboxRig(t)
	restore := m.backUp(t)
	m.api.Script(claudetest.Blocks(refund("ord_1", 200)))
	m.servers.Deliver(m.compose(fromAnn, "A refund, please."))
	asked := m.next()
	m.submit(asked.link(), asked.code(), "confirm")
	assert.Contains(t, "the outcome", m.next().FullText, "Done: Pay back 200")
	equal(t, "no more is sent", m.unsent(), true)
	m.awaitCursor(`"uid":1,`)
	requests := len(m.api.Requests())

	restore()
	m.awaitCursor(`"uid":1,`)
	assert.Contains(t, "the same mail", m.latest(), ann.ID, "A refund, please.", "restored from a backup")

	now := time.Now().Add(time.Duration(m.ahead.Load()))
	m.servers.Append("INBOX", m.compose(fromAnn, "Marked as unread again."), now.Add(-time.Hour))
	m.awaitCursor(`"uid":2,`)
	assert.Contains(t, "an unread one", m.latest(), "Marked as unread", "restored from a backup")
	m.servers.Append("INBOX", m.compose(fromAnn, "By a clock that is ahead."), now.Add(3*time.Hour), imap.FlagSeen)
	m.awaitCursor(`"uid":3,`)
	assert.Contains(t, "a read one", m.latest(), "By a clock", "restored from a backup")
	equal(t, "nothing is sent", m.unsent(), true)
	equal(t, "requests to the model", len(m.api.Requests()), requests)

	m.servers.Append("INBOX", m.compose(fromAnn, "New."), now.Add(time.Minute))
	assert.Contains(t, "the answer to a new mail", m.next().FullText, "Noted.")
	m.paid(200)
}

func TestMailThatIsPostedAgainAfterARestoreGoesToStaff(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailRig(t)
		at := func(d time.Duration) string { return time.Now().Add(d).Format(time.RFC1123Z) + "\n" }
		held := func(header string) {
			t.Helper()
			m.write(header+fromAnn, "Hello.")
			assert.Contains(t, header, m.latest(), "restored from a backup")
			equal(t, "nothing is sent", m.unsent(), true)
		}
		kept := m.compose("Date: "+at(-time.Hour)+fromAnn, "In the backup.")
		equal(t, "with no restore", m.postRaw(kept), http.StatusAccepted)
		m.next()
		equal(t, "no more is sent", m.unsent(), true)

		m.sql(store.MarkCopy) // the node may not have noticed yet
		held("Date: " + at(-time.Hour))
		m.restart()
		held("Received: by mx.shop.example; " + at(-time.Hour) + "Date: " + at(time.Hour))
		equal(t, "one that the backup has", []int{m.postRaw(kept), len(m.byMail())}, []int{http.StatusAccepted, 3})
		equal(t, "requests to the model", len(m.api.Requests()), 1)

		m.write("Received: by mx.shop.example; "+at(time.Minute)+"Date: "+at(-time.Hour)+fromAnn, "New.")
		assert.Contains(t, "the answer to a new mail", m.next().FullText, "Noted.")
	})
}

func TestAnErasedMailThatComesBackIsNotAnsweredAgain(t *testing.T) {
	m := newMailboxRig(t)
	raw, arrived := m.compose(fromAnn, "A refund, please."), time.Now().Add(-time.Minute)
	m.servers.Append("INBOX", raw, arrived)
	m.next()
	m.awaitCursor(`"uid":1,`)
	equal(t, "no more is sent", m.unsent(), true)
	must(m.Erase(m.ctx, ann.ID))

	m.servers.Append("INBOX", raw, arrived, imap.FlagSeen) // out of the archive
	m.awaitCursor(`"uid":2,`)
	assert.Contains(t, "the mail", m.latest(), "has come back")
	equal(t, "nothing is sent", m.unsent(), true)
	equal(t, "requests to the model", len(m.api.Requests()), 1)

	m.servers.Append("INBOX", m.compose(fromAnn, "A person opened this first."), time.Now(), imap.FlagSeen)
	assert.Contains(t, "the answer to a new mail", m.next().FullText, "Noted.")
}

func TestNewMailThatAPersonOpenedFirstIsAnswered(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailboxRig(t)
		now := time.Now()
		for i, arrived := range []time.Time{now, now, now.Add(-10 * time.Minute)} { // the last was slow in the provider's queue
			m.servers.Append("INBOX", m.compose(fromAnn, "Hello."), arrived, imap.FlagSeen)
			m.awaitCursor(fmt.Sprintf(`"uid":%d,`, i+1))
			assert.Lacks(t, "the conversation", m.latest(), "was not answered")
		}
		equal(t, "requests to the model", len(m.api.Requests()), 3)

		m.servers.Append("INBOX", m.compose(fromAnn, "From the archive."), now.Add(-3*time.Hour), imap.FlagSeen)
		m.awaitCursor(`"uid":4,`)
		assert.Contains(t, "a much older one", m.latest(), "has come back")
	})
}

func TestNewMailThatAPersonOpenedFirstIsAnsweredAfterARestore(t *testing.T) {
	m := newMailboxRig(t)
	m.sql(store.MarkCopy)
	m.restart(func(*rig) {
		m.servers.Append("INBOX", m.compose(fromAnn, "By a clock that is ahead."), time.Now().Add(30*time.Second), imap.FlagSeen)
	})
	m.awaitCursor(`"uid":1,`)
	assert.Contains(t, "one that was there at the start", m.latest(), "restored from a backup")

	m.servers.Append("INBOX", m.compose(fromAnn, "New."), time.Now().Add(30*time.Second), imap.FlagSeen)
	m.awaitCursor(`"uid":2,`)
	assert.Contains(t, "one that came later", m.latest(), "New.", "Noted.")
}

func TestAnErasedMailThatComesBackIsNotAnsweredAtItsSecondTry(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		var lookups atomic.Int32
		m := newMailboxRig(t, func(m *mailRig) {
			m.settings.FindCustomer = func(context.Context, string) (string, error) {
				if lookups.Add(1) == 2 {
					return "", errors.New("the shop is down")
				}
				return ann.ID, nil
			}
		})
		raw, arrived := m.compose(fromAnn, "A refund, please."), time.Now()
		m.servers.Append("INBOX", raw, arrived)
		m.next()
		m.awaitCursor(`"uid":1,`)
		equal(t, "no more is sent", m.unsent(), true)
		must(m.Erase(m.ctx, ann.ID))

		m.servers.Append("INBOX", raw, arrived, imap.FlagSeen)
		m.awaitCursor(`"uid":2,"started"`)
		assert.Contains(t, "the mail", m.latest(), "has come back")
		equal(t, "requests to the model", len(m.api.Requests()), 1)
	})
}

func TestErasureAndRetentionLeaveNothingOfAMail(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		for name, forget := range map[string]func(*mailRig){
			"erase": func(m *mailRig) { must(m.Erase(m.ctx, ann.ID)) },
			"retention": func(m *mailRig) {
				for range 4 { // the action expires, the conversation closes, and then it is erased
					m.advance(40 * 24 * time.Hour)
					m.unsent()
				}
			},
		} {
			t.Run(name, func(t *testing.T) {
				m := newMailRig(t, func(m *mailRig) { m.cfg.Retention = 30 * 24 * time.Hour })
				m.write(fromAnn+"Subject: private-subject\n", "A refund, please.", claudetest.Blocks(refund("ord_1", 200)))
				asked := m.next()
				m.write(fromAnn+asked.answered()+"Subject: Re: private-subject\n", "Yes, "+asked.code()+asked.quoted())
				m.next()
				equal(t, "the action", m.byMail()[0].Actions[0].State, okaygate.AwaitingCustomer)
				equal(t, "a code is stored", m.stored(asked.code()), false)

				traces := []string{annsAddress, "private-subject", "2@mail.example", "open this link"} // the last is only in the original
				for _, trace := range traces {
					equal(t, trace+" at first", m.stored(trace), true)
				}
				forget(m)
				for _, trace := range traces {
					equal(t, trace+" at the end", m.stored(trace), false)
				}
				equal(t, "rows that are left", m.rows("arrivals")+m.rows("codes"), 0)
				assert.Lacks(t, "the log", m.log.String(), annsAddress, asked.code())
			})
		}
	})
}
