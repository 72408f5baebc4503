package gate

import (
	"strings"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/messages"
)

// composing returns the request for one function that may write a summary or a reason.
func (k *Check) composing(files []attachment.Info) Request {
	r := k.request
	r.Attachments = append([]attachment.Info{}, files...)
	r.Composer = &messages.Composer{Locale: k.tool.Policy.Locale, Zone: k.tool.Policy.Zone}
	return r
}

// compose returns what a function wrote for a request, with its translations, amounts and dates.
func (k *Check) compose(l Ledger, r Request, written string) messages.Text {
	text, err := r.Composer.Text(written)
	if err != nil {
		l.Log.Error("a translation could not be used", "tool", k.tool.Name, "error", err)
	}
	return text
}

// summary describes the write for staff and, if they may read other words, for customers. One
// evaluation gives both, so they have the same values. It falls back on the tool and its arguments.
func (k *Check) summary(l Ledger, files []attachment.Info) (summary string, wording messages.Text) {
	if f := k.tool.Write.Summary; f != nil {
		r := k.composing(files)
		text, err := evaluate(l, f, r)
		if err != nil {
			l.Log.Error("a summary could not be made", "tool", k.tool.Name, "error", err)
		} else if strings.TrimSpace(text) != "" {
			if wording = k.compose(l, r, text); wording.Equal(messages.Literal(text)) {
				wording = nil
			}
			return text, wording
		}
	}
	return k.tool.Name + " " + string(k.Arguments), messages.Request(k.tool.Name, k.Arguments, k.tool.Input.Titles())
}
