// Package outbox is the boundary between the engine and whatever it notifies,
// such as a webhook or Slack.
//
// A sink encodes its payload in the transaction that makes the event, so a crash
// loses none. The engine then has it delivered at least once.
package outbox

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Sink is somewhere that events are sent.
type Sink interface {
	// Name ties queued deliveries to the sink across restarts. It is stored and logged.
	Name() string

	// Encode returns what to queue for an event, if anything. It runs inside a
	// transaction, and does no I/O.
	Encode(Event) (Payload, bool)

	// Deliver makes one try, within [TryTimeout]. Its error is stored and logged,
	// so it holds no secret. After any but a [*Refusal] there is another try.
	Deliver(context.Context, *Try) error
}

// GoPrefix starts the name of each sink that a user wrote in Go. By it, the binary can tell such a
// sink from one that has been removed from the config.
const GoPrefix = "go:"

// A Type names a kind of event.
type Type string

// The types, besides one for each state of an action.
const (
	ApprovalAdded   Type = "action.approval_added"   // and the quorum is not yet met
	ApprovalRemoved Type = "action.approval_removed" // since its reviewer was, and the action still waits
	Reminder        Type = "action.reminder"
	Escalated       Type = "action.escalated"
	HandedOver      Type = "conversation.handed_over"
	MessageCreated  Type = "message.created" // by anyone but the customer; a sink must ask for it by name
)

// These types are only for built-in channels, so they are not among the [Types].
const (
	Reply     Type = "channel.reply" // the messages of a turn, or one that came between turns
	ProofCode Type = "channel.code"  // a code with which a guest can prove an address
)

// Questioned says that an action has a new question or answer. It is only for sinks that keep
// a copy of the action up to date, so it is not one of the [Types].
const Questioned Type = "action.questioned"

// Entered returns the type of the event for an action that enters a state, or waits in it again.
func Entered(s action.State) Type { return Type("action." + s) }

// AboutAction reports whether events of the type have an action.
func (t Type) AboutAction() bool { return strings.HasPrefix(string(t), "action.") }

// Types lists every type of event.
func Types() (all []Type) {
	for _, s := range action.States() {
		all = append(all, Entered(s))
	}
	return append(all, ApprovalAdded, ApprovalRemoved, Reminder, Escalated, HandedOver, MessageCreated)
}

// An Event is something that has just happened. Its records are for reading only.
type Event struct {
	Type         Type
	At           time.Time
	Conversation *record.Conversation
	Action       *action.Action // nil for HandedOver and MessageCreated

	// These are set for MessageCreated.
	Message *record.Message
	Words   messages.Translator // the customer's
}

// A Payload is what a sink has queued for an event.
type Payload struct {
	Body json.RawMessage `json:"body,omitempty"`

	// Thread, if set, is the ID of the event's action or conversation. A sink's payloads in one
	// thread are tried one at a time and in order, on all nodes, and share some state.
	Thread string `json:"thread,omitzero"`
}

// A Try is one attempt at a delivery.
type Try struct {
	Delivery

	// These are set for a payload in a thread. The state is nil at first. What the
	// sink leaves in it is stored, even if the try fails.
	Action *action.Action // as it is now, if the thread is an action's
	State  json.RawMessage
}

// A Refusal says that no further try could succeed until a person has fixed something.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// Busy says that the receiver has asked for fewer requests. All of the sink's deliveries wait.
type Busy struct {
	Message string
	After   time.Duration // zero if it did not say for how long
}

func (b *Busy) Error() string { return b.Message }

// ChannelSink returns the name of the sink that sends a channel's messages.
// The prefix leaves names such as "email" to webhooks.
func ChannelSink(channel string) string { return "channel:" + channel }
