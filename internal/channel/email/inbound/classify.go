package inbound

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

// A Kind says who or what sent a mail.
type Kind string

// Only the first kind may be answered.
const (
	Person    Kind = "person"
	Bounce    Kind = "bounce"    // a mail was not delivered; see [Mail.Delivery]
	Delay     Kind = "delay"     // a mail is late, and the server is still trying; see [Mail.Delivery]
	Automatic Kind = "automatic" // an out-of-office reply, a receipt or another program's mail
	List      Kind = "list"      // a mailing list or a newsletter
	NoReply   Kind = "no_reply"  // the address says that nobody reads replies
	Self      Kind = "self"      // it claims to be from one of our own addresses
	NoSender  Kind = "no_sender" // there is no usable address, though a person may have written it
)

var (
	daemon  = regexp.MustCompile(`(?i)^<?(mailer-?daemon|mail-daemon|postmaster)(@|>|$| )|<mailer-daemon>`)
	noReply = regexp.MustCompile(`(^|[-_.+])(no[-_.]?reply|do[-_.]?not[-_.]?reply|ne[-_.]?pas[-_.]?repondre|no[-_.]?responder|` +
		`nao[-_.]?respond(a|er)|non[-_.]?rispondere|nicht[-_.]?antworten|keine[-_.]?antwort)([-_.+0-9][^@]*)?@|^bounces?[-+@]`)
	automaticSubject = regexp.MustCompile(`(?i)^(auto|auto(matic|mated)?[- ]?(reply|response)|out of (the )?office( auto-?reply| reply)?|` +
		`automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática|resposta automática|risposta automatica|` +
		`automatisch antwoord|自動応答|自動返信|自动回复) ?[:：]`)
)

// Classify returns the mail's kind. The arguments are the addresses that we send from and receive
// at. Some automatic replies have no sign at all, so the caller must also cap its replies.
func (m *Mail) Classify(ours ...string) Kind {
	switch {
	case m.isBounce():
		return m.deliveryKind()
	case slices.ContainsFunc(ours, m.isFrom):
		return Self
	case m.isAutomatic():
		return Automatic
	case m.has("List-Id", "List-Post", "List-Unsubscribe", "Mailing-List"), m.says("Precedence", "bulk", "list", "junk"):
		return List
	case m.says("X-Auto-Response-Suppress", "all", "autoreply", "oof"):
		return Automatic
	case m.From == "":
		return NoSender
	case noReply.MatchString(m.From):
		return NoReply
	}
	return Person
}

func (m *Mail) isBounce() bool {
	return m.says("Content-Type", "multipart/report") && strings.Contains(strings.ToLower(m.field("Content-Type")), "delivery-status") ||
		m.has("X-Failed-Recipients") || daemon.MatchString(cmp.Or(m.From, m.Name))
}

func (m *Mail) isAutomatic() bool {
	return m.IsAutoReply() || m.isFromProgram() || automaticSubject.MatchString(m.Subject)
}

// IsAutoReply reports whether the header says that a program wrote the mail in answer to another, as with an
// out-of-office reply. Other automatic mail, such as a contact form's or a ticket system's, may have a person's words.
func (m *Mail) IsAutoReply() bool {
	return m.says("Auto-Submitted", "auto-replied") || m.has("X-Autoreply", "X-Autorespond", "X-Autoresponder") ||
		m.says("Precedence", "auto_reply") || m.says("Content-Type", "multipart/report") ||
		m.isFromProgram() && automaticSubject.MatchString(m.Subject)
}

func (m *Mail) isFromProgram() bool {
	submitted := slices.ContainsFunc(m.header.Values("Auto-Submitted"), func(value string) bool {
		words := keywords(value)
		return len(words) > 0 && words[0] != "no"
	})
	return submitted || m.has("Return-Path") && strings.Trim(m.field("Return-Path"), "<> ") == ""
}

// isFrom ignores a "+tag", since a reply to such an address would come back to us.
func (m *Mail) isFrom(addr string) bool {
	addr, err := address.Normalize(addr)
	return err == nil && slices.ContainsFunc(m.Authors, func(author string) bool {
		untagged, _, _ := strings.Cut(author, "+")
		return author == addr || untagged+"@"+address.Domain(author) == addr
	})
}

func (m *Mail) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(m.header.Values(name)) > 0 })
}

// says reports whether a field contains one of the words.
func (m *Mail) says(name string, words ...string) bool {
	return slices.ContainsFunc(keywords(strings.Join(m.header.Values(name), ",")), func(word string) bool { return slices.Contains(words, word) })
}

func keywords(field string) []string {
	return strings.FieldsFunc(strings.ToLower(field), func(r rune) bool { return strings.ContainsRune(" \t,;()", r) })
}
