package record

import (
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/okaygate/okaygate/internal/messages"
)

// A Warning says why a turn failed, or that one of its calls did not succeed.
type Warning struct {
	Code string        `json:"code"` // the kind of failure, or the call's status
	Call string        `json:"call,omitzero"`
	Note messages.Text `json:"note"`
}

// StepLimit is the code of the warning that a turn had too many replies.
const StepLimit = "tool_iteration_limit"

// String returns the warning as the API gives it: "code: note", or "code: call: note".
func (w Warning) String() string { return w.In(messages.Translator{}) }

// In is String, with the note in a reader's language.
func (w Warning) In(t messages.Translator) string {
	prefix := w.Code + ": "
	if w.Call != "" {
		prefix += w.Call + ": "
	}
	return truncate(prefix+t.Text(w.Note), maxWarning)
}

// UnmarshalJSONFrom also reads formats 1 and 2, which stored what [Warning.String] returns.
func (w *Warning) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '"' {
		type fields Warning
		return jsonv2.UnmarshalDecode(dec, (*fields)(w))
	}
	var line string
	err := jsonv2.UnmarshalDecode(dec, &line)
	code, note, _ := strings.Cut(line, ": ")
	*w = Warning{Code: code, Note: messages.Literal(note)}
	if call, rest, ok := strings.Cut(note, ": "); ok && strings.HasPrefix(call, "call_") {
		w.Call, w.Note = call, messages.Literal(rest)
	}
	return err
}
