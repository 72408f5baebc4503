// Package audit defines the entries of the audit record, and the hash chain
// that joins them. It does no I/O. docs/audit.md gives the format, which is fixed:
// a chain must verify under every later release.
package audit

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/codec"
)

// An Event says what an entry records.
type Event string

// The events.
const (
	Call     Event = "call"     // a tool was called
	Denial   Event = "denial"   // a gate said no, at either check
	Action   Event = "action"   // an action was made, revised, approved or started
	Decision Event = "decision" // a person said yes or no
	Edit     Event = "edit"     // a reviewer put other arguments in place
	Outcome  Event = "outcome"  // an action ended, or its outcome is unknown

	Seat     Event = "seat"     // a customer asked for a person, or a reviewer took, gave up or closed a conversation, or claimed an action
	Question Event = "question" // a reviewer asked the customer about an action, or the customer answered
	Note     Event = "note"     // a reviewer added a note
	Claim    Event = "claim"    // a guest signed in, and their conversation became a customer's
	Pause    Event = "pause"    // a reviewer paused or resumed writes
	Reviewer Event = "reviewer" // a reviewer was added or removed
	Agent    Event = "agent"    // an outside agent's key was added or removed
	Restore  Event = "restore"  // the store was opened from a backup
	Erasure  Event = "erasure"  // a conversation was erased
)

// These are the values of [Entry.Who] that name no person.
const (
	ByModel    = "model"
	ByGuest    = "guest"
	BySystem   = "okaygate"
	ByBackend  = "backend"  // it reported the outcome of a write that it had accepted
	ByOperator = "operator" // whoever can open the store
)

// ByReviewer returns the [Entry.Who] of a reviewer.
func ByReviewer(name string) string { return "reviewer:" + name }

// ByCustomer returns the [Entry.Who] of the customer, or of the actor who was signed in for them.
func ByCustomer(actor string) string {
	if actor != "" {
		return "actor:" + actor
	}
	return "customer"
}

// About returns an entry that identifies an action. The caller fills in what happened.
func About(a *action.Action) Entry {
	return Entry{Customer: a.Customer.ID, Conversation: a.Conversation, Tool: a.Tool, ID: a.ID, Rule: a.RuleLabel(), Digest: a.Digest}
}

// An Entry is one line of the record. Only its Detail may hold what a customer
// said or what a tool returned, so that only that need be erased.
type Entry struct {
	Seq          int64     `json:"seq"`
	At           time.Time `json:"at"`
	Event        Event     `json:"event"`
	Who          string    `json:"who"`
	Customer     string    `json:"customer"`
	Conversation string    `json:"conversation"`
	Tool         string    `json:"tool"`
	ID           string    `json:"id"`
	Status       string    `json:"status"`
	Rule         string    `json:"rule"`
	Digest       string    `json:"digest"`

	Detail     json.RawMessage `json:"detail,omitempty"`
	DetailHash string          `json:"detail_hash"`
	Hash       string          `json:"hash"`
}

// A Detail is the part of an entry that can be erased.
type Detail struct {
	Tool         string          `json:"tool,omitzero"` // if there is none of that name
	Action       string          `json:"action,omitzero"`
	RequestID    string          `json:"request_id,omitzero"`
	Arguments    json.RawMessage `json:"arguments,omitempty"`
	Summary      string          `json:"summary,omitzero"`
	Changes      []action.Change `json:"changes,omitempty"`
	Reason       string          `json:"reason,omitzero"`
	CallerReason string          `json:"caller_reason,omitzero"` // in the caller's own words
	Tools        []string        `json:"tools,omitempty"`        // to which an agent's key is limited
	Bridge       bool            `json:"bridge,omitzero"`        // that key may carry messages
	Cause        string          `json:"cause,omitzero"`         // what a gate could not evaluate
	Result       string          `json:"result,omitzero"`
	Roles        []string        `json:"roles,omitempty"`
	Channel      string          `json:"channel,omitzero"` // that spoke for the customer
	Email        string          `json:"email,omitzero"`   // of a reviewer who was added

	Attachments []attachment.Info `json:"attachments,omitempty"` // the files that a call's rules saw
}

// With returns the entry with a detail. The detail is salted, so that once it is
// erased, its hash can't be used to test guesses of it.
func (e Entry) With(d Detail) Entry {
	if plain, _ := codec.MarshalEscaped(d); string(plain) == "{}" {
		return e
	}
	var err error
	e.Detail, err = codec.MarshalEscaped(struct {
		Detail
		Salt string `json:"salt"`
	}{d, rand.Text()})
	if err != nil {
		panic(err) // its raw JSON has been stored, or has been through the gate
	}
	e.DetailHash = sum(e.Detail)
	return e
}

// A Head is the last entry of a chain. An empty chain has the zero Head.
type Head struct {
	Seq  int64
	Hash string
}

// Follow puts the entry after a head, and returns the new head.
func (e *Entry) Follow(h Head) Head {
	e.Seq = h.Seq + 1
	e.Hash = e.link(h.Hash)
	return Head{e.Seq, e.Hash}
}

// link hashes the fields as netstrings, so that no two entries give the same bytes.
func (e *Entry) link(previous string) string {
	var text []byte
	for _, field := range []string{
		previous, strconv.FormatInt(e.Seq, 10), strconv.FormatInt(e.At.UnixMilli(), 10), string(e.Event), e.Who,
		e.Customer, e.Conversation, e.Tool, e.ID, e.Status, e.Rule, e.Digest, e.DetailHash,
	} {
		text = fmt.Appendf(text, "%d:%s,", len(field), field)
	}
	return sum(text)
}

func sum(data []byte) string {
	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:])
}
