package inbox

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/staff"
	"github.com/okaygate/okaygate/internal/text/invisible"
)

// templateFuncs format values as text. None returns HTML, so the templates escape all their output.
var templateFuncs = template.FuncMap{
	"exact":       func(text any) []segment { return splitInvisible(fmt.Sprint(text), invisible.Is) },
	"prose":       func(text any) []segment { return splitInvisible(fmt.Sprint(text), invisibleInProse) },
	"pairs":       pairs,
	"arguments":   argumentPairs,
	"changes":     labelChanges,
	"subject":     viewSubject,
	"state":       stateName,
	"spaced":      spaced,
	"count":       formatCount,
	"dollars":     dollars,
	"duration":    formatDuration,
	"ago":         ago,
	"timeLeft":    func(t time.Time) string { return formatDuration(time.Until(t)) },
	"waited":      func(t time.Time) string { return formatDuration(time.Since(t)) },
	"soon":        func(t time.Time) bool { return time.Until(t) < time.Hour },
	"timestamp":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"callWarning": callWarning,
	"callStatus":  callStatus,
	"caller":      func(label string) []segment { return splitInvisible(identity.DescribeCaller(label), invisible.Is) },
	"channel":     func(name string) []segment { return splitInvisible(identity.DescribeChannel(name), invisible.Is) },
	"decidedHow":  identity.DescribeDecision,
	"alert":       alert,
	"excerpt": func(maxChars int, text string) []segment {
		return splitInvisible(record.Excerpt(text, maxChars), invisibleInProse)
	},
}

// invisibleInProse is like [invisible.Is], but allows some white space, and the joiners that emoji and some scripts need.
func invisibleInProse(r rune) bool {
	return invisible.Is(r) && !strings.ContainsRune("\n\r\t\u00a0\u200c\u200d\ufe0e\ufe0f\u3000", r)
}

// A segment is plain text, followed by the code point of an invisible character unless it is the last segment.
type segment struct{ Text, CodePoint string }

func splitInvisible(text string, hidden func(rune) bool) (segments []segment) {
	text, start := strings.ToValidUTF8(text, "\uFFFD"), 0
	for i, r := range text {
		if hidden(r) {
			segments = append(segments, segment{text[start:i], fmt.Sprintf("%U", r)})
			start = i + len(string(r))
		}
	}
	return append(segments, segment{Text: text[start:]})
}

func stateName(s action.State) string {
	switch s {
	case action.AwaitingReview:
		return "needs review"
	case action.AwaitingCustomer:
		return "waiting for the customer"
	case action.Accepted:
		return "pending in the backend"
	case action.Unknown:
		return "outcome unknown"
	}
	return string(s)
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

func thousands(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

func formatCount(n int) string {
	if n >= staff.MaxCount {
		return fmt.Sprint(staff.MaxCount-1, "+")
	}
	return fmt.Sprint(n)
}

func dollars(c price.Cost) string {
	if c > 0 && c.Dollars() < 0.1 {
		return fmt.Sprintf("$%.4f", c.Dollars())
	}
	return message.NewPrinter(language.English).Sprintf("$%.2f", c.Dollars())
}

func ago(t time.Time) string {
	if d := time.Since(t); d >= time.Minute {
		return formatDuration(d) + " ago"
	}
	return "just now"
}

// formatDuration rounds down, so that it never shows more time than is left.
func formatDuration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "under 1 min"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d <= 72*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/(24*time.Hour))
}

// callWarning returns a warning about a call, with its status named as on the rest of the page.
func callWarning(w record.Warning) string {
	return spaced(stateName(action.State(w.Code))) + ": " + w.Note.String()
}

// callStatus says how a call that made no action ended.
func callStatus(c *record.Call) string {
	switch {
	case !c.Checking():
		return string(c.Status)
	case c.Caller != nil: // nothing takes it up after a crash, unless its caller sends it again
		return "not finished"
	}
	return "at its gate"
}
