package okaygate

import (
	"context"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/turns"
)

// IsGuest reports whether c is a visitor who has not signed in. A guest has no claims, and an ID
// that no customer can have. Only a read whose gate has [Read.Guests] is ever called for one.
func (c Customer) IsGuest() bool { return identity.IsGuest(c.ID) }

// NewGuest returns the token of a new guest, which lasts for seven days. It stores nothing. It
// returns [ErrForbidden] unless [Config.Guests] is set.
func (a *Agent) NewGuest() (token string, err error) { return a.engine.Turns.NewGuestToken() }

// AuthenticateGuest returns the guest who has a token, and the time at which the token expires.
// Pass the guest wherever a Customer is needed: one that only has the same ID is refused. It
// returns [ErrNotFound] if the token is not valid, has expired, or has been used in [Agent.Claim].
func (a *Agent) AuthenticateGuest(ctx context.Context, token string) (guest Customer, expires time.Time, err error) {
	found, expires, err := a.engine.Turns.AuthenticateGuest(ctx, token)
	return Customer{ID: found.ID, guestID: found.ID}, expires, err
}

// Claim gives a guest's conversation to the customer that they have signed in as, and returns it
// under a new ID. If a request was waiting for the sign-in, the model now answers it. The guest's
// other conversations become the customer's too, and the token stops working.
//
// The same customer can safely claim again, and gets the same conversation. Any other gets [ErrNotFound].
func (a *Agent) Claim(ctx context.Context, c Customer, conversationID, guestToken string) (Conversation, error) {
	claimed, err := a.engine.Turns.ClaimByToken(ctx, guestToken, conversationID, c.internal(), turns.Opening{})
	if err != nil {
		return Conversation{}, publicRateLimit(err)
	}
	return a.Conversation(ctx, c, claimed.ID)
}
