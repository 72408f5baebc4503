package transport

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/outbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

func TestThroughPostfixAndDovecot(t *testing.T) {
	servers := mailtest.NewReal(t)
	sender := assert.Must(NewSender(account(servers.SMTPURL)))
	r := newRig(t, account(servers.IMAPURL))
	r.start(nil)
	post := func(id, from, to, text string) error {
		raw := assert.Must(outbound.Compose(outbound.Mail{ID: id, From: from, To: to, Date: time.Now(), Subject: "Grüße", Text: text}))
		return sender.Send(t.Context(), from, to, append([]byte("Authentication-Results: mx.shop.example; dmarc=pass header.from=customer.example\r\n"), raw...))
	}

	assert.Equal(t, "sending", post("1@x", mailtest.Customer, mailtest.Username, "返金\n.\n5 €"), nil)
	m := assert.Must(inbound.Read(receive(t, r.handled).Raw))
	assert.Equal(t, "the mail", []string{m.ID, m.From, m.Subject, m.Text}, []string{"1@x", mailtest.Customer, "Grüße", "返金\n.\n5 €"})
	assert.Equal(t, "verifying", m.Verify("mx.shop.example"), nil)

	assert.Equal(t, "sending", post("2@x", mailtest.Customer, mailtest.Username, strings.Repeat("x", 20_000)), nil)
	large := receive(t, r.handled)
	assert.Equal(t, "a large mail", []any{large.HeaderOnly, inbound.ReadHeader(large.Raw).ID}, []any{true, "2@x"})

	assert.Equal(t, "sending", post("3@x", mailtest.Username, mailtest.Bouncing, "Hi"), nil)
	bounce := assert.Must(inbound.Read(receive(t, r.handled).Raw))
	d := bounce.Delivery()
	assert.Equal(t, "the bounce", []string{string(bounce.Classify()), d.MessageID, d.Recipient, d.Status}, []string{"bounce", "3@x", mailtest.Bouncing, "5.1.1"})

	err := post("4@x", mailtest.Username, "nobody@customer.example", "Hi")
	assert.Equal(t, fmt.Sprint(err), errors.Is(err, ErrRejected), true)
	assert.Equal(t, "broken connections", len(r.errors), 0)
}
