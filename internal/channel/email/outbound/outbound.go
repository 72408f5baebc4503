// Package outbound writes the mails that we send. A subject and the IDs of a thread may come from a
// stranger's mail: no value can add a header field or a recipient.
package outbound

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

const (
	maxSubject    = 200 // characters; the rest is cut
	maxName       = 64  // characters
	maxReferences = 20  // the first ID of the thread, and the newest ones
)

// A Mail is a mail to one person. Message IDs have no angle brackets.
type Mail struct {
	// ID is the Message-ID, such as "random@our.domain". Store it first, and use it again for each
	// try, so that the recipient's server can drop a duplicate.
	ID       string
	From     string
	FromName string
	To       string // there is no name for it, so that we never send a stranger's words as somebody's name
	Date     time.Time

	// Thread has the IDs of the earlier mails, oldest first. The last is the one that this mail
	// answers. IDs that are not valid are left out.
	Thread []string
	// Reply puts "Re:" before the subject, once. A mail with a Thread is always a reply.
	Reply   bool
	Subject string

	Language string // a tag such as "pt-BR"; anything else is left out
	Text     string
	HTML     string // sent as it is, so the caller must escape it; if empty, it is made from Text
}

var (
	messageID   = regexp.MustCompile(`^[!-;=?-~]{1,250}$`)
	languageTag = regexp.MustCompile(`^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,4}$`)
	replyPrefix = regexp.MustCompile(`(?i)^((re|aw|antw|sv|res|r|odp|返信|回复)(\[\d+\])? ?[:：] ?)+`)
)

// Compose returns the mail as it is sent, in ASCII with CRLF. It asks other programs not to answer
// it. An error means that ID, From, To or Date is not valid, so another try will not help.
func Compose(m Mail) ([]byte, error) {
	from, err := address.Normalize(m.From)
	if err != nil {
		return nil, fmt.Errorf("the sender is %w", err)
	}
	to, err := address.Normalize(m.To)
	if err != nil {
		return nil, fmt.Errorf("the recipient is %w", err)
	}
	if !messageID.MatchString(m.ID) || strings.Count(m.ID, "@") != 1 || m.Date.IsZero() {
		return nil, errors.New("a mail needs a date, and an ID such as random@example.com")
	}

	var out bytes.Buffer
	parts := multipart.NewWriter(&out)
	field := func(name, value string) {
		out.WriteString(name + ": " + strings.ReplaceAll(value, "?= =?", "?=\r\n =?") + "\r\n")
	}
	field("From", (&mail.Address{Name: oneLine(m.FromName, maxName), Address: from}).String())
	field("To", "<"+to+">")
	field("Date", m.Date.Format(time.RFC1123Z))
	field("Message-ID", "<"+m.ID+">")
	subject, submitted := oneLine(m.Subject, maxSubject), "auto-generated"
	if m.Reply || len(m.Thread) > 0 {
		subject, submitted = strings.TrimSpace("Re: "+Topic(subject)), "auto-replied"
	}
	field("Subject", mime.BEncoding.Encode("utf-8", subject))
	if ids := references(m.Thread); len(ids) > 0 {
		field("In-Reply-To", "<"+ids[len(ids)-1]+">")
		field("References", "<"+strings.Join(ids, ">\r\n <")+">")
	}
	field("Auto-Submitted", submitted)
	field("X-Auto-Response-Suppress", "All")
	if languageTag.MatchString(m.Language) {
		field("Content-Language", m.Language)
	}
	field("MIME-Version", "1.0")
	field("Content-Type", "multipart/alternative;\r\n boundary="+parts.Boundary())
	out.WriteString("\r\n")

	page := cmp.Or(m.HTML, `<div dir="auto">`+strings.ReplaceAll(html.EscapeString(m.Text), "\n", "<br>\n")+"</div>")
	err = errors.Join(writePart(parts, "text/plain", m.Text), writePart(parts, "text/html", page), parts.Close())
	return out.Bytes(), err
}

// Topic returns a subject without the "Re:" that mail programs put before it, in any of their languages.
func Topic(subject string) string { return replyPrefix.ReplaceAllString(subject, "") }

func references(thread []string) []string {
	ids := slices.DeleteFunc(slices.Clone(thread), func(id string) bool { return !messageID.MatchString(id) || strings.Contains(id, "=?") })
	if len(ids) > maxReferences {
		return slices.Delete(ids, 1, len(ids)-maxReferences+1)
	}
	return ids
}

// oneLine also breaks up "=?", or the recipient's program would decode what follows, line breaks included.
func oneLine(s string, limit int) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.ReplaceAll(strings.Join(words, " "), "=?", "= ?"))
	return string(runes[:min(len(runes), limit)])
}

func writePart(parts *multipart.Writer, mediaType, content string) error {
	part, err := parts.CreatePart(textproto.MIMEHeader{
		"Content-Type":              {mediaType + "; charset=utf-8"},
		"Content-Transfer-Encoding": {"quoted-printable"},
	})
	if err != nil {
		return err
	}
	encoder := quotedprintable.NewWriter(part)
	_, err = io.WriteString(encoder, strings.ToValidUTF8(content, "\uFFFD"))
	return errors.Join(err, encoder.Close())
}
