package record

import (
	"strings"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/mask"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

// A Role says who wrote a message.
type Role string

// The roles.
const (
	Customer Role = "customer"
	Agent    Role = "agent"
	Staff    Role = "staff"
	Notice   Role = "notice"
)

// A Message is one line of the chat.
type Message struct {
	ID     string        `json:"id"`
	Role   Role          `json:"role"`
	Text   messages.Text `json:"text"` // a literal, unless the message is a notice
	Action string        `json:"action,omitzero"`
	Author string        `json:"author,omitzero"` // the reviewer or the actor
	About  string        `json:"about,omitzero"`  // the action, if this is a reviewer's question about one or the customer's answer

	ConfirmURL string `json:"confirm_url,omitzero"` // of a notice that asks for a confirmation
	Original   string `json:"original,omitzero"`    // all that a mail said, for staff, if Text leaves some of it out

	Attachments []attachment.Info `json:"attachments,omitempty"` // only a customer's message has any

	Sources []Source `json:"sources,omitempty"` // of the calls since the agent's last message
}

// Code returns what a notice means. It is empty for any other message.
func (m *Message) Code() messages.Code {
	if len(m.Text) != 1 {
		return ""
	}
	return m.Text[0].Code
}

// Gist returns a message's text or, if that is blank, the names of its files.
func (m *Message) Gist() string {
	if text := m.Text.String(); strings.TrimSpace(text) != "" || len(m.Attachments) == 0 {
		return text
	}
	var names []string
	for _, f := range m.Attachments {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

// AcceptText returns the form in which a message, a reason or a note is stored, which is without
// its secrets, or the error of [CheckText]. All text that people and outside agents write enters
// through it, before it is compared with what an idempotency key was used for.
func AcceptText(what, text string, limit int) (string, error) {
	if err := CheckText(what, text, limit); err != nil {
		return "", err
	}
	return Mask(text), nil
}

// Mask returns a text without payment card numbers and mailed codes.
func Mask(text string) string { return shortcode.Mask(mask.Cards(text)) }

// CheckText returns an error if a message, a reason or a note is not UTF-8 or has more
// than limit characters. The error calls the text what.
func CheckText(what, text string, limit int) error {
	if !utf8.ValidString(text) {
		return fault.New(fault.ErrInvalid, "%s is not valid UTF-8", what)
	}
	if n := utf8.RuneCountInString(text); n > limit {
		return fault.New(fault.ErrTooLarge, "%s has %d characters; the limit is %d", what, n, limit)
	}
	return nil
}
