package inbound

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

const substituteDomain = "@no-id.invalid"

var (
	mboxLine     = regexp.MustCompile(`^From [^\s:][^\n]*\n`)
	bracketed    = regexp.MustCompile(`<([^<>]*)>`)
	messageID    = regexp.MustCompile(`^[!-;=?-~]{1,250}$`)
	looseAddress = regexp.MustCompile(`[^\s<>()\[\]",;:@]+@[^\s<>()\[\]",;:@]+`)
)

// words decodes RFC 2047. An unknown charset must not make the address beside a name unreadable.
var words = &mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
	if encoding, _ := charset.Lookup(label); encoding != nil {
		return encoding.NewDecoder().Reader(input), nil
	}
	return input, nil
}}

// trimEnvelope removes what a file or a delivery program may put before the header. It also accepts
// a file whose lines all end in CR alone.
func trimEnvelope(raw []byte) []byte {
	if !bytes.Contains(raw, []byte("\n")) {
		raw = bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
	}
	raw = bytes.TrimLeft(raw, "\ufeff\r\n")
	return raw[len(mboxLine.Find(raw[:min(len(raw), maxField)])):]
}

// split cuts a mail at its first empty line.
func split(raw []byte) (header, body []byte) {
	n := 0
	for line := range bytes.Lines(raw) {
		if string(line) == "\n" || string(line) == "\r\n" {
			return raw[:n], raw[n+len(line):]
		}
		n += len(line)
	}
	return raw, nil
}

// repairs records whether enmime had to repair a header.
type repairs struct{ made bool }

func (r *repairs) AddError(string, string, ...any)   { r.made = true }
func (r *repairs) AddWarning(string, string, ...any) { r.made = true }

func readHeader(raw []byte) (*Mail, error) {
	header, body := split(raw)
	var repaired repairs
	fields, err := enmime.ReadHeader(bufio.NewReader(bytes.NewReader(header[:min(len(header), MaxHeader)])), &repaired)
	switch {
	case len(header) >= MaxHeader: // a header of just that size may have been cut when it was fetched
		err = fmt.Errorf("%w: its header has %d KiB or more", ErrTooLarge, MaxHeader>>10)
	case err != nil, len(fields) == 0:
		err = fmt.Errorf("%w: it does not begin with a header", ErrUnreadable)
	}
	m := &Mail{header: fields}
	m.malformed = err != nil || repaired.made || bytes.Count(header, []byte("\r")) != bytes.Count(header, []byte("\r\n"))
	for name := range fields {
		m.malformed = m.malformed || strings.Contains(name, " ")
	}

	m.readFrom()
	m.ReplyTo = oneLine(decodeWords(m.field("Reply-To")), maxSubject)
	m.Subject = oneLine(decodeWords(m.field("Subject")), maxSubject)
	if m.ID = firstID(m.field("Message-Id")); m.ID == "" {
		m.ID = m.substituteID(header, body)
	}
	received := m.field("Received")
	m.Received, m.Date = date(received[strings.LastIndex(received, ";")+1:]), date(m.field("Date"))
	m.InReplyTo = firstID(m.field("In-Reply-To"))
	if m.References = messageIDs(m.header.Get("References")); len(m.References) > maxReferences {
		m.References = slices.Delete(m.References, 1, len(m.References)-maxReferences+1)
	}
	first, _, _ := strings.Cut(m.field("Content-Language"), ",")
	if tag, err := language.Parse(oneLine(first, 35)); err == nil && tag != language.Und {
		m.Language = tag.String()
	}
	return m, err
}

// field returns the first field of that name, cut to maxField bytes.
func (m *Mail) field(name string) string {
	value := m.header.Get(name)
	return toUTF8(value[:min(len(value), maxField)])
}

func date(field string) time.Time {
	at, _ := mail.ParseDate(strings.TrimSpace(field)) // after an error it is zero
	return at
}

func decodeWords(s string) string {
	if decoded, err := words.DecodeHeader(s); err == nil {
		return decoded
	}
	return s
}

func (m *Mail) readFrom() {
	fields := m.header.Values("From")
	from := strings.Join(fields, ", ")
	whole := len(from) <= maxField
	from = toUTF8(from[:min(len(from), maxField)])

	// enmime's parser would decode encoded words in an address, and so turn it into another one.
	list, err := (&mail.AddressParser{WordDecoder: words}).ParseList(from)
	if err != nil { // such as a name with a comma and no quotes
		name, _, _ := strings.Cut(from, "<")
		for _, match := range bracketed.FindAllStringSubmatch(from, maxAuthors) {
			list = append(list, &mail.Address{Name: decodeWords(name), Address: match[1]})
		}
	}
	for _, author := range list[:min(len(list), maxAuthors)] {
		if addr, err := address.Normalize(author.Address); err == nil {
			if m.Authors = append(m.Authors, addr); m.From == "" {
				m.From, m.Name = addr, oneLine(decodeWords(author.Name), maxName)
			}
		}
	}
	if m.From == "" {
		m.Name = oneLine(decodeWords(from), maxName)
		return
	}
	// With another address in a name or a comment, the sender's provider may have checked that one.
	m.plainFrom = err == nil && whole && len(fields) == 1 && len(list) == 1 &&
		strings.Count(from, "@") == strings.Count(strings.ToLower(from), strings.ToLower(list[0].Address))
}

func messageIDs(field string) (ids []string) {
	for _, match := range bracketed.FindAllStringSubmatch(field, -1) {
		if id := strings.TrimSpace(match[1]); messageID.MatchString(id) {
			ids = append(ids, id)
		}
	}
	if ids == nil && messageID.MatchString(field) {
		return []string{field}
	}
	return ids
}

func firstID(field string) string {
	if ids := messageIDs(field); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

// substituteID hashes what stays the same when a mail is delivered twice. Without a date, only the
// lines that servers added can tell two mails with the same words apart.
func (m *Mail) substituteID(header, body []byte) string {
	hash := sha256.New()
	for _, name := range []string{"From", "To", "Date", "Subject", "Message-Id", "In-Reply-To"} {
		_, _ = fmt.Fprintf(hash, "%q", m.header.Values(name))
	}
	if m.field("Date") != "" {
		header = nil
	}
	for _, section := range [][]byte{header, body} {
		hash.Write(bytes.TrimSpace(bytes.ReplaceAll(section, []byte("\r"), nil)))
	}
	return fmt.Sprintf("%x%s", hash.Sum(nil)[:16], substituteDomain)
}
