package outbound_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/outbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func sample() outbound.Mail {
	return outbound.Mail{ID: "r@shop.example", From: "help@shop.example", To: "ada@customer.example", Date: time.Unix(1e9, 0)}
}

func TestAReplyReadsBack(t *testing.T) {
	m := sample()
	m.FromName, m.Subject, m.Language, m.Text = "Café, Inc.", "AW: re: "+strings.Repeat("Grüße", 30), "de", "5 € <b>\n.\nBye"
	for i := range 100 {
		m.Thread = append(m.Thread, fmt.Sprint(i, "@x"))
	}
	raw := assert.Must(outbound.Compose(m))
	got := assert.Must(inbound.Read(raw))
	assert.Equal(t, "fields", []string{got.ID, got.Name, got.Subject, got.Language, got.Text, got.InReplyTo},
		[]string{m.ID, m.FromName, "Re: " + strings.Repeat("Grüße", 30), "de", m.Text, "99@x"})
	assert.Equal(t, "references", got.References, append([]string{"0@x"}, m.Thread[81:]...))
	assert.Equal(t, "another okaygate would see", got.Classify(), inbound.Automatic)
	assert.Contains(t, "the mail", string(raw), "Auto-Submitted: auto-replied\r\n", "X-Auto-Response-Suppress: All\r\n", "text/html", "&lt;b&gt;")
}

func TestNoTextAddsAFieldOrARecipient(t *testing.T) {
	pieces := []string{"\r\n", "\n", "\r", "Bcc: eve@stranger.example", "<", ">", ",", `"`, " ", "\x00", "\xff", "\u2028", "a@b",
		"=?utf-8?q?=0D=0A?=", strings.Repeat("𝄞", 300), strings.Repeat("x", 1200)}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		m := sample()
		m.FromName, m.Subject, m.Language, m.Text = text.Draw(t, "name"), text.Draw(t, "subject"), text.Draw(t, "language"), text.Draw(t, "text")
		m.Thread = []string{"1@x", text.Draw(t, "id")}
		raw := assert.Must(outbound.Compose(m))
		header := assert.Must(mail.ReadMessage(bytes.NewReader(raw))).Header
		assert.Equal(t, "fields", strings.Join(slices.Sorted(maps.Keys(header)), " "),
			"Auto-Submitted Content-Type Date From In-Reply-To Message-Id Mime-Version References Subject To X-Auto-Response-Suppress")
		assert.Equal(t, "to", header["To"], []string{"<ada@customer.example>"})
		assert.Equal(t, "from", assert.Must(mail.ParseAddress(header.Get("From"))).Address, m.From)
		for line := range strings.SplitSeq(string(raw), "\r\n") {
			if len(line) > 998 || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Errorf("SMTP does not allow the line %q", line)
			}
		}
	})
}

func TestBadAddressesAndIDsAreRefused(t *testing.T) {
	for i, spoil := range []func(*outbound.Mail){
		func(m *outbound.Mail) { m.To += ", eve@stranger.example" },
		func(m *outbound.Mail) { m.From += "\r\nBcc: eve" },
		func(m *outbound.Mail) { m.ID += ">\r\nBcc: eve" },
		func(m *outbound.Mail) { m.Date = time.Time{} },
	} {
		m := sample()
		spoil(&m)
		if _, err := outbound.Compose(m); err == nil {
			t.Errorf("mail %d was accepted", i)
		}
	}
}
