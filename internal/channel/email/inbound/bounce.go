package inbound

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/okaygate/okaygate/internal/channel/email/address"
)

// A Delivery is what a [Bounce] or a [Delay] says about the mail that it reports on. Any field may be
// empty. Anyone can forge a bounce, so believe one only if MessageID is that of a mail that we sent.
type Delivery struct {
	MessageID string
	Recipient string // normalized
	Status    string // such as "5.1.1"
	Reason    string // the receiving server's words, on one line
}

var (
	returnedID   = regexp.MustCompile(`(?im)^[> ]*Message-ID:\s*(<[^<>]+>)`)
	statusCode   = regexp.MustCompile(`(?:^|[\s#'(-])([245]\.\d{1,3}\.\d{1,3})(?:$|[\s):,])`)
	reportField  = regexp.MustCompile(`(?m)^([A-Za-z-]+) ?:(.*(?:\n[ \t].*)*)`)
	delaySubject = regexp.MustCompile(`(?i)\(delay\)|^(delayed mail|delivery delayed|warning: )`)
)

// Delivery reads a standard report (RFC 3464), and otherwise looks for the same facts in the text.
// Of several recipients it describes the first that failed.
func (m *Mail) Delivery() Delivery {
	fields := m.reportFields()
	returned, _ := split([]byte(m.returned))
	d := Delivery{
		MessageID: cmp.Or(firstID(submatch(returnedID, string(returned))), firstID(submatch(returnedID, m.FullText)), m.InReplyTo),
		Status:    cmp.Or(submatch(statusCode, fields["status"]), submatch(statusCode, m.FullText)),
		Reason:    strings.TrimSpace(strings.TrimPrefix(fields["diagnostic-code"], "smtp;")),
	}
	for _, source := range []string{fields["original-recipient"], fields["final-recipient"], m.field("X-Failed-Recipients"), m.FullText} {
		if addr, err := address.Normalize(strings.TrimRight(looseAddress.FindString(source), ".")); err == nil {
			d.Recipient = addr
			break
		}
	}
	for line := range strings.Lines(m.FullText) {
		if d.Reason == "" && d.Status != "" && strings.Contains(line, d.Status) {
			d.Reason = oneLine(line, maxSubject)
		}
	}
	return d
}

// deliveryKind goes by the report's action, because a final failure can have a temporary status.
func (m *Mail) deliveryKind() Kind {
	switch action := m.reportFields()["action"]; {
	case action == "delayed", action == "" && delaySubject.MatchString(m.Subject):
		return Delay
	case action == "delivered", action == "relayed", action == "expanded":
		return Automatic
	}
	return Bounce
}

// reportFields returns the fields for the first recipient that failed, or else for the first one.
func (m *Mail) reportFields() (first map[string]string) {
	for block := range strings.SplitSeq(m.report, "\n\n") {
		fields := map[string]string{}
		for _, match := range reportField.FindAllStringSubmatch(block, -1) {
			fields[strings.ToLower(match[1])] = oneLine(match[2], maxSubject)
		}
		fields["action"], _, _ = strings.Cut(strings.ToLower(fields["action"]), " ")
		if fields["action"] == "failed" {
			return fields
		}
		if first == nil && fields["action"] != "" {
			first = fields
		}
	}
	return first
}

func submatch(pattern *regexp.Regexp, s string) string {
	if match := pattern.FindStringSubmatch(s); match != nil {
		return match[1]
	}
	return ""
}
