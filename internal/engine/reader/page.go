package reader

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// These limit the stored size of a page's items, unless it has only one. A page is small
// when there is no room for a large one, so that a customer can still find what waits for them.
const (
	pageBytes      = 2 << 20
	smallPageBytes = 128 << 10
)

// A Page is the start of what a filter selects. It ends at the filter's limit, which must be set, or at [pageBytes].
type Page[T any] struct {
	Items []T
	Next  string // the last item's ID, if more follow
}

// ConversationPage returns a page of the chats that a person may see.
func (s *Service) ConversationPage(ctx context.Context, who identity.Person, f store.Filter) (Page[Snapshot], error) {
	f.Chats = true
	return readPage(ctx, s.db, who, f, func(tx *store.Tx, f store.Filter) (page Page[Snapshot], err error) {
		found, err := tx.Conversations(oneMore(f))
		if err != nil {
			return page, err
		}
		sizes, err := measure(tx, found[:min(len(found), f.Limit)])
		if err != nil {
			return page, err
		}
		n, err := holdPage(ctx, sizes)
		if err != nil {
			return page, err
		}
		if n < len(found) {
			page.Next = found[n-1].ID
		}
		page.Items, err = s.snapshots(tx, who, found[:n])
		return page, err
	})
}

// measure returns the sizes of conversations, up to the first that overfills a page.
func measure(tx *store.Tx, found []*record.Conversation) (sizes []store.Size[string], err error) {
	for i, total := 0, 0; i < len(found) && total <= pageBytes; i++ {
		bytes, err := tx.ConversationSize(found[i])
		if err != nil {
			return nil, err
		}
		sizes, total = append(sizes, store.Size[string]{Key: found[i].ID, Bytes: bytes}), total+bytes
	}
	return sizes, nil
}

// ActionPage returns a page of the actions that a person may see.
func (s *Service) ActionPage(ctx context.Context, who identity.Person, f store.Filter) (Page[*action.Action], error) {
	return readPage(ctx, s.db, who, f, func(tx *store.Tx, f store.Filter) (page Page[*action.Action], err error) {
		sizes, err := tx.ActionSizes(oneMore(f))
		if len(sizes) == 0 {
			return page, err
		}
		n, err := holdPage(ctx, sizes[:min(len(sizes), f.Limit)])
		if err != nil {
			return page, err
		}
		if n < len(sizes) {
			f.Limit, page.Next = n, sizes[n-1].Key
		}
		page.Items, err = tx.Actions(f)
		return page, err
	})
}

// readPage runs read with a filter that selects only what a person may see.
func readPage[T any](ctx context.Context, db *txn.DB, who identity.Person, f store.Filter, read func(*store.Tx, store.Filter) (Page[T], error)) (Page[T], error) {
	return withRoom(ctx, func() (Page[T], error) {
		return txn.ReadAs(ctx, db, who, func(tx *store.Tx) (Page[T], error) {
			if !f.Restrict(who) {
				return Page[T]{}, nil
			}
			return read(tx, f)
		})
	})
}

// oneMore extends a filter by the item that shows whether a page is the last.
func oneMore(f store.Filter) store.Filter {
	f.Limit++
	return f
}

// holdPage reserves room for a page, and returns how many of the items are in it.
func holdPage(ctx context.Context, sizes []store.Size[string]) (int, error) {
	if n, bytes := fit(sizes, pageBytes); hold(ctx, bytes) == nil {
		return n, nil
	}
	n, bytes := fit(sizes, smallPageBytes)
	return n, hold(ctx, bytes)
}

// fit returns how many of the first items fit in a limit, and their size. The first always
// fits, so that a reader can get past it.
func fit[K any](sizes []store.Size[K], limit int) (n, bytes int) {
	for ; n < len(sizes) && (n == 0 || bytes+sizes[n].Bytes <= limit); n++ {
		bytes += sizes[n].Bytes
	}
	return n, bytes
}
