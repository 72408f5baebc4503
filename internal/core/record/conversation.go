// Package record defines what is stored about a conversation. The JSON names
// here and in package action are the stored format.
package record

import (
	"cmp"
	"encoding/base32"
	"encoding/binary"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/messages"
)

var sortable = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns a random ID that sorts after those made before it.
func NewID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + "_" + sortable.EncodeToString(id[:])
}

// FirstID returns the least ID that [NewID] can return at a time.
func FirstID(prefix string, at time.Time) string {
	var id uuid.UUID // it starts with 48 bits of milliseconds
	binary.BigEndian.PutUint64(id[:], uint64(min(max(at.UnixMilli(), 0), 1<<48-1))<<16)
	return prefix + "_" + sortable.EncodeToString(id[:])
}

// A State is what a conversation is doing.
type State string

// The states.
const (
	Idle            State = "idle"
	Working         State = "working"
	WaitingCustomer State = "waiting_customer"
	WithHuman       State = "with_human"
	Closed          State = "closed"
)

// A Conversation is the state of one chat. Together with the event log, it is all
// that any node needs to continue the chat.
type Conversation struct {
	ID       string            `json:"id"`
	Customer identity.Customer `json:"customer"`         // as last presented here
	Actors   []string          `json:"actors,omitempty"` // all who have spoken for the customer
	State    State             `json:"state"`
	Closed   bool              `json:"closed,omitzero"`
	Human    *Human            `json:"human,omitzero"`
	Wait     Wait              `json:"wait,omitzero"` // for staff to write; only while the state is WithHuman

	// Locale is the language tag in which the customer is addressed. It is empty if none was set anywhere.
	Locale string `json:"locale,omitzero"`

	ExternalID string `json:"external_id,omitzero"` // its ID in another system
	Route      *Route `json:"route,omitzero"`       // set if a built-in channel carries its messages out
	Pass       *Pass  `json:"pass,omitzero"`        // set if a guest proved the customer's address in it

	// Caller is set if this is no chat, and has no model. It then holds the calls of the caller with this label.
	Caller string `json:"caller,omitzero"`
	Rate   Rate   `json:"rate,omitzero"`

	Prompt      string            `json:"prompt"` // by hash
	Preamble    string            `json:"preamble"`
	Concessions model.Concessions `json:"concessions,omitzero"`
	Cost        price.Cost        `json:"cost,omitzero"` // of every attempt, at the prices of its day

	// NeedsSignIn says that a guest has asked for something that the model is to answer once they sign in.
	NeedsSignIn bool `json:"needs_sign_in,omitzero"`

	// SignedInAfter is the last event from when the customer was a guest, if they were one.
	SignedInAfter int64 `json:"signed_in_after,omitzero"`

	NoteCount int `json:"notes,omitzero"`

	Attachments []attachment.Info `json:"attachments,omitempty"` // of all its messages, oldest first

	Refusals []string `json:"refusals,omitempty"` // the category of each, which may be empty
	Omitted  []Span   `json:"omitted,omitempty"`  // the parts of the history that led to them, and are no longer sent

	LastEvent int64 `json:"last_event"`
	LastShown int64 `json:"last_shown"`        // the last event of a kind that viewers see
	LastSent  int64 `json:"heard"`             // the last input that has been added to the model's history
	HasInput  bool  `json:"prompted,omitzero"` // there is later input that the model must answer

	// Unread is the last message that the customer has neither seen in the chat nor answered, or 0.
	Unread int64 `json:"unread,omitzero"`

	// Size is the stored bytes of the [Sized] events, which is about the most that showing the
	// conversation takes. Check [Conversation.HasSize] first.
	Size int `json:"size,omitzero"`

	// At most one of these is set. The conversation then needs a worker.
	AskingUpTo     int64 `json:"asking,omitzero"`   // the model must reply to the history up to this event
	CheckingCalls  bool  `json:"judging,omitzero"`  // the pending calls have not been through their gates
	CheckingClaims bool  `json:"checking,omitzero"` // the agent's text has not been compared with the record

	PendingCalls []string `json:"owed,omitempty"` // the last reply's calls, until their results are in the history
	Turn         *Turn    `json:"turn,omitzero"`  // nil if no turn is in progress

	// Sources are for the agent's next message, which may be in a later turn.
	Sources []Source `json:"sources,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ClosesAt  time.Time `json:"closes_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"` // when it was closed with nothing left open
}

// A Span is the events from one number to another, including both.
type Span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// A Rate counts a caller's calls since a time.
type Rate struct {
	Since time.Time `json:"since"`
	Calls int       `json:"calls"`
}

// Human says that a person has the conversation, or has been asked to take it.
type Human struct {
	Reviewer string        `json:"reviewer,omitzero"` // empty until someone takes over
	Reason   messages.Text `json:"reason,omitempty"`  // why it was handed over, if it was

	// Elsewhere says that a helpdesk's own staff have it, so it waits for no reviewer.
	Elsewhere bool `json:"elsewhere,omitzero"`
}

// HeldElsewhere reports whether the conversation is left to a helpdesk's own staff.
func (c *Conversation) HeldElsewhere() bool { return c.Human != nil && c.Human.Elsewhere }

// Holder returns the name of the reviewer who has taken the conversation over, or "".
func (c *Conversation) Holder() string {
	if c.Human == nil {
		return ""
	}
	return c.Human.Reviewer
}

// Vacate takes the conversation from a reviewer, and reports whether they had it. It then waits for a colleague.
func (c *Conversation) Vacate(r identity.Reviewer, now time.Time) bool {
	if !r.KnownAs(c.Holder()) {
		return false
	}
	c.Human.Reviewer = ""
	c.Wait.Begin(now, false)
	return true
}

// AddActor records that someone has spoken for the customer, unless the name is empty.
func (c *Conversation) AddActor(name string) {
	if name != "" && !slices.Contains(c.Actors, name) {
		c.Actors = append(c.Actors, name)
	}
}

// MaxSize is the Size at which a conversation takes no more from its customer or caller,
// because it is loaded whole to be shown. It is more text than a model's context holds.
const MaxSize = 8 << 20

// HasSize reports whether Size is known. Earlier releases did not count it.
func (c *Conversation) HasSize() bool { return c.Size > 0 || c.LastShown == 0 }

// Silent reports whether the model must say and start nothing.
func (c *Conversation) Silent() bool { return c.Closed || c.Human != nil || c.Caller != "" }

// NeedsWorker reports whether the conversation has a step of a turn to take.
func (c *Conversation) NeedsWorker() bool {
	return c.AskingUpTo != 0 || c.CheckingCalls || c.CheckingClaims
}

// Omits reports whether an event is left out of the history that the model is sent.
func (c *Conversation) Omits(seq int64) bool {
	return slices.ContainsFunc(c.Omitted, func(s Span) bool { return s.From <= seq && seq <= s.To })
}

// RetryAt returns when the model is next asked, if the turn is waiting for an outage to end.
func (c *Conversation) RetryAt() time.Time {
	if c.Turn == nil || c.Silent() {
		return time.Time{}
	}
	return c.Turn.Outage.RetryAt
}

// DueAt returns when a timer next acts on the conversation, or zero if none will.
func (c *Conversation) DueAt() time.Time { return cmp.Or(c.RetryAt(), c.ClosesAt) }

// BeginTurn returns the turn in progress, and starts one if there is none.
func (c *Conversation) BeginTurn() *Turn {
	if c.Turn == nil {
		c.Turn = &Turn{}
	}
	return c.Turn
}

// CurrentState works out the state from the other fields.
func (c *Conversation) CurrentState() State {
	switch {
	case c.Closed:
		return Closed
	case c.Human != nil:
		return WithHuman
	case c.Turn != nil:
		return Working
	case len(c.PendingCalls) > 0:
		return WaitingCustomer
	}
	return Idle
}
