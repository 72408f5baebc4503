package inbound

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

// maxLogo is the size of the largest image that can be taken for a logo. People also paste photos
// and screenshots into their signature by accident, and those are larger.
const maxLogo = 20 << 10

// attach turns the files that were found into attachments.
func (b *body) attach() {
	shown := b.page.shownOutside(b.mail.withoutQuotes)
	for _, p := range b.files {
		name := cmp.Or(p.FileName, p.Header.Get("Content-Location"))
		name = name[strings.LastIndexAny(name, `/\`)+1:]
		file := Attachment{Name: oneLine(name[:min(len(name), maxField)], maxName), Type: oneLine(p.ContentType, maxName), Data: p.Content}
		if strings.Trim(file.Name, ".") == "" {
			file.Name = "attachment"
		}
		switch image, embedded := b.page.images[p.ContentID]; {
		case strings.HasSuffix(p.ContentType, "-signature"):
			file.Incidental = true
		case isMail(p):
			file.Incidental = b.include(p.Content)
		case embedded && p.Disposition != "attachment":
			file.Incidental = !shown[image.number] || image.decorative && len(p.Content) <= maxLogo
		}
		b.mail.Attachments = append(b.mail.Attachments, file)
	}
}

func isMail(p *enmime.Part) bool {
	return p.ContentType == "message/rfc822" || p.ContentType == "message/global"
}

// include adds the text and files of a mail that was forwarded as an attachment, and reports whether
// it could. A mail that is attached to that one stays a file.
func (b *body) include(raw []byte) bool {
	if b.attached || b.mail.isBounce() {
		return false
	}
	b.attached = true
	defer func() { b.attached = false }()

	raw = trimEnvelope(raw)
	inner, err := readHeader(raw)
	if err != nil || b.read(inner, raw) != nil {
		return false
	}
	text := fmt.Sprintf("\n\n---------- Forwarded message ----------\nFrom: %s\nSubject: %s\n\n%s", inner.From, inner.Subject, inner.FullText)
	m := b.mail
	if len(m.FullText)+len(text) > MaxText {
		return false
	}
	m.Text, m.FullText = strings.TrimSpace(m.Text+text), strings.TrimSpace(m.FullText+text)
	m.Attachments = append(m.Attachments, inner.Attachments...)
	return true
}
