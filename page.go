package okaygate

import (
	"cmp"
	"context"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/store"
)

// A Page is part of a list. It ends at the limit that was asked for, or before its items take more
// than 2 MiB in the store, so a short page need not be the last. An item that is larger has a page
// to itself.
type Page[T any] struct {
	Items []T
	Next  string // pass it as After to get the next page; empty on the last page
}

// ConversationPage is like [Agent.Conversations], but also limits the page's size in bytes. Use it
// to answer requests, because customers decide how long their conversations are.
func (a *Agent) ConversationPage(ctx context.Context, who Person, f ConversationFilter) (Page[Conversation], error) {
	filter, err := a.conversationFilter(ctx, who, f)
	if err != nil {
		return Page[Conversation]{}, err
	}
	page, err := a.engine.Reader.ConversationPage(ctx, identify(who), filter)
	if err != nil {
		return Page[Conversation]{}, err
	}
	return Page[Conversation]{viewConversations(page.Items, a.viewer(who)), page.Next}, nil
}

// ActionPage is like [Agent.Actions], but also limits the page's size in bytes.
func (a *Agent) ActionPage(ctx context.Context, r Reviewer, f ActionFilter) (Page[Action], error) {
	filter, err := a.actionFilter(ctx, r, f)
	if err != nil {
		return Page[Action]{}, err
	}
	return a.actionPage(ctx, r, filter)
}

// ConfirmationPage is like [Agent.Confirmations], but also limits the page's size in bytes, and
// can go on past it. For the first page, leave after empty.
func (a *Agent) ConfirmationPage(ctx context.Context, c Customer, after string) (Page[Action], error) {
	return a.actionPage(ctx, c, store.Filter{State: string(action.AwaitingCustomer), Open: true, After: after, Limit: defaultLimit})
}

func (a *Agent) actionPage(ctx context.Context, who Person, f store.Filter) (Page[Action], error) {
	page, err := a.engine.Reader.ActionPage(ctx, identify(who), f)
	if err != nil {
		return Page[Action]{}, err
	}
	return Page[Action]{viewActions(page.Items, a.viewer(who)), page.Next}, nil
}

// The number of items in a page.
const defaultLimit, maxLimit = 100, 1000

func pageFilter(after string, limit int) (store.Filter, error) {
	if limit < 0 || limit > maxLimit {
		return store.Filter{}, fault.New(ErrInvalid, "the limit must be from 1 to %d, not %d", maxLimit, limit)
	}
	return store.Filter{After: after, Limit: cmp.Or(limit, defaultLimit)}, nil
}
