package staff

import (
	"cmp"
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// MaxCalls is how many calls are shown of a conversation with no model. An agent can make thousands in a day.
const MaxCalls = 100

// A Transcript is a conversation with its messages, the result of each turn, and the calls that its
// model did not make.
type Transcript struct {
	*record.Conversation
	Lines   []Line
	Notes   []*record.Note
	Partial bool // it has more than [MaxCalls] calls, and starts at the first of the last ones
}

// A Line is a call or, if that is nil, an event.
type Line struct {
	record.Event
	Call *record.Call
}

// position orders lines. A stable sort keeps a call behind the event that it came after.
func (l Line) position() int64 {
	if l.Call != nil {
		return l.Call.After
	}
	return l.Seq
}

// Transcript returns a conversation as staff read it.
func (s *Service) Transcript(ctx context.Context, r identity.Reviewer, id string) (Transcript, error) {
	return txn.ReadConversation(ctx, s.db, r, id, func(tx *store.Tx, c *record.Conversation) (Transcript, error) {
		calls, err := callersCalls(tx, c)
		if err != nil {
			return Transcript{}, err
		}
		t := Transcript{Conversation: c, Partial: c.Caller != "" && len(calls) > MaxCalls}
		if t.Notes, err = tx.Notes(c); err != nil {
			return t, err
		}
		var after int64
		if t.Partial {
			calls, after = calls[1:], calls[1].After
		}
		events, err := tx.Events(c.ID, after, c.LastEvent, record.KindMessage, record.KindResult)
		for _, e := range events {
			t.Lines = append(t.Lines, Line{Event: e})
		}
		for _, call := range calls {
			t.Lines = append(t.Lines, Line{Call: call})
		}
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return cmp.Compare(a.position(), b.position()) })
		return t, err
	})
}

// callersCalls lists the calls of agents and staff, oldest first. Outside a chat, it lists only the
// last ones, and one more.
func callersCalls(tx *store.Tx, c *record.Conversation) ([]*record.Call, error) {
	if c.Caller == "" {
		calls, err := tx.Calls(c.ID)
		return slices.DeleteFunc(calls, func(call *record.Call) bool { return call.Caller == nil }), err
	}
	calls, err := tx.LatestCalls(c.ID, MaxCalls+1)
	slices.Reverse(calls)
	return calls, err
}
