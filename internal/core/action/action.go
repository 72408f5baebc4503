// Package action is the record of one write, and the rules by which its state
// changes. It does no I/O and reads no clock.
package action

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// An Action is a write that passed its first check.
type Action struct {
	ID string `json:"id,omitzero"`
	Origin
	Terms

	State     State      `json:"state"`
	Revision  int        `json:"revision,omitzero"`
	Digest    string     `json:"digest,omitzero"`
	Nonce     string     `json:"nonce,omitzero"`
	Decisions []Decision `json:"decisions,omitempty"` // of every revision
	Changes   []Change   `json:"changes,omitempty"`   // what made this revision
	Outcome   Outcome    `json:"outcome,omitzero"`

	// Staff is who the actors may be. It is not stored: the store fills it in for
	// an open action that has any.
	Staff identity.Directory `json:"-"`

	// Repeats is an equal action of the customer that had succeeded when this
	// one was asked for.
	Repeats string `json:"repeats,omitzero"`

	// Followers has the labels of other callers who asked the same while it was open. They may read it.
	Followers []string `json:"followers,omitempty"`

	// Used says that a write which had to run after this one has succeeded. It outlasts that write's record.
	Used bool `json:"used,omitzero"`

	// Restored says that it was open in a backup, and so may have run since.
	Restored bool `json:"restored,omitzero"`

	Reminded    bool   `json:"reminded,omitzero"`     // in this wait
	EscalatedTo string `json:"escalated_to,omitzero"` // a role that may decide it, beside the one that it needs

	ClaimedBy string     `json:"claimed_by,omitzero"` // the reviewer who is working on it; see [Action.Claim]
	Questions []Question `json:"questions,omitempty"` // oldest first; see [Action.AwaitsAnswer] and [Action.Answered]

	// Logged is the last event of its conversation that holds the whole of it.
	Logged int64 `json:"logged,omitzero"`

	// Place orders the customer's open actions by when they were made or edited.
	Place int `json:"place"`

	// Overruled lists the arguments that a reviewer rejected or edited away.
	Overruled   []json.RawMessage `json:"overruled,omitempty"`
	OverruledAt time.Time         `json:"overruled_at,omitzero"`

	// Delayed marks an approved or running action that is held up, so that its
	// conversation stops waiting for it. It has a RetryAt unless it is only
	// queued behind another.
	Delayed    bool      `json:"delayed,omitzero"`
	RetryAt    time.Time `json:"retry_at,omitzero"`
	Retries    int       `json:"retries,omitzero"`
	Idempotent bool      `json:"idempotent,omitzero"` // the first try carried the key
	Sent       string    `json:"sent,omitzero"`       // a hash of its request, if that is known
	SentAs     string    `json:"sent_as,omitzero"`    // a hash of the credentials that went with it

	NotTaken int       `json:"not_taken,omitzero"` // how many tries the backend did not take
	StartBy  time.Time `json:"start_by,omitzero"`  // the ExpiresAt that it had when it last started

	// These are set when the backend accepts the write. RetryAt and Retries then describe its polls.
	Receipt  json.RawMessage `json:"receipt,omitempty"` // the backend's whole reply, while it is accepted
	SettleBy time.Time       `json:"settle_by,omitzero"`

	// Cause tells staff why the action is held up, or why okaygate stopped trying.
	Cause messages.Text `json:"cause,omitempty"`

	Counted Counted `json:"counted,omitzero"`

	CreatedAt time.Time `json:"created_at,omitzero"`
	MovedAt   time.Time `json:"moved_at"` // when it entered its state
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Counted is what the daily sums hold of people's answer to an action, so that another answer can replace it.
type Counted struct {
	Day    string `json:"day"`
	Answer string `json:"answer"`         // the name of the sum
	Timed  bool   `json:"timed,omitzero"` // the time that a review took has been counted
}

// WithBase returns a copy of the action in which the fields that seldom change come from
// base. The event log stores a change as WithBase(&Action{}), which leaves those fields out.
func (a *Action) WithBase(base *Action) *Action {
	b := *a
	b.ID, b.Origin, b.Terms, b.CreatedAt, b.Logged = base.ID, base.Origin, base.Terms, base.CreatedAt, base.Logged
	b.Revision, b.Digest, b.Nonce = base.Revision, base.Digest, base.Nonce
	return &b
}

// An Origin says who asked for an action, and where.
type Origin struct {
	Customer     identity.Customer `json:"customer,omitzero"`
	Actors       []string          `json:"actors,omitempty"` // all who spoke for the customer; none may review
	Conversation string            `json:"conversation,omitzero"`
	Reply        int64             `json:"reply,omitzero"` // the model's reply, by its place in the event log
	Call         string            `json:"call,omitzero"`
	Tool         string            `json:"tool,omitzero"`
	Locale       string            `json:"locale,omitzero"` // the conversation's

	// Attachments are the files that the customer had sent in the conversation by then. Every check sees the same.
	Attachments []attachment.Info `json:"attachments,omitempty"`

	// These are set unless the model asked.
	Caller       *identity.Caller `json:"caller,omitzero"`
	CallerReason string           `json:"caller_reason,omitzero"` // in the caller's words, which nothing has checked
}

// HasActors reports whether anyone who may be a reviewer had a part in asking for the action.
func (o Origin) HasActors() bool { return len(o.Actors) > 0 || o.Caller.AsReviewer() != nil }

// SameReply reports whether one reply of the model asked for both actions.
func (o Origin) SameReply(other Origin) bool {
	return o.Caller == nil && other.Caller == nil && o.Conversation == other.Conversation && o.Reply == other.Reply
}

// SameAsker reports whether one caller asked for both actions. The model counts as another
// caller in each conversation.
func (o Origin) SameAsker(other Origin) bool {
	return o.Caller.Label() == other.Caller.Label() && (o.Caller != nil || o.Conversation == other.Conversation)
}

// Terms are what the gate found for one set of arguments.
type Terms struct {
	Arguments json.RawMessage            `json:"arguments,omitzero"` // canonical
	Summary   string                     `json:"summary,omitzero"`   // as staff and models read it
	Wording   messages.Text              `json:"wording,omitempty"`  // the summary for customers, unless it is the same for all
	SubjectID string                     `json:"subject_id,omitzero"`
	Subject   json.RawMessage            `json:"subject,omitempty"`
	Secrets   Secrets                    `json:"secrets,omitempty"` // the customer's, which the subject echoes
	Watched   map[string]json.RawMessage `json:"watched,omitempty"` // canonical, by path
	Amounts   map[string]json.Number     `json:"amounts,omitempty"` // what it adds to each total
	Groups    map[string]string          `json:"groups,omitempty"`  // for each shared total, a hash of the value that it is kept per
	After     string                     `json:"after,omitzero"`    // the action that must succeed first
	Rule      string                     `json:"rule,omitzero"`     // the name of the one that matched
	Need      Need                       `json:"need,omitzero"`
	Doubts    messages.Text              `json:"doubts,omitempty"`  // what the gate could not settle, so that a reviewer must
	TTL       time.Duration              `json:"patience,omitzero"` // how long each wait may last
	FollowUp  FollowUp                   `json:"chasing,omitzero"`
}

// A Change is one difference between two revisions.
type Change struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from"`
	To    json.RawMessage `json:"to"`
}

// An Outcome is how an action ended.
type Outcome struct {
	Result     string        `json:"result,omitzero"`   // the tool's output, as the model gets it
	Accepted   string        `json:"accepted,omitzero"` // the Result while it was accepted, for staff only
	Reason     messages.Text `json:"reason,omitempty"`  // why it did not succeed; the customer may read it
	ResolvedBy string        `json:"resolved_by,omitzero"`
	ByBackend  bool          `json:"by_backend,omitzero"` // the backend reported it, and not a reviewer
	Note       string        `json:"note,omitzero"`       // the resolver's, for staff only
}

// Diff lists the fields that differ between two sets of canonical values.
func Diff(prefix string, from, to map[string]json.RawMessage) []Change {
	fields := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(fields)
	var changes []Change
	for _, field := range slices.Compact(fields) {
		if string(from[field]) != string(to[field]) {
			changes = append(changes, Change{Field: prefix + field, From: from[field], To: to[field]})
		}
	}
	return changes
}

// AskedBy reports whether a caller made the action, or asked the same while it was open.
func (a *Action) AskedBy(c *identity.Caller) bool {
	return c.Label() == a.Caller.Label() || slices.Contains(a.Followers, c.Label())
}

// Edited reports whether a reviewer has changed the caller's arguments.
func (a *Action) Edited() bool {
	return slices.ContainsFunc(a.Decisions, func(d Decision) bool { return d.Edit })
}

// Replaced reports whether a later request, not the customer, withdrew the action.
func (a *Action) Replaced() bool {
	return a.State == Withdrawn && !slices.ContainsFunc(a.Decisions, func(d Decision) bool { return !d.Approve })
}

// Busy reports whether the action is being run, so that its outcome is expected soon.
func (a *Action) Busy() bool { return a.State.Runnable() && !a.Delayed }

// DueAt returns when a timer next acts on the action, or zero if none will.
func (a *Action) DueAt() (first time.Time) {
	remind, escalate := a.followUpTimes()
	for _, at := range []time.Time{a.ExpiresAt, a.RetryAt, remind, escalate} {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Deadline is when an approved action expires, or a running one stops being retried.
// Unlike a retry, it also applies while writes are paused.
func (a *Action) Deadline() time.Time {
	if a.State == Running {
		return a.MovedAt.Add(RetryWindow)
	}
	return a.ExpiresAt
}

// Committed reports whether other customers' totals count the action.
func (a *Action) Committed() bool { return a.State == Approved || a.MayHaveRun() }

// MayHaveRun reports whether the action has, or may have, taken effect.
func (a *Action) MayHaveRun() bool {
	return a.State.InBackend() || a.State == Succeeded || a.Restored && a.State.Open()
}

// digest names what a decision is about. Each part is quoted, so no two
// actions give the same text. The nonce keeps a digest from recurring
// after a restore, and from revealing arguments that have been erased.
func (a *Action) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%+q %+q %+q %+q %d %+q %+q %+q",
		a.Nonce, a.ID, a.Customer.ID, a.Tool, a.Revision, a.Arguments, a.SubjectID, a.Watched))
	return hex.EncodeToString(sum[:])
}
