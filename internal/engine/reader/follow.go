package reader

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/live"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// checkStore is the news that sends a reader to the store.
var checkStore = live.News{Kind: live.Stored, Seq: math.MaxInt64}

// Poll finds the event logs that have grown since it last ran, and tells their readers.
// That is how they learn what another process has stored. One query serves all readers,
// so an idle reader costs little. Do not call Poll concurrently.
func (s *Service) Poll() {
	followed := s.db.Hub().Followed()
	if len(followed) == 0 {
		return
	}
	// If this fails, each reader goes to the store and finds out why.
	last, _ := txn.Read(s.db.Context(), s.db, func(tx *store.Tx) (map[string]int64, error) { return tx.LastEventNumbers(followed) })
	for _, id := range followed {
		was, known := s.lastEvents[id]
		if is, found := last[id]; !found || is < was {
			s.db.Hub().PublishHere(id, checkStore)
		} else if !known || is > was {
			s.db.Hub().PublishHere(id, live.News{Kind: live.Stored, Seq: is})
		}
	}
	s.lastEvents = last
}

// await returns the next news for a reader.
func (s *Service) await(ctx context.Context, r *live.Reader) ([]live.News, error) {
	select {
	case <-r.Ready:
		return r.Take(), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.db.Context().Done():
		return nil, txn.ErrClosed
	}
}

// Wait returns a conversation once it has no turn in progress.
func (s *Service) Wait(ctx context.Context, who identity.Person, id string) (Snapshot, error) {
	r := s.db.Hub().SubscribeToIdle(id)
	defer r.Close()
	for {
		snapshot, err := s.getIf(ctx, who, id, func(c *record.Conversation) bool { return c.Turn == nil })
		if err != nil || snapshot.Conversation != nil {
			return snapshot, err
		}
		if _, err := s.await(ctx, r); err != nil {
			return Snapshot{}, err
		}
	}
}

// WaitForAction reads an action again after each change, until done is true of it or ctx ends. The
// caller must have checked who may see it. With an error, it returns the action as it last was.
func (s *Service) WaitForAction(ctx context.Context, a *action.Action, done func(*action.Action) bool) (*action.Action, error) {
	if done(a) {
		return a, nil
	}
	r := s.db.Hub().Subscribe(a.Conversation)
	defer r.Close()
	var err error
	for news := []live.News{checkStore}; err == nil; news, err = s.await(ctx, r) {
		if !slices.ContainsFunc(news, func(n live.News) bool { return n.Kind == live.Stored }) {
			continue
		}
		latest, err := txn.Read(ctx, s.db, func(tx *store.Tx) (*action.Action, error) { return tx.Action(a.ID) })
		if err != nil {
			return a, err
		}
		if a = latest; done(a) {
			return a, nil
		}
	}
	return a, err
}

// An Item is a stored event or, if that is nil, live news.
type Item struct {
	Event *record.Event
	News  live.News

	// These describe an event's conversation.
	Locale   string
	OfCaller bool // it only holds a caller's calls
}

// Follow yields a conversation's stored events after a number, and its live
// news in between, until ctx ends. Its last value has the error.
func (s *Service) Follow(ctx context.Context, who identity.Person, id string, after int64) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		r := s.db.Hub().Subscribe(id)
		defer r.Close()

		// A read of the store can get ahead of the queue. Once a message has been
		// yielded whole, any pieces of it that are still queued are skipped.
		whole := map[string]bool{}
		log := &cursor{db: s.db, who: who, conversation: id, after: after}
		catchUp := func(n live.News) bool {
			for event, err := range log.read(ctx, n) {
				if err != nil {
					yield(Item{}, err)
					return false
				}
				if m := event.Message; m != nil && m.Role == record.Agent {
					whole[m.ID] = true
				}
				if !yield(Item{Event: &event, Locale: log.locale, OfCaller: log.ofCaller}, nil) {
					return false
				}
			}
			return true
		}

		// This first read also checks access, which live news and cached events rely on.
		for more := catchUp(checkStore); more; {
			news, err := s.await(ctx, r)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for i := 0; more && i < len(news); i++ {
				switch n := news[i]; {
				case n.Kind != live.Stored:
					more = whole[n.Message] || yield(Item{News: n}, nil)
				case n.Seq <= log.after:
					log.after = max(log.after, n.Committed) // none of those events is shown
				default:
					more = catchUp(n)
				}
			}
		}
	}
}
