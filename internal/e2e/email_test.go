package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

func TestARefundByMail(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailRig(t)
		m.write(fromAnn+"Subject: My order\n", "A refund, please.", claudetest.Blocks(claudetest.Text("One **moment**."), refund("ord_1", 6000)))
		asked := m.next()
		assert.Contains(t, "the first mail", asked.FullText, "| One **moment**.", "=== Notice from our system ===\nPlease confirm: Pay back 6000 on ord_1.")
		equal(t, "requests to confirm", strings.Count(asked.FullText, "Please confirm"), 1)
		equal(t, "its thread", asked.Subject+asked.InReplyTo, "Re: My order1@mail.example")
		equal(t, "the model has the subject", m.everSent(`Subject: My order\n\nA refund, please.`), true)

		// No words confirm anything, but a reply gets a new code.
		m.write(fromAnn+asked.answered()+"Subject: Re: "+asked.code()+"\n", "Yes, "+asked.code()+asked.quoted())
		again, c := m.next(), m.byMail()[0]
		equal(t, "what she added", said(c, okaygate.RoleCustomer), "Subject: My order\n\nA refund, please.\nSubject: Re: "+shortcode.Masked+"\n\nYes, "+shortcode.Masked)
		assert.Contains(t, "the original", m.latest(), "open this link")
		equal(t, "the code is new", again.code() != asked.code() && again.code() != "", true)

		assert.Contains(t, "a wrong code", m.submit(again.link(), shortcode.New(), "confirm").Body.String(), "This code is wrong")
		assert.Contains(t, "a right one", m.submit(again.link(), strings.ToLower(again.code()), "").Body.String(), "Pay back 6000 on ord_1", "<dt>Order ID</dt>", `value="confirm"`)
		equal(t, "the state until then", m.byMail()[0].Actions[0].State, okaygate.AwaitingCustomer)
		var clicks sync.WaitGroup
		for range 2 {
			clicks.Go(func() {
				page := m.submit(again.link(), again.code(), "confirm").Body.String()
				assert.Contains(t, "a click", page, "Waiting for our team to review")
				assert.Lacks(t, "a click", page, "<button")
			})
		}
		clicks.Wait()
		assert.Contains(t, "a late Cancel", m.submit(again.link(), again.code(), "cancel").Body.String(), "Waiting for our team to review")
		assert.Contains(t, "the third mail", m.next().FullText, "Waiting for our team to review")

		(&chat{m.rig, ann, c.ID}).approve(sam, c.Actions[0])
		done := m.next()
		assert.Contains(t, "the last", done.FullText+done.InReplyTo, "Done: Pay back 6000 on ord_1.", "2@mail.example")
		m.paid(6000)

		everything := m.log.String() + m.latest() + done.Subject
		for _, file := range m.files() {
			everything += string(must(os.ReadFile(file)))
		}
		for _, code := range []string{asked.code(), again.code()} {
			equal(t, "a code is stored or logged", strings.Contains(everything, code) || m.everSent(code), false)
		}
	})
}

func TestAWebhookNamedEmailGetsNoMail(t *testing.T) {
	hook := newSink("email", outbox.HandedOver)
	m := newMailRig(t, func(m *mailRig) { withSinks(hook)(m.rig) })
	m.write(fromAnn, "Hello.", claudetest.Say("How can I help?"))
	assert.Contains(t, "the reply", m.next().FullText, "How can I help?")
	equal(t, "nothing else is queued", m.unsent(), true)
}

func TestAReplysSubjectIsKeptOnlyIfItHasChanged(t *testing.T) {
	m := newMailRig(t)
	m.write(fromAnn+"Subject: My order\n", "One.")
	thread := fromAnn + m.next().answered()
	for _, reply := range [][2]string{{"AW: Re: My order", "Two."}, {"Re: My order - cancel it", ""}, {"RE: My order - cancel it", "Four."}} {
		m.write(thread+"Subject: "+reply[0]+"\n", reply[1])
		assert.Contains(t, "the answer", m.next().FullText, "Noted.")
	}
	equal(t, "what she wrote", said(m.byMail()[0], okaygate.RoleCustomer), "Subject: My order\n\nOne.\nTwo.\nSubject: Re: My order - cancel it\nFour.")
}

func TestTheCodePage(t *testing.T) {
	m := newMailRig(t)
	m.write(fromAnn+"Content-Language: de-AT\n", "Bitte erstatten.", claudetest.Blocks(refund("ord_1", 200)))
	asked := m.next()
	assert.Contains(t, "the mail", asked.FullText+asked.Language+string(asked.Raw), "Bitte bestätigen Sie", "/code?locale=de-AT", `lang=3D"de-AT" dir=3D"ltr"`)

	get := func(link, language string) *httptest.ResponseRecorder {
		r := httptest.NewRequestWithContext(m.ctx, "GET", link, nil)
		r.Header.Set("Accept-Language", language)
		return m.serve(r)
	}
	page := get(asked.link()+"&code="+asked.code()+"&decision=confirm", "fr")
	equal(t, "the page of another ID", get("/desk/confirm/act_none/code?locale=de-AT", "").Body.String(), page.Body.String())
	assert.Contains(t, "the page", page.Body.String(), `<html lang="de-AT"`, "Geben Sie den Code")
	assert.Lacks(t, "the page", page.Body.String(), "<script", "action=", "href=")
	assert.Contains(t, "its headers", fmt.Sprint(page.Header()), "default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store")
	assert.Contains(t, "with no locale", get("/desk/confirm/x/code", "fr").Body.String(), "Saisissez le code")
	assert.Contains(t, "in a language with no lines", get("/desk/confirm/x/code?locale=ar", "").Body.String(), `lang="en" dir="ltr"`)

	for _, link := range []string{"/desk/confirm/act_none/code", "/desk/confirm/%00%ff/code"} {
		equal(t, link, m.submit(link, asked.code(), "confirm").Code, http.StatusUnprocessableEntity)
	}
	equal(t, "a long form", m.submit(asked.link(), asked.code()+strings.Repeat(" ", 5000), "confirm").Code, http.StatusUnprocessableEntity)
	assert.Contains(t, "Cancel", m.submit(asked.link(), asked.code(), "cancel").Body.String(), "zurückgezogen")
	assert.Contains(t, "Confirm after it", m.submit(asked.link(), asked.code(), "confirm").Body.String(), "zurückgezogen")
	m.paid()
}

func TestAtTheCapOnCodesAMailHasTheLinkToSignIn(t *testing.T) {
	m := newMailRig(t)
	var refunds []claudetest.Block
	for i := range 7 {
		refunds = append(refunds, refund(fmt.Sprint("ord_", i+1), 200))
	}
	m.write(fromAnn, "All of them.", claudetest.Blocks(refunds...))
	last := m.next()
	for range 2 {
		m.write(fromAnn+last.answered(), "Again.")
		last = m.next()
	}
	equal(t, "codes", len(mailedCode.FindAllString(last.FullText, -1)), 6)
	assert.Contains(t, "the mail", last.FullText, "sign in here to confirm:\n\nhttps://support.example/desk/confirm/"+m.byMail()[0].Actions[6].ID+"\n")
}

func TestOnlyAVerifiedMailIsTheCustomersAndOnlyItsSenderIsAnswered(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		m := newMailRig(t)
		m.write(fromAnn+"Reply-To: eve@evil.example\nCc: eve@evil.example\nSubject: =?utf-8?q?Hi=0D=0ABcc:_eve@evil.example?=\n", "Hello.")
		first := m.next()
		equal(t, "the recipients", first.To, []string{annsAddress})
		header, _, _ := strings.Cut(string(first.Raw), "\r\n\r\n")
		assert.Lacks(t, "the header", header, "\nBcc", "\nCc", "\nReply-To")

		for name, header := range map[string]string{
			"no result":           "From: " + annsAddress + "\n",
			"a result lower down": "Authentication-Results: mx.shop.example; dmarc=fail header.from=mail.example\n" + fromAnn,
			"two addresses":       dmarcPass + "From: " + annsAddress + ", eve@mail.example\n",
			"two fields":          fromAnn + "From: eve@mail.example\n",
			"no such customer":    dmarcPass + "From: eve@mail.example\n",
		} {
			m.write(header+first.answered(), "Forged.")
			assert.Contains(t, name, m.next().FullText, "passed to our team")
			assert.Contains(t, name, m.latest(), identity.GuestPrefix, "Forged.")
		}
		equal(t, "her conversation", said(m.byMail()[0], okaygate.RoleCustomer), "Subject: Hi Bcc: eve@evil.example\n\nHello.")
		equal(t, "the model was asked", m.everSent("Forged."), false)
	})
}

func TestStaffAreToldOfMailThatDidNotArrive(t *testing.T) {
	m := newMailRig(t, func(m *mailRig) { m.cfg.Guests = true })
	m.write(fromAnn, "Hello.")
	sent := m.next()
	report := func(action, id string) {
		m.write("From: MAILER-DAEMON@mx.shop.example\nContent-Type: multipart/report; report-type=delivery-status; boundary=b\n",
			"--b\n\nSorry.\n--b\nContent-Type: message/delivery-status\n\nAction: "+action+"\nStatus: 5.2.2\nDiagnostic-Code: smtp; 552 Mailbox full"+
				"\n--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: <"+id+">\n--b--")
	}
	report("delayed", sent.ID)
	report("failed", "okaygate.conv_none.0.x@shop.example")
	report("failed", "other@shop.example")
	assert.Lacks(t, "after other reports", m.latest(), "not delivered")
	report("failed", sent.ID)
	assert.Contains(t, "after its bounce", m.latest(), "not delivered", "552 Mailbox full")
	equal(t, "conversations", len(m.byMail()), 1)

	m.write("From: gone@mail.example\n", "Hello.")
	m.eventually("the refusal shows", func() bool { return strings.Contains(m.latest(), "No such user") })
	equal(t, "mails", m.servers.Waiting(), 0)
}

func TestAGuestsCodeIsMailedWithAWarning(t *testing.T) {
	m := newMailRig(t, func(m *mailRig) { m.cfg.Guests = true })
	guest, _, err := m.AuthenticateGuest(m.ctx, must(m.NewGuest()))
	m.must(err)
	id := m.chat(guest).id
	m.must(m.MailCode(m.ctx, guest, id, " Ann@Mail.example"))
	sent := m.next()
	assert.Contains(t, "the mail", sent.To[0]+sent.FullText, annsAddress, "Do not give it to anyone")
	assert.Lacks(t, "its subject", sent.Subject, sent.code())
	_, _, err = m.ProveAddress(m.ctx, guest, id, sent.code())
	m.must(err)
}
