package slack

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/text/invisible"
)

// These sizes are in bytes, so they are never less than the character counts that Slack uses. Slack
// accepts 3,000 characters in one text, and about 13,000 in a message's blocks.
const (
	maxArguments = 3000
	maxWhy       = 1500
	maxText      = 500
	maxName      = 100
	maxListed    = 6 // of changes, and of decisions
)

// A message is the content of a Slack message. Untrusted text appears only in rich text, and
// escaped in the notification. In rich text, a mention or a link is a separate element, so no text
// can create one.
type message struct {
	notification string
	blocks       []slack.Block
}

func (m message) content() slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionText(m.notification, true), slack.MsgOptionParse(false), slack.MsgOptionBlocks(m.blocks...))
}

func (m message) hash() string {
	blocks, _ := json.Marshal(m.blocks) // they are plain structs
	return fmt.Sprintf("%.8x", sha256.Sum256(blocks))
}

// A richText is a list of lines of rich text.
type richText []slack.RichTextSectionElement

var bold = &slack.RichTextSectionTextStyle{Bold: true}

func (p *richText) add(text string, style *slack.RichTextSectionTextStyle) {
	if text != "" {
		*p = append(*p, slack.NewRichTextSectionTextElement(text, style))
	}
}

func (p *richText) newLine() {
	if len(*p) > 0 {
		p.add("\n", nil)
	}
}

func (p *richText) line(text string, style *slack.RichTextSectionTextStyle) {
	if text != "" {
		p.newLine()
		p.add(text, style)
	}
}

// field adds a line with a name and a value, unless the value is empty.
func (p *richText) field(name, value string) {
	if value != "" {
		p.line(name+": ", bold)
		p.add(value, nil)
	}
}

// quotedField is like field, for someone else's words. Their style sets them apart, even if they
// close the quotation marks themselves.
func (p *richText) quotedField(name, words string) {
	if words != "" {
		p.line(name+": ", bold)
		p.add("“"+words+"”", &slack.RichTextSectionTextStyle{Italic: true, Code: true})
	}
}

// timeField adds a line with a time, which Slack shows in each reader's time zone.
func (p *richText) timeField(name string, t time.Time) {
	p.line(name+": ", bold)
	*p = append(*p, slack.NewRichTextSectionDateElement(t.Unix(), "{date_short_pretty} at {time}", nil, new(t.UTC().Format("2 Jan 2006 at 15:04 UTC"))))
}

func (p *richText) inboxLink(url string) {
	p.newLine()
	*p = append(*p, slack.NewRichTextSectionLinkElement(url, "Open in the inbox", nil))
}

func (p *richText) section() slack.RichTextElement { return slack.NewRichTextSection(*p...) }

func (p *richText) block() slack.Block { return slack.NewRichTextBlock("", p.section()) }

func preformatted(text string) slack.RichTextElement {
	return &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: richText{slack.NewRichTextSectionTextElement(text, nil)}}
}

// label returns a plain text object. Use it only for okaygate's own text.
func label(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

const ellipsis = "…"

// sanitize keeps text on one line, truncates it to maxBytes, and replaces each invisible character
// with its code point.
func sanitize(text string, maxBytes int) string {
	var out strings.Builder
	for _, r := range text {
		next := string(r)
		if invisible.Is(r) {
			next = fmt.Sprintf("[%U]", r)
		}
		if out.Len()+len(next) > maxBytes {
			return out.String() + ellipsis
		}
		out.WriteString(next)
	}
	return out.String()
}

// sanitizeProse is like sanitize, but first replaces line breaks and other white space with single
// spaces.
func sanitizeProse(text string, maxBytes int) string {
	return sanitize(strings.Join(strings.Fields(text), " "), maxBytes)
}

// formatObject returns equivalent JSON for an object, with one field on each line.
func formatObject(object json.RawMessage) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil || len(fields) == 0 {
		return invisible.JSON(object)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		quoted, _ := json.Marshal(name)
		lines = append(lines, "  "+invisible.JSON(quoted)+": "+invisible.JSON(fields[name]))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}"
}

// channel adds what carries a customer's messages and what shows who sent them, unless they are signed in.
func (p *richText) channel(customer, channel string) {
	p.field("Through", sanitize(identity.DescribeChannel(channel), maxName))
	p.field("Sender", identity.Customer{ID: customer, Channel: channel}.Assurance())
}
