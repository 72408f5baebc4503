package okaygate

import (
	"context"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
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
//
// For a token from [Agent.ProveAddress], it returns the customer, who reaches only that conversation.
func (a *Agent) AuthenticateGuest(ctx context.Context, token string) (guest Customer, expires time.Time, err error) {
	authenticate := a.engine.Turns.AuthenticateGuest
	if strings.HasPrefix(token, channels.PassPrefix) {
		authenticate = a.engine.Channels.Authenticate
	}
	found, expires, err := authenticate(ctx, token)
	return Customer{ID: found.ID, Channel: found.Channel, sealedGuest: sealed.Wrap(found)}, expires, err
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

// MailCode mails a code to an address that a guest says is theirs, if a customer has it. The result is the
// same whether or not one does. It needs a channel from package email that can find customers.
func (a *Agent) MailCode(ctx context.Context, guest Customer, conversationID, address string) error {
	return publicRateLimit(a.engine.Channels.RequestProof(ctx, guest.internal(), conversationID, address))
}

// ProveAddress takes the code from [Agent.MailCode]. If it is right, the guest's conversation becomes the
// customer's, under a new ID, as with [Agent.Claim]. The token replaces the guest's. It opens only
// that conversation, for a day. Any code that is refused gets [ErrInvalid].
func (a *Agent) ProveAddress(ctx context.Context, guest Customer, conversationID, code string) (c Conversation, token string, err error) {
	if token, err = a.engine.Channels.Prove(ctx, guest.internal(), conversationID, code); err != nil {
		return c, "", publicRateLimit(err)
	}
	customer, _, err := a.AuthenticateGuest(ctx, token)
	if err == nil {
		c, err = a.Conversation(ctx, customer, customer.internal().Only())
	}
	return c, token, err
}
