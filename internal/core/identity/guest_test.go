package identity_test

import (
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAGuestTokenIsValidOnlyWholeAndInItsTime(t *testing.T) {
	now := time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)
	token := identity.NewGuestToken(now)
	guest, expires, ok := identity.ParseGuestToken(token, now)
	assert.Equal(t, "valid, guest, expiry", []any{ok, guest.IsGuest(), guest.Validate(), expires}, []any{true, true, nil, now.AddDate(0, 0, 7)})
	other, _, _ := identity.ParseGuestToken(identity.NewGuestToken(now), now)
	assert.Equal(t, "the same guest", other.ID == guest.ID, false)

	bad := map[string]time.Time{token: expires, identity.NewGuestToken(now.AddDate(1, 0, 0)): now, token + "\n": now, token[len(identity.GuestTokenPrefix):]: now}
	for i := range token {
		bad[token[:i]], bad[token[:i]+string(token[i]^1)+token[i+1:]] = now, now
	}
	for token, at := range bad {
		_, _, ok := identity.ParseGuestToken(token, at)
		assert.Equal(t, token, ok, false)
	}
}
