package record

import (
	"fmt"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/messages"
)

// The limits of a result, in characters and items.
const (
	maxSummary  = 8000
	maxEvidence = 100
	maxNote     = 1000
	maxWarnings = 20
	maxWarning  = 500
)

// A Result is how a turn ended.
type Result struct {
	Status   string     `json:"status"`
	Summary  string     `json:"summary"`
	Evidence []Evidence `json:"evidence"`
	Warnings []Warning  `json:"warnings"`
}

// Evidence points at a call that succeeded.
type Evidence struct {
	Locator string        `json:"locator"`
	Note    messages.Text `json:"note"`
}

// In returns the note in a reader's language, within its limit.
func (e Evidence) In(t messages.Translator) string { return truncate(t.Text(e.Note), maxNote) }

// Result sums the turn up, without the model's text: [Event.Decode] adds that as the
// summary. needsPerson says that an action is open, or that a person has the conversation.
func (t *Turn) Result(needsPerson bool) Result {
	r := Result{Evidence: []Evidence{}, Warnings: []Warning{}}
	if t.Failure != nil {
		r.Warnings = append(r.Warnings, *t.Failure)
	}
	if t.Refused {
		r.Warnings = append(r.Warnings, Warning{Code: string(model.Refusal), Note: messages.New(messages.ModelDeclined)})
	}
	if t.ClaimMismatch {
		r.Warnings = append(r.Warnings, Warning{Code: "claim_mismatch", Note: messages.New(messages.ClaimMismatch)})
	}
	for _, e := range withinLimits(t.Entries, maxWarnings-len(r.Warnings)) {
		if e.Status == Succeeded {
			r.Evidence = append(r.Evidence, Evidence{Locator: e.Call, Note: e.Note})
		} else {
			r.Warnings = append(r.Warnings, Warning{Code: string(e.Status), Call: e.Call, Note: e.Note.Truncate(maxWarning)})
		}
	}

	wrote, writeFailed, refused := t.Wrote(), t.LastWriteInvalid(), false
	for _, e := range t.Entries {
		switch action.State(e.Status) {
		case action.Failed:
			writeFailed = writeFailed || e.Write
		case action.Denied, action.Rejected, action.Withdrawn, action.Expired:
			refused = true
		}
	}

	switch {
	case t.Failure != nil && !t.MayHaveWritten(): // after "failed" or "refused", a caller would ask for the write again
		r.Status = "failed"
	case needsPerson, t.OpenElsewhere:
		r.Status = "needs_review"
	case writeFailed && !wrote:
		r.Status = "failed"
	case (t.Refused || refused) && !wrote:
		r.Status = "refused"
	default:
		r.Status = "completed"
	}
	return r
}

// withinLimits picks the entries that a result has room for, in their order.
// Writes are picked first, so that no number of reads can hide a refund.
func withinLimits(entries []Entry, warnings int) []Entry {
	room := map[bool]int{true: maxEvidence, false: warnings} // by whether the call succeeded
	picked := make([]bool, len(entries))
	for _, writes := range []bool{true, false} {
		for i, e := range entries {
			if ok := e.Status == Succeeded; e.Write == writes && room[ok] > 0 {
				picked[i] = true
				room[ok]--
			}
		}
	}
	var kept []Entry
	for i, e := range entries {
		if picked[i] {
			kept = append(kept, e)
		}
	}
	return kept
}

// truncate shortens text to a number of characters.
func truncate(text string, limit int) string { return fmt.Sprintf("%.*s", limit, text) }
