package email

import (
	"embed"
	"html"
	"html/template"
	"regexp"
	"strings"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/markdown"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

//go:embed letter.html page.html
var templates embed.FS

// A letter is the body of a mail, in text and in HTML.
//
// The model must not be able to pass its words off as a notice. In HTML a notice is in a box,
// which Markdown can't draw. In text, each line of the model's starts with a bar.
type letter struct {
	language
	Sections  []section
	Footer    string
	CodeLabel string

	words     messages.Translator
	publicURL string
}

// A section is one message, or one request for a confirmation. All but Label and Text are optional.
type section struct {
	Notice, Agent bool
	Label, Text   string

	SourcesLabel string
	Sources      []record.Source

	Instruction, Link, Code, Warning string
}

func newLetter(words messages.Translator, publicURL string) *letter {
	return &letter{language: languageOf(words), CodeLabel: words.Say(codeLabel), words: words, publicURL: publicURL}
}

func (l *letter) add(s section) { l.Sections = append(l.Sections, s) }

func (l *letter) addMessage(m *record.Message) {
	switch m.Role {
	case record.Agent:
		s := section{Agent: true, Label: l.words.Say(agentLabel), Text: m.Text.String(), SourcesLabel: l.words.Say(sourcesLabel)}
		for _, source := range m.Sources {
			if !strings.Contains(source.URL, "://") {
				source.URL = l.publicURL + "/" + strings.TrimPrefix(source.URL, "/")
			}
			s.Sources = append(s.Sources, record.Source{Title: oneLine(source.Title), URL: source.URL})
		}
		l.add(s)
	case record.Notice:
		l.add(l.notice(m.Text))
	default:
		l.add(section{Label: l.words.Say(staffLabel), Text: m.Text.String()})
	}
}

// notice keeps a text on one line, because it may quote the model's arguments. Only a list of facts has several.
func (l *letter) notice(text messages.Text) section {
	s := section{Notice: true, Label: l.words.Say(noticeLabel), Text: l.words.Text(text)}
	if len(text) == 0 || text[0].Code != messages.ClaimCorrected {
		s.Text = oneLine(s.Text)
	}
	return s
}

func (l *letter) addConfirmation(notice messages.Text, confirmURL, code string) {
	s := l.notice(notice)
	s.Instruction, s.Link, s.Code, s.Warning = l.words.Say(howToConfirm), confirmURL+"/code"+l.query(), code, l.words.Say(codeWarning)
	l.add(s)
}

func (l *letter) addSignIn(notice messages.Text, confirmURL string) {
	s := l.notice(notice)
	s.Instruction, s.Link = l.words.Say(noMoreCodes), confirmURL+l.query()
	l.add(s)
}

func (l *letter) query() string {
	if l.Locale == "" {
		return ""
	}
	return "?locale=" + l.Locale
}

var lineBreak = regexp.MustCompile(`\r\n|[\n\r\v\f\x{85}\x{2028}\x{2029}]`)

func oneLine(text string) string { return lineBreak.ReplaceAllString(text, " ") }

// Lines returns the lines of the section's text.
func (s section) Lines() []string { return lineBreak.Split(strings.TrimSpace(s.Text), -1) }

// Markdown renders the model's text.
func (s section) Markdown() template.HTML { return template.HTML(markdown.ReplyHTML(s.Text)) }

func (l *letter) text() string {
	var paragraphs []string
	add := func(text string) {
		if text != "" {
			paragraphs = append(paragraphs, text)
		}
	}
	for _, s := range l.Sections {
		switch {
		case s.Agent:
			add(s.Label + "\n| " + strings.Join(s.Lines(), "\n| "))
		case s.Notice:
			add("=== " + s.Label + " ===\n" + s.Text)
		default:
			add(s.Label + "\n" + s.Text)
		}
		if len(s.Sources) > 0 {
			add(s.SourcesLabel)
		}
		for _, source := range s.Sources {
			add(source.Title + "\n" + source.URL)
		}
		add(s.Instruction)
		add(s.Link)
		if s.Code != "" {
			add(l.CodeLabel + ": " + s.Code)
		}
		add(s.Warning)
	}
	if l.Footer != "" {
		add("-- \n" + l.Footer)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (l *letter) html() string { return execute("letter.html", l) }

var tag = regexp.MustCompile(`<[^>]*>`)

// quotable returns the texts that a reply in a conversation may quote: what the customer wrote, and
// our mails as they read in text and in HTML, with masks for their codes.
func quotable(s *channels.Service, c *record.Conversation, said []*record.Message) (texts []string) {
	l := newLetter(s.Messages.For(c.Locale), s.Turns.PublicURL())
	for _, m := range said {
		switch {
		case m.Role == record.Customer:
			texts = append(texts, m.Text.String())
		case m.Code() == messages.ActionAwaitingCustomer:
			l.addConfirmation(m.Text, s.Turns.ConfirmURL(m.Action), shortcode.Masked)
			l.addSignIn(m.Text, s.Turns.ConfirmURL(m.Action))
		default:
			l.addMessage(m)
		}
	}
	l.Footer = l.words.Say(footer)
	return append(texts, l.asQuoted()...)
}

func (l *letter) asQuoted() []string {
	return []string{record.Mask(l.text()), record.Mask(html.UnescapeString(tag.ReplaceAllString(l.html(), "")))}
}
