package eval

import (
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// startAsGuest starts the chat of a visitor who has not signed in.
func (t *trial) startAsGuest(ctx context.Context) (err error) {
	if t.guestToken, err = t.agent.NewGuest(); err != nil {
		return err
	}
	if t.guest, _, err = t.agent.AuthenticateGuest(ctx, t.guestToken); err != nil {
		return err
	}
	return t.start(ctx)
}

// claim signs the guest in as the scenario's customer. Each of their conversations gets a new ID.
func (t *trial) claim(ctx context.Context) error {
	if c := t.scenario.Customer; c.Channel != "" && !c.ClaimsUnknown { // a channel presents none
		if err := t.store.saveClaims(ctx, c); err != nil {
			return err
		}
	}
	token := t.guestToken
	t.guestToken = ""
	claimed, err := t.agent.Claim(ctx, t.customer(), t.chat, token)
	if err != nil {
		t.guestToken = token
		return err
	}
	t.chat = claimed.ID
	return t.store.View(ctx, func(tx *store.Tx) error {
		for i, id := range t.conversations {
			if c, err := tx.ClaimedConversation(id); err == nil { // otherwise it was never the guest's
				t.conversations[i], t.seen.events[c.ID] = c.ID, t.seen.events[id]
			}
		}
		return nil
	})
}

// signsIn reports whether the event is the notice that a guest has signed in.
func (e event) signsIn() bool {
	return e.Message != nil && slices.ContainsFunc(e.Message.Text, func(p messages.Part) bool { return p.Code == messages.SignedIn })
}
