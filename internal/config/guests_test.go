package config_test

import (
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

const forGuests = `
customers: {secret: a-secret-that-is-only-for-these-tests, guests: true}
spend: {guests_per_day: 5, per_day: 50}
tools:
  - name: hours
    description: Read the opening hours.
    effect: read
    guests: true
    input: {type: object, properties: {}}
    http: {method: GET, url: "https://shop.example/hours"}
    authorize: anyone
`

func TestWhatGuestsMayBeGiven(t *testing.T) {
	cfg := parse(t, forGuests)
	assert.Equal(t, "read", []any{cfg.Agent.Guests, cfg.Agent.Spend.GuestsDay, gateOf(cfg, 0).Guests}, []any{true, 5.0, true})

	for _, c := range []struct{ old, new, want string }{
		{"effect: read", "effect: write", "guests is only for a read"},
		{"effect: read", "effect: read\n    internal: true", "guests and internal"},
		{"/hours", "/{customer.id}", "a guest has neither"},
		{"/hours", "/{customer.claims.region}", "a guest has neither"},
		{"anyone", "result.owner == customer.id", "a guest has neither"},
		{"anyone", `"!has(customer.claims.banned)"`, "a guest has neither"},
		{"per_day: 50", "per_day: 5", "not less than per_day"},
	} {
		_, err := config.Parse("okaygate.yaml", []byte(strings.Replace(forGuests, c.old, c.new, 1)), func(string) (string, bool) { return "", false })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.new, err, c.want)
		}
	}
}
