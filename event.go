package okaygate

import (
	"context"
	"iter"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
)

// An Event is one thing that happened in a conversation. Its Type says which
// other fields are set.
type Event struct {
	Type EventType

	// ID can be passed to [Agent.Events] to resume after this event. It is 0 for a live event.
	ID int64

	Message *Message
	Action  *Action
	State   ConversationState
	Result  *Result

	MessageID string
	Text      string
	Tool      string
}

// An EventType says what an [Event] is.
type EventType string

// Stored events have an ID. Each sets the [Event] field with the matching name.
const (
	EventMessage EventType = "message"
	EventAction  EventType = "action"
	EventState   EventType = "state"
	EventResult  EventType = "result"
)

// Live events are not stored, so only current readers receive them. On SQLite, the reader must be
// in the process that runs the turn. On PostgreSQL, it can be on any node.
const (
	// EventDelta appends Text to the reply with the ID MessageID. The reply ends with either an
	// EventRetract, or an EventMessage with that ID, whose text replaces the deltas.
	EventDelta EventType = "delta"

	// EventRetract withdraws all the text of the reply with the ID MessageID.
	EventRetract EventType = "retract"

	// EventProgress reports that a call of Tool is being checked by its gate, or is running.
	EventProgress EventType = "progress"
)

// Events yields a conversation's events. It first yields the stored events whose IDs are greater
// than after (pass 0 for all of them), and then each new event as it happens. A reader who joins
// during a reply gets the text so far as one delta. A slow reader does not block the agent.
//
// The sequence continues until the caller leaves the loop, or until it yields an error. If ctx
// ends, that error is ctx's error. A turn ends with an [EventResult]. While a person has the
// conversation, a message does not start a turn.
func (a *Agent) Events(ctx context.Context, who Person, conversationID string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		to := a.viewer(who)
		for item, err := range a.engine.Reader.Follow(ctx, identify(who), conversationID, after) {
			event := Event{Type: liveTypes[item.News.Kind], MessageID: item.News.Message, Text: string(item.News.Text), Tool: item.News.Tool}
			if item.Event != nil {
				event = viewEvent(*item.Event, to.in(item.Locale, item.OfCaller))
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// LastEvent returns a conversation's [Conversation.LastEvent], without reading its messages. Pass it
// to [Agent.Events] to get only what happens next.
func (a *Agent) LastEvent(ctx context.Context, who Person, conversationID string) (int64, error) {
	return a.engine.Reader.LastShown(ctx, identify(who), conversationID)
}

var liveTypes = map[live.Kind]EventType{live.Delta: EventDelta, live.Retract: EventRetract, live.Progress: EventProgress}

func viewEvent(stored record.Event, to viewer) Event {
	e := Event{Type: EventType(stored.Kind), ID: stored.Seq, State: ConversationState(stored.State)}
	switch stored.Kind {
	case record.KindMessage:
		e.Message = new(viewMessage(*stored.Message, stored.At, to))
	case record.KindAction:
		e.Action = new(viewAction(stored.Action, to))
	case record.KindResult:
		e.Result = viewResult(stored.Result, to)
	}
	return e
}
