package reader

import (
	"context"
	"iter"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

const (
	// replayBytes limits the events that are read at once, and so what a slow reader keeps in memory.
	replayBytes = 64 << 10

	// unmeteredBytes is how much a reader may take from the node's cache without asking for room.
	unmeteredBytes = 16 << 10
)

// A cursor is a person's place in a conversation's log.
type cursor struct {
	db           *txn.DB
	who          identity.Person
	conversation string
	after        int64 // they have had every event up to this one that viewers see

	// These are known after the first read.
	locale   string
	ofCaller bool
}

// read yields the events that some news is of, and moves past them. It ends at an error.
func (cur *cursor) read(ctx context.Context, n live.News) iter.Seq2[record.Event, error] {
	return func(yield func(record.Event, error) bool) {
		defer func() { _ = hold(ctx, 0) }() // there is always room for nothing
		for more := true; more; {
			var events []record.Event
			var err error
			if events, more, err = cur.next(ctx, &n); err != nil {
				yield(record.Event{}, err)
				return
			}
			for _, event := range events {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// next returns one batch of events, and whether more follow. It lowers the news to what the log
// holds now, so that a reader that is catching up does not run ahead of its live news.
func (cur *cursor) next(ctx context.Context, n *live.News) (events []record.Event, more bool, err error) {
	if n.Committed >= n.Seq {
		if events, ok := cur.db.Store().CachedEvents(cur.conversation, cur.after, n.Committed, unmeteredBytes, record.Shown...); ok {
			cur.after = n.Committed
			return events, false, nil
		}
	}
	var end int64
	events, err = withRoom(ctx, func() ([]record.Event, error) {
		return txn.ReadConversation(ctx, cur.db, cur.who, cur.conversation, func(tx *store.Tx, c *record.Conversation) ([]record.Event, error) {
			cur.locale, cur.ofCaller = c.Locale, c.Caller != ""
			if c.Silent() && !c.NeedsWorker() {
				cur.db.Hub().InterruptHere(c.ID) // if another process took it from the model, this node may not have been told
			}
			if n.Seq = min(n.Seq, c.LastShown); n.Seq == c.LastShown {
				end = c.LastEvent
			}
			return nextEvents(ctx, tx, c, cur.after, n.Seq)
		})
	})
	if last := len(events) - 1; last >= 0 && events[last].Seq < n.Seq {
		cur.after = events[last].Seq
		return events, true, nil
	}
	cur.after = max(cur.after, n.Seq, end)
	return events, false, err
}

// nextEvents reads the first batch of a range. One event, or a short conversation, is one batch
// whatever its size, so it is measured only after it has been read.
func nextEvents(ctx context.Context, tx *store.Tx, c *record.Conversation, after, upTo int64) ([]record.Event, error) {
	if upTo-after > 1 && (!c.HasSize() || c.Size > replayBytes) {
		sizes, err := tx.ShownEventSizes(c.ID, after, upTo)
		if len(sizes) == 0 {
			return nil, err
		}
		n, bytes := fit(sizes, replayBytes)
		if err := hold(ctx, bytes); err != nil {
			return nil, err
		}
		return tx.Events(c.ID, after, sizes[n-1].Key, record.Shown...)
	}
	events, err := tx.Events(c.ID, after, upTo, record.Shown...)
	if err != nil {
		return nil, err
	}
	var bytes int
	for _, e := range events {
		bytes += e.Size
	}
	if err := hold(ctx, bytes); err != nil {
		return nil, err
	}
	return events, nil
}
