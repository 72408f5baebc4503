package turns

import (
	"context"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

var errGuestToken = fault.New(fault.ErrNotFound, "the guest's token is not valid, has expired, or has been used to sign in")

// GuestTokens reports whether visitors may get a guest's token.
func (s *Service) GuestTokens() bool { return s.cfg.GuestTokens }

// NewGuestToken returns the token of a new guest. It stores nothing.
func (s *Service) NewGuestToken() (string, error) {
	if !s.cfg.GuestTokens {
		return "", fault.New(fault.ErrForbidden, "guests are not admitted here; sign in")
	}
	return identity.NewGuestToken(time.Now()), nil
}

// AuthenticateGuest returns the guest who has a token, and the time at which it expires.
func (s *Service) AuthenticateGuest(ctx context.Context, token string) (identity.Customer, time.Time, error) {
	guest, expires, ok := identity.ParseGuestToken(token, time.Now())
	if !ok || !s.cfg.GuestTokens {
		return identity.Customer{}, time.Time{}, errGuestToken
	}
	switch signedIn, err := txn.Read(ctx, s.db, func(tx *store.Tx) (bool, error) { return tx.GuestSignedIn(guest.ID) }); {
	case err != nil:
		return identity.Customer{}, time.Time{}, err
	case signedIn:
		return identity.Customer{}, time.Time{}, errGuestToken
	}
	return guest, expires, nil
}

// ClaimByToken is [Service.Claim] for the guest who has a token. The token is of no use afterwards,
// so the guest's other conversations become the customer's too.
func (s *Service) ClaimByToken(ctx context.Context, token, id string, customer identity.Customer, o Opening) (*record.Conversation, error) {
	guest, _, ok := identity.ParseGuestToken(token, time.Now())
	if !ok {
		return nil, errGuestToken
	}
	return s.claim(ctx, guest.ID, id, customer, o, true)
}
