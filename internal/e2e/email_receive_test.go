package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	mail "github.com/okaygate/okaygate/internal/channel/email"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/corpus"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

func TestNodesThatShareAMailboxStoreEachNewMailOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailboxRig(t, func(m *mailRig) { m.servers.Deliver(m.compose(fromAnn, "Old.")) })
		first := m.Agent
		defer func() { m.must(first.Close()) }()
		m.open()

		for range 3 {
			raw := m.compose(fromAnn, "New.")
			m.servers.Deliver(raw)
			m.servers.Deliver(raw)
		}
		m.eventually("only the old mail is unread", func() bool { return m.servers.Unread() == 1 })
		for range 3 {
			m.next()
		}
		equal(t, "no more is sent", m.unsent(), true)
		equal(t, "conversations", len(m.byMail()), 3)
		equal(t, "the old mail was answered", m.everSent("Old."), false)
		equal(t, "posting, which is not set up", m.postRaw("x"), http.StatusNotFound)
	})
}

func TestAForgedMailDoesNotHideTheRealOneWithItsID(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailRig(t, func(m *mailRig) { m.cfg.Guests = true })
		post := func(header, id, body string) {
			t.Helper()
			equal(t, "the status", m.postRaw(header+"Message-ID: <"+id+"@mail.example>\n\n"+body), http.StatusAccepted)
		}
		forged := "From: " + annsAddress + "\n"
		for i, header := range []string{forged, forged + "List-Id: <list.example>\n"} {
			id := fmt.Sprint("guessed", i)
			for range 2 {
				post(header, id, "Forged.")
				post(fromAnn, id, "Real.")
			}
			equal(t, "conversations", len(m.byMail()), 2*i+2)
			assert.Contains(t, "the real mail", m.latest(), ann.ID, "Real.", "same ID")
			assert.Lacks(t, "the real mail", m.latest(), "Forged.")
		}
		m.next()
		equal(t, "a second answer for one ID", m.unsent(), true)
		equal(t, "requests to the model", len(m.api.Requests()), 1)

		post(fromAnn, "first", "Real.")
		post(forged, "first", "A copy that a forwarder has damaged.")
		equal(t, "conversations after a later copy", len(m.byMail()), 5)

		post(forged+"In-Reply-To: <guessed0@mail.example>\n", "more", "More from the guest.")
		assert.Contains(t, "the guest's thread", string(must(json.Marshal(m.byMail()[0]))), "Forged.", "More from the guest.")
	})
}

func TestTheCorpusOfAutomaticMailIsNeverAnswered(t *testing.T) {
	files := must(filepath.Glob(corpus.Dir(t, "mail", "automatic", "*.eml")))
	m := newMailRig(t, func(m *mailRig) { m.cfg.Guests = true })
	for _, file := range files {
		equal(t, file, m.postRaw(string(must(os.ReadFile(file)))), http.StatusAccepted)
	}
	equal(t, "nothing is sent", m.unsent(), true)
	equal(t, "requests to the model", len(m.api.Requests()), 0)
	equal(t, "mails that were logged or stored", strings.Count(m.log.String(), "dropped a mail")+len(m.byMail()), len(files))
}

func TestMailThatAPersonMayHaveWrittenGoesToStaffUnanswered(t *testing.T) {
	m := newMailRig(t)
	m.write(fromAnn, "Hello.")
	sent := m.next()
	before := m.latest()
	m.write(fromAnn+sent.answered()+"Auto-Submitted: auto-replied\n", "I am away.")
	m.write(fromAnn+sent.answered()+"Auto-Submitted: auto-generated\nSubject: Automatic reply: Hello\n", "I am away.")
	equal(t, "our own mail", m.postRaw(string(sent.Raw)), http.StatusAccepted)
	equal(t, "after those", m.latest(), before)

	for i, header := range []string{
		fromAnn + sent.answered() + "Subject: Auto: my car\n",
		fromAnn + sent.answered() + "Auto-Submitted: auto-generated\n", // as from her ticket system
		"From: no-reply@forms.example\n",
		fromAnn + "List-Id: <help.shop.example>\n",
		"From: postmaster@mail.example\n",
		"From: jöhn@mail.example\n",
		"From: " + mailtest.Username + "\n",
	} {
		m.write(header+"Reply-To: kim@mail.example\n", "Please help.")
		equal(t, "conversations", len(m.byMail()), i+2)
		assert.Contains(t, header, m.latest(), "was not answered", "Reply-To: kim@mail.example", "Please help.")
	}
	equal(t, "nothing is sent", m.unsent(), true)
	equal(t, "the model keeps her conversation", m.byMail()[0].State != okaygate.WithHuman, true)

	ours := m.byMail()[7].ID
	m.must(m.TakeOver(m.ctx, sam, ours))
	must(m.Send(m.ctx, sam, ours, "Hello."))
	m.eventually("staff are told that we don't mail ourselves", func() bool { return strings.Contains(m.latest(), "not delivered") })
}

func TestAnAutomaticResponderWithNoSignIsNotAnsweredForLong(t *testing.T) {
	for name, c := range map[string]struct {
		header  func(round int, to sentMail) string
		replies int
	}{
		"one address":                     {func(int, sentMail) string { return "From: bot@mail.example\n" }, 10},
		"new addresses":                   {func(i int, _ sentMail) string { return fmt.Sprintf("From: bot%d@mail.example\n", i) }, 12},
		"new addresses, in reply to ours": {func(i int, to sentMail) string { return fmt.Sprintf("From: bot%d@mail.example\n", i) + to.answered() }, 5},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMailRig(t, func(m *mailRig) { m.settings.RepliesPerHour = 12 })
			last, replies := sentMail{Mail: &inbound.Mail{}}, 0
			for ; replies < 20; replies++ {
				if m.write(c.header(replies, last), "We have opened a ticket."); m.unsent() {
					break
				}
				last = m.next()
			}
			equal(t, "replies", replies, c.replies)
			assert.Contains(t, "the last", m.latest(), "automatic responder")
		})
	}
}

func TestALookUpThatFailsNeverMakesAGuestWhomTheModelAnswers(t *testing.T) {
	var id atomic.Value
	m := newMailRig(t, func(m *mailRig) {
		m.cfg.Guests = true
		m.cfg.Channels = []okaygate.Channel{sealed.Wrap[channels.Channel](must(mail.New(mail.Config{
			Address: m.settings.Address, SMTP: transport.Account(m.settings.SMTP), InboundSecret: inboundSecret, AuthservID: m.settings.AuthservID,
			RetryLookups: time.Nanosecond,
			FindCustomer: func(context.Context, string) (string, error) {
				if id, ok := id.Load().(string); ok {
					return id, nil
				}
				return "", errors.New("the shop is down")
			},
		})))}
	})
	stuck, delayed := m.compose(fromAnn, "Stuck."), m.compose(fromAnn, "Delayed.")
	equal(t, "the first tries", []int{m.postRaw(stuck), m.postRaw(delayed), len(m.byMail())}, []int{503, 503, 0})
	equal(t, "a try after the limit", m.postRaw(stuck), http.StatusAccepted)
	assert.Contains(t, "it", m.latest(), "could not be looked up")

	for _, bad := range []string{identity.GuestPrefix + "1", strings.Repeat("x", 5000)} {
		id.Store(bad)
		m.write(fromAnn, "Odd.")
		assert.Contains(t, "an invalid ID", m.latest(), "could not be looked up", "Odd.")
	}
	equal(t, "requests to the model", len(m.api.Requests()), 0)

	id.Store(ann.ID)
	equal(t, "once the shop is back", m.postRaw(delayed), http.StatusAccepted)
	assert.Contains(t, "it", m.latest(), ann.ID, "Noted.")
}

func TestWhatMayBePosted(t *testing.T) {
	m := newMailRig(t)
	raw := m.compose(fromAnn, "Hello.")
	equal(t, "refusals", []int{
		m.postRaw(raw, "Authorization", ""), m.postRaw(raw, "Authorization", "Bearer "+inboundSecret+"x"),
		m.postRaw(raw, "Content-Type", "multipart/form-data; boundary=b"), m.postRaw(""), len(m.byMail()),
	}, []int{401, 401, 415, 400, 0})

	m.write(fromAnn+"Subject: Big\n", strings.Repeat("x", inbound.MaxSize))
	assert.Contains(t, "a large mail", m.latest(), ann.ID, "more than 25 MiB", "Subject: Big")
	m.write(fromAnn+"Content-Type: multipart/encrypted; boundary=b\n", "--b\n\nx\n--b--")
	assert.Contains(t, "an encrypted one", m.latest(), "it is encrypted")
	assert.Contains(t, "the reply", m.next().FullText, "passed to our team")

	m.write(fromAnn+"Content-Type: multipart/mixed; boundary=b\n", "--b\n\nSee this.\n--b\nContent-Type: application/pgp-signature; name=signature.asc\n\nx\n"+
		"--b\nContent-Type: application/zip; name=box.zip\n\nx\n--b--")
	assert.Contains(t, "with files", m.latest(), "could not accept box.zip")
	assert.Lacks(t, "with files", m.latest(), "signature.asc")
}
