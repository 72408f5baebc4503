package inbound_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

const fromAda = "From: Ada <ada@customer.example>\n"

func read(raw string) *inbound.Mail { return assert.Must(inbound.Read([]byte(raw))) }

func multipart(kind string, parts ...string) string {
	boundary := fmt.Sprintf("b%dx", len(strings.Join(parts, "")))
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%s\n\n--%[2]s\n%s\n--%[2]s--\n", kind, boundary, strings.Join(parts, "\n--"+boundary+"\n"))
}

func TestTheHeader(t *testing.T) {
	m := read("From: =?koi8-r?B?4cTB?= <Ada@Customer.Example>\nReply-To: eve@stranger.example\nSubject: =?utf-8?q?a=3Db=0D=0AGr=C3=BC=C3=9Fe?=\n" +
		"Message-ID: <3@x> (c)\nIn-Reply-To: <2@x>\nReferences: <1@x>\n <2@x>\nContent-Language: de-de, en\n\nHi")
	assert.Equal(t, "fields", []string{m.From, m.Name, m.Subject, m.ID, m.Language}, []string{"ada@customer.example", "Ада", "a=b Grüße", "3@x", "de-DE"})
	assert.Equal(t, "ancestors", m.Ancestors(), []string{"2@x", "1@x"})
	assert.Equal(t, "thread", m.Thread(), []string{"1@x", "2@x", "3@x"})
	assert.Equal(t, "a name with a comma", read("From: L, Ada <ada@customer.example>\n\nHi").From, "ada@customer.example")
}

func TestAMailWithoutAnIDGetsAStableOne(t *testing.T) {
	raw := fromAda + "Date: Sun, 3 May 2026 10:15:00 +0000\n\nHi\n"
	m := read(raw)
	assert.Equal(t, "delivered again", read("Received: by b\r\n"+strings.ReplaceAll(raw, "\n", "\r\n")).ID, m.ID)
	assert.Equal(t, "another text has the same ID", read(raw+"there").ID == m.ID, false)
	assert.Equal(t, "IDs for a reply", len(m.Thread()), 0)
}

func TestTheText(t *testing.T) {
	const html, attribution = "Content-Type: text/html\n\n", "On 3 May 2026 at 10:15, Shop &lt;help@shop.example&gt; wrote:"
	const block = "From: Shop\nSent: 3 May 2026 10:15\nSubject: Order\n\nOld"
	for raw, want := range map[string]string{
		"\nGrüße\x00":              "Grüße",
		"\n\x84Gru\xdf\x93 f\xfcr": "„Gruß“ für",
		"Content-Type: text/plain; charset=ISO-8859-1\n\nGrüße":                                   "Grüße",
		multipart("mixed", "\nA photo", "Content-Type: image/png\n\n"+strings.Repeat("x", 1<<20)): "A photo",
		"\nGr\xfc\xdfe": "Grüße",
		"Content-Type: text/plain; charset=ISO-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n5 =80":               "5 €",
		"Content-Type: text/plain; charset=shift_jis\n\n\x95\xd4\x8b\xe0":                                                  "返金",
		"Content-Type: text/plain; format=flowed\n\nRefund \nthe mug\n-- \nAda":                                            "Refund the mug\n--\nAda",
		"Content-Type: text/plain; format=flowed; delsp=yes\n\n返 \n金":                                                      "返金",
		html + "<meta charset=windows-1251><p>\xc4\xe0":                                                                    "Да",
		html + "<style>p{}</style><p>A &amp;\nB<br><a href='https://x.example/7'>it</a><ul><li><s>1</s> 2":                 "A & B\nit <https://x.example/7>\n- ~~1~~ 2",
		html + "Yes<div class=gmail_quote>" + attribution + "<blockquote class=gmail_quote>Old</blockquote>and this</div>": "Yes\n\nand this",
		html + "Yes<div class=yahoo_quoted><div>" + attribution + "</div><div>Old</div></div>and this":                     "Yes\n\nand this",
		html + "Yes<blockquote>indented</blockquote>":                                                                      "Yes\nindented",
		html + strings.Repeat("<div>", 50_000) + "deep":                                                                    "deep",
		"Subject: RE: Order\n\nLook\n\n" + block:                                                                           "Look",
		"Subject: FW: Order\n\nLook\n\n" + block:                                                                           "Look\n\n" + block,
		multipart("alternative", "Content-Type: text/plain\n\n ", html+"Yes"):                                              "Yes",
		multipart("mixed", "\nOne", "Content-Type: image/png\n\nx", html+"Two"):                                            "One\n\nTwo",
		multipart("mixed", "\nLook", "Content-Type: message/rfc822\n\nFrom: a@b.example\nSubject: S\n\nOld"):               "Look\n\n---------- Forwarded message ----------\nFrom: a@b.example\nSubject: S\n\nOld",
	} {
		assert.Equal(t, fmt.Sprintf("%.200q", raw), read(fromAda+raw).Text, want)
	}
	m := read(fromAda + "\nLook\n\n" + block)
	assert.Equal(t, "in a new conversation", m.TextAfter(nil), "Look\n\n"+block)
	assert.Equal(t, "after the quoted mail", m.TextAfter([]string{"Old"}), "Look")
}

func TestLogosAndQuotedImagesAreIncidental(t *testing.T) {
	parts := []string{`Content-Type: text/html

<img src="cid:pasted"><img src="cid:both"><img src="cid:icon" width=16 height=16>
<div class="gmail_signature"><img src="cid:logo"><img src="cid:photo"></div>
<div>On 3 May 2026 at 10:15, Shop wrote:</div><blockquote type="cite"><img src="cid:quoted"><img src="cid:both"></blockquote>`,
		"Content-Type: application/pdf\nContent-Disposition: attachment; filename=\"../../bill.pdf\"\n\nx"}
	for name, size := range map[string]int{"pasted": 1, "both": 1, "icon": 1, "logo": 1, "photo": 30_000, "quoted": 30_000, "unused": 1} {
		parts = append(parts, fmt.Sprintf("Content-Type: image/png; name=%s\nContent-ID: <%[1]s>\n\n%s", name, strings.Repeat("x", size)))
	}
	got := map[string]bool{}
	for _, file := range read(fromAda + multipart("related", parts...)).Attachments {
		got[file.Name] = file.Incidental
	}
	assert.Equal(t, "incidental", got, map[string]bool{
		"bill.pdf": false, "pasted": false, "both": false, "photo": false, "unused": false, "icon": true, "logo": true, "quoted": true,
	})
}

func TestTheHeaderSurvivesABodyThatCannotBeRead(t *testing.T) {
	nest := func(depth int) string {
		part := "\nHi"
		for range depth {
			part = multipart("mixed", part)
		}
		return part
	}
	assert.Equal(t, "at the limit", read(fromAda+nest(inbound.MaxMultiparts)).Text, "Hi")
	for name, tt := range map[string]struct {
		rest string
		want error
	}{
		"size":      {"\n" + strings.Repeat("x", inbound.MaxSize), inbound.ErrTooLarge},
		"text":      {"\n" + strings.Repeat("x", inbound.MaxText+1), inbound.ErrTooLarge},
		"header":    {strings.Repeat("X: y\n", inbound.MaxHeader/5) + "\nHi", inbound.ErrTooLarge},
		"type":      {"Content-Type: text/plain" + strings.Repeat("; a=b", 1000) + "\n\nHi", inbound.ErrTooLarge},
		"depth":     {nest(inbound.MaxMultiparts + 1), inbound.ErrTooLarge},
		"parts":     {multipart("mixed", strings.Split(strings.Repeat("\nx,", inbound.MaxParts+1), ",")...), inbound.ErrTooLarge},
		"no parts":  {"Content-Type: multipart/mixed; boundary=b\n\nHi", inbound.ErrUnreadable},
		"base64":    {"Content-Transfer-Encoding: base64\n\nQUJDR", inbound.ErrUnreadable},
		"charset":   {"Content-Type: text/plain; charset=x-unknown\n\n\xc4\xe0", inbound.ErrUnreadable},
		"encrypted": {multipart("encrypted", "\nx"), inbound.ErrUnreadable},
	} {
		m, err := inbound.Read([]byte(fromAda + "Message-ID: <1@x>\n" + tt.rest))
		if !errors.Is(err, tt.want) || m.From != "ada@customer.example" || m.ID != "1@x" {
			t.Errorf("%s: error %v, from %q, ID %q", name, err, m.From, m.ID)
		}
	}
}

func TestDamagedMailGivesCleanValues(t *testing.T) {
	sample := "Authentication-Results: mx; dmarc=pass (c) header.from=\"a\"\n" + fromAda + "Subject: =?utf-8?q?a?=\n" + multipart("report; report-type=delivery-status",
		multipart("alternative", "Content-Type: text/plain; format=flowed\n\n> a \nb", "Content-Type: text/html\n\n<a href=http://a><img src=cid:a><div>b</a></div>"),
		"Content-Type: message/delivery-status\n\nAction: failed", "Content-Type: message/rfc822; name=a\n\nMessage-ID: <1@x>\n\nHi")
	rapid.Check(t, func(t *rapid.T) {
		raw := sample
		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			at := rapid.IntRange(0, len(raw)).Draw(t, "at")
			insert := rapid.SampledFrom([]string{"", "\n", "\r", "\x00", "\xff", `"`, "(", "\\", "<", "--", "=?", ";"}).Draw(t, "insert")
			raw = raw[:at] + insert + raw[min(len(raw), at+rapid.IntRange(0, 20).Draw(t, "cut")):]
		}
		m, _ := inbound.Read([]byte(raw))
		all := fmt.Sprint(m.Name, m.Subject, m.Text, m.FullText, m.Classify(), m.Delivery())
		if m.ID == "" || m.Verify("mx") == nil || !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\r") {
			t.Errorf("got %+v", m)
		}
	})
}
