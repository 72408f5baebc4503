package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// An Origin identifies a call, and says for whom and where it was made.
type Origin struct {
	ID           string            `json:"id"`
	Conversation string            `json:"conversation"`
	Customer     identity.Customer `json:"customer"`
	At           time.Time         `json:"at"`

	// These are set if the model made the call.
	Reply     int64  `json:"reply"`  // the event that holds its tool_use block
	UseID     string `json:"use_id"` // the ID of that block
	RequestID string `json:"request_id"`

	// These are set if another caller did.
	Caller       *identity.Caller `json:"caller,omitzero"`
	CallerReason string           `json:"caller_reason,omitzero"`
	After        int64            `json:"after,omitzero"`        // the conversation's last event when the call arrived
	KeyHash      string           `json:"key_hash,omitzero"`     // of the caller, the customer and the idempotency key, if it had one
	RequestHash  string           `json:"request_hash,omitzero"` // of what was asked with that key
}

// A Call is one request to use a tool, and what came of it.
type Call struct {
	Origin
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments"` // canonical, if valid
	Authorized bool            `json:"authorized,omitzero"`
	Rule       string          `json:"rule,omitzero"`   // the name of the one that matched
	Cause      messages.Text   `json:"cause,omitempty"` // for staff: what its gate could not evaluate

	Attachments []attachment.Info `json:"attachments,omitempty"` // the files that a write's rules were shown

	// A call that made an action has no Status or Answer: the action has them.
	Status Status        `json:"status,omitzero"`
	Answer messages.Text `json:"answer,omitempty"` // its result, or why it has none
	Action string        `json:"action,omitzero"`

	// Repeats is an action that asked the same, for a call that made none. If the status is
	// [Duplicate], the call was attached to it. Otherwise it had succeeded.
	Repeats string `json:"repeats,omitzero"`

	Sources []Source `json:"sources,omitzero"` // in the answer of a search; empty, not nil, if it found none

	Checked *Checked `json:"judged,omitzero"` // set for a write that reached its gate and made no action

	Preview *action.Preview `json:"preview,omitzero"` // set, in place of Checked, if the status is [Previewed]
}

// Checking reports whether the call has yet to come out of its gate.
func (c *Call) Checking() bool { return c.Status == "" && c.Action == "" }

// Unchecked reports whether the call was turned away, and some of its gate could not be evaluated.
func (c *Call) Unchecked() bool {
	return len(c.Cause) > 0 && (c.Status == Denied || c.Status == Failed)
}

// Answered reports whether the call's answer has the message with a code.
func (c *Call) Answered(code messages.Code) bool {
	return slices.ContainsFunc(c.Answer, func(p messages.Part) bool { return p.Code == code })
}

// A Source is an article that a call showed the model.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Checked is what the gate saw at the first check. It is kept so that a back-test can
// check the call again. It has a subject only if the record was the customer's own.
type Checked struct {
	At        time.Time       `json:"at"`
	SubjectID string          `json:"subject_id,omitzero"`
	Subject   json.RawMessage `json:"subject,omitempty"`
}

// A Status is how a call ended: one of these, or the state of its action.
type Status string

// The statuses of calls that made no action.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Denied    Status = "denied"
	Invalid   Status = "invalid"
	Duplicate Status = "duplicate" // of an open action
	Dropped   Status = "dropped"   // a person took over first, or the turn failed
	Previewed Status = "previewed" // a write passed its gate, and a reviewer was shown what it would be
)

// MadeAction is reported as the status of a call that made an action. It is never stored in a Call.
const MadeAction Status = "action"
