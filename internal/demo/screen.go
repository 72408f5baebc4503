package demo

import (
	"fmt"
	"io"
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/text/term"
)

// Each line starts with a label that says who wrote it. All text is indented past the labels, so that
// no text can look like a notice or a prompt.
const indent = "          "

// A screen prints a conversation as it happens.
type screen struct {
	out       io.Writer
	err       error  // the first write error
	midLine   bool   // a prompt or a draft is on the last line
	draftID   string // the ID of the reply being streamed
	draftText strings.Builder
}

func (s *screen) printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, err := io.WriteString(s.out, text); s.err == nil {
		s.err = err
	}
	s.midLine = !strings.HasSuffix(text, "\n")
}

func (s *screen) endLine() {
	if s.midLine {
		s.printf("\n")
	}
}

func (s *screen) line(label, text string) {
	s.endLine()
	s.printf("%-*s%s\n", len(indent), label, plain(text))
}

func (s *screen) show(e okaygate.Event) {
	switch e.Type {
	case okaygate.EventDelta:
		if s.draftID != e.MessageID || !s.midLine {
			s.endLine()
			s.printf("%-*s", len(indent), okaygate.RoleAgent)
		}
		if s.draftID != e.MessageID {
			s.draftID = e.MessageID
			s.draftText.Reset()
		}
		s.draftText.WriteString(e.Text)
		s.printf("%s", plain(e.Text))
	case okaygate.EventRetract:
		s.line("", "(that reply was discarded)")
	case okaygate.EventProgress:
		s.line("tool", e.Tool)
	case okaygate.EventMessage:
		streamed := e.Message.ID == s.draftID && e.Message.Text == strings.TrimSpace(s.draftText.String())
		if role := e.Message.Role; !streamed && role != okaygate.RoleCustomer && role != okaygate.RoleStaff {
			s.line(string(role), e.Message.Text)
		}
		s.endLine()
		for _, source := range e.Message.Sources {
			s.line("article", source.Title)
		}
	case okaygate.EventResult:
		text := string(e.Result.Status)
		if n := len(e.Result.Evidence); n > 0 {
			text += fmt.Sprintf(" (evidence: %d)", n)
		}
		if e.Result.Status == okaygate.StatusFailed && len(e.Result.Warnings) > 0 {
			text += "\n" + e.Result.Warnings[0]
		}
		s.line("status", text)
	}
}

// card shows a reviewer what a decision needs.
func (s *screen) card(n int, a okaygate.Action) {
	lines := []string{a.Summary, "arguments: " + string(a.Arguments), "subject:   " + string(a.Subject), "why:       " + a.Rule.Reason}
	for _, c := range a.Changes {
		lines = append(lines, fmt.Sprintf("changed:   %s from %s to %s", c.Field, c.From, c.To))
	}
	for _, file := range a.Attachments {
		lines = append(lines, "file:      "+file.Name)
	}
	approvals := 0
	for _, d := range a.Decisions {
		if d.Role == okaygate.RoleStaff && d.Digest == a.Digest {
			approvals++
		}
	}
	if a.Rule.Quorum > 1 {
		lines = append(lines, fmt.Sprintf("approvals: %d of %d; /reviewer NAME switches to another reviewer", approvals, a.Rule.Quorum))
	}
	if a.State == okaygate.Unknown {
		lines = append(lines, "outcome:   unknown; look for "+a.ID+" in /receipts, then /resolve")
	}
	s.line(fmt.Sprintf("inbox %d", n), strings.Join(lines, "\n"))
}

func plain(text string) string { return term.Lines(text, indent) }
