package record

import (
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Turn is the work that a conversation has done since it was last idle.
type Turn struct {
	Steps     int      `json:"steps,omitzero"`  // replies since the customer last wrote
	WasEmpty  bool     `json:"nudged,omitzero"` // the last reply was empty
	LastReply int64    `json:"said,omitzero"`   // the event with the latest reply's text, if it had any
	Entries   []Entry  `json:"entries,omitempty"`
	Failure   *Warning `json:"failure,omitzero"` // why the turn could not be finished
	Refused   bool     `json:"refused,omitzero"` // by the model

	OfferedSignIn bool `json:"offered_sign_in,omitzero"` // to a guest, by a notice

	Outage Outage `json:"outage,omitzero"` // zero unless the last request met one

	Unchecked     int64 `json:"unchecked,omitzero"` // the event of the first reply that no claim check has read
	ClaimMismatch bool  `json:"misspoke,omitzero"`  // a check found that the agent's text disagreed with the record

	// OpenElsewhere says that the model asked for an action that another conversation has open.
	OpenElsewhere bool `json:"elsewhere,omitzero"`
}

// An Outage is a run of requests that the model's API could not take.
type Outage struct {
	Since   time.Time `json:"since"`
	Tries   int       `json:"tries"`
	RetryAt time.Time `json:"retry_at,omitzero"` // zero while a try is in progress
	Last    Warning   `json:"last"`              // why the last try failed
}

// An Entry is the latest status of one call in a turn.
type Entry struct {
	Call   string        `json:"call"`
	Write  bool          `json:"write,omitzero"`
	Status Status        `json:"status"`
	Note   messages.Text `json:"note"` // safe for the customer
}

// SetEntry records a call's status, replacing any earlier entry for that call.
func (t *Turn) SetEntry(e Entry) {
	e.Note = e.Note.Truncate(maxNote)
	if i := slices.IndexFunc(t.Entries, func(old Entry) bool { return old.Call == e.Call }); i >= 0 {
		t.Entries[i] = e
		return
	}
	t.Entries = append(t.Entries, e)
}

// Wrote reports whether a write has succeeded in the turn.
func (t *Turn) Wrote() bool {
	return slices.ContainsFunc(t.Entries, func(e Entry) bool { return e.Write && e.Status == Succeeded })
}

// MayHaveWritten reports whether a write of the turn has succeeded, is under way, or was open already.
func (t *Turn) MayHaveWritten() bool {
	return t.Wrote() || slices.ContainsFunc(t.Entries, func(e Entry) bool {
		state := action.State(e.Status)
		return e.Status == Duplicate || state.Runnable() || state.InBackend()
	})
}

// LastWriteInvalid reports whether the turn's last write had invalid arguments. The
// model usually fixes them. If it did not, the change that it meant was not made.
func (t *Turn) LastWriteInvalid() bool {
	for _, e := range slices.Backward(t.Entries) {
		if e.Write {
			return e.Status == Invalid
		}
	}
	return false
}
