package inbound_test

import (
	"testing"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestKinds(t *testing.T) {
	for kind, headers := range map[inbound.Kind][]string{
		inbound.Person: {fromAda, fromAda + "Auto-Submitted: No (a person)\n", fromAda + "Subject: Automatic renewal: stop it\n",
			fromAda + "X-Auto-Response-Suppress: DR, RN\n", "From: bruno.reply@customer.example\n", "From: Postmaster Pat <pat@customer.example>\n"},
		inbound.Automatic: {fromAda + "Auto-Submitted: auto-replied; a=no\n", fromAda + "Return-Path: <>\n", fromAda + "X-Autoreply: yes\n",
			fromAda + "Subject: Automatische Antwort: Hallo\n", fromAda + "Precedence: auto_reply\n", fromAda + "X-Auto-Response-Suppress: All\n",
			fromAda + "Content-Type: multipart/report; report-type=disposition-notification\n"},
		inbound.List:     {fromAda + "List-ID: <a.example>\n", fromAda + "Precedence: Bulk\n"},
		inbound.NoReply:  {"From: No-Reply@a.example\n", "From: shop.donotreply+7@a.example\n"},
		inbound.Self:     {"From: HELP@shop.example\n", "From: help+7@shop.example\nAuto-Submitted: auto-replied\n"},
		inbound.NoSender: {"Subject: Hi\n", "From: jöhn@customer.example\n"},
		inbound.Bounce:   {"From: MAILER-DAEMON\n", "From: Mail System <MAILER-DAEMON>\n", fromAda + "X-Failed-Recipients: a@b.example\n"},
		inbound.Delay:    {"From: mailer-daemon@a.example\nSubject: Delivery Status Notification (Delay)\n"},
	} {
		for _, header := range headers {
			assert.Equal(t, header, inbound.ReadHeader([]byte(header)).Classify("Help@shop.example"), kind)
		}
	}
}

func TestADeliveryReport(t *testing.T) {
	for action, kind := range map[string]inbound.Kind{"Failed": inbound.Bounce, "delayed": inbound.Delay, "delivered": inbound.Automatic} {
		m := read("From: system@a.example\nMessage-ID: <report@a>\n" + multipart("report; report-type=delivery-status", "\nSorry.",
			"Content-Type: message/delivery-status\n\nReporting-MTA: dns; a\n\nFinal-Recipient: rfc822; Ada@customer.example\nAction: "+action+
				"\nStatus: 4.2.2\nDiagnostic-Code: smtp; 452 Mailbox\n full\n",
			"Content-Type: text/rfc822-headers\n\nIn-Reply-To: <theirs@a>\nMessage-ID:\n <ours@shop.example>\n"))
		assert.Equal(t, action, m.Classify(), kind)
		assert.Equal(t, action, m.Delivery(), inbound.Delivery{MessageID: "ours@shop.example", Recipient: "ada@customer.example", Status: "4.2.2", Reason: "452 Mailbox full"})
	}
}
