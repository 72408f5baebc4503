// Package inbound reads a received mail. For each one, call:
//
//  1. [Read], or [ReadHeader] if only the header was fetched. After an error, give the mail to staff.
//  2. [Mail.Classify]. Answer only the kind [Person], whether or not there was an error.
//  3. [Mail.Verify], before treating the sender as a customer.
//
// Every field is the sender's own claim, and may quote a code that we sent.
package inbound

import (
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/quote"
)

// A mail over one of these limits is refused with [ErrTooLarge].
const (
	MaxSize       = 25 << 20  // bytes of the whole mail, as it is sent
	MaxHeader     = 256 << 10 // bytes of its header
	MaxParts      = 200
	MaxMultiparts = 16        // parts that contain other parts, which also limits the depth
	MaxHTML       = 4 << 20   // bytes of HTML
	MaxText       = 512 << 10 // bytes of text, with its quotes

	maxContentType = 4 << 10 // bytes of a part's Content-Type
)

// Longer values are cut, and further IDs and addresses are left out.
const (
	maxSubject    = 300 // characters
	maxName       = 200 // characters, also of a file's name
	maxField      = 16 << 10
	maxReferences = 50
	maxAuthors    = 10
)

// The errors of [Read] wrap one of these.
var (
	ErrTooLarge   = errors.New("the mail is too large")
	ErrUnreadable = errors.New("the mail cannot be read")
)

// A Mail is a received mail. Its texts are valid UTF-8 without control characters other than tab
// and "\n". Message IDs have no angle brackets.
type Mail struct {
	// ID is the Message-ID. If there is no usable one, it is a hash that is the same each time the
	// mail is read. Anyone can send any ID, so look for duplicates by ID and From together.
	ID         string
	InReplyTo  string
	References []string // oldest first

	From    string   // the first of Authors, and the only address to reply to; empty if there is none
	Authors []string // the addresses in From that address.Normalize accepts, normalized
	Name    string   // the display name, or the whole From field if it has no usable address
	ReplyTo string   // that whole field, only for staff to read

	Received time.Time // by the topmost Received field, which is our provider's; zero if there is none
	Date     time.Time // by the sender's clock; zero if there is none

	Subject  string
	Language string // the first tag of Content-Language; Outlook sends it, and most others do not

	Text        string // without quoted history, as far as the mail alone shows; see also [Mail.TextAfter]
	FullText    string // with quoted history
	Attachments []Attachment

	header    textproto.MIMEHeader
	malformed bool   // our provider may have understood the header in another way
	plainFrom bool   // there is one From field, which has one address and can be read in only one way
	report    string // the delivery-status part of a bounce
	returned  string // the start of the mail that a bounce returns
}

// An Attachment is a file in a mail.
type Attachment struct {
	Name string // never empty, and without folders
	Type string // the media type that the sender claims
	Data []byte // empty if the file is damaged

	// Incidental is true for what the sender did not mean as a file: a logo in a signature, an image
	// in quoted history, a cryptographic signature, or an attached mail whose content is in the text.
	Incidental bool
}

// Read reads a whole mail. The result is never nil: with an error it has whatever the header gave,
// and always an ID.
func Read(raw []byte) (*Mail, error) {
	raw = trimEnvelope(raw)
	m, err := readHeader(raw)
	if err != nil {
		return m, err
	}
	if len(raw) > MaxSize {
		return m, fmt.Errorf("%w: it has more than %d MiB", ErrTooLarge, MaxSize>>20)
	}
	return m, new(bodyReader).read(m, raw)
}

// ReadHeader reads only the header of a mail that was too large to fetch. The result is never nil.
func ReadHeader(raw []byte) *Mail {
	m, _ := readHeader(trimEnvelope(raw)) // the mail goes to staff in any case
	return m
}

// TextAfter returns what the mail adds to a conversation, given the texts of its earlier messages
// from both sides. Prefer it to Text, because it also finds words that were typed inside a quote.
// For a forward, or with no earlier messages, it returns FullText, since the quotes are news too.
func (m *Mail) TextAfter(earlier []string) string {
	if len(earlier) == 0 || forwardSubject.MatchString(m.Subject) {
		return m.FullText
	}
	return quote.Strip(m.FullText, earlier...)
}

// Ancestors returns the IDs of the mails that this one follows, nearest first.
func (m *Mail) Ancestors() []string {
	ids := slices.DeleteFunc(slices.Clone(m.References), func(id string) bool { return id == m.InReplyTo })
	if m.InReplyTo != "" {
		ids = append(ids, m.InReplyTo)
	}
	slices.Reverse(ids)
	return ids
}

// Thread returns the IDs that a reply to this mail refers to, oldest first.
func (m *Mail) Thread() []string {
	ids := m.Ancestors()
	slices.Reverse(ids)
	if strings.HasSuffix(m.ID, substituteDomain) {
		return ids
	}
	return append(ids, m.ID)
}

var forwardSubject = regexp.MustCompile(`(?i)^(fwd?|wg|tr|rv|enc|i|doorst|pd|転送|转发) ?[:：]`)

// withoutQuotes leaves a forward whole, since Outlook writes it just as it writes a reply's history.
func (m *Mail) withoutQuotes(text string) string {
	if forwardSubject.MatchString(m.Subject) {
		return text
	}
	return quote.Strip(text)
}
