package backtest_test

import (
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAGuestsWriteStaysDeniedAfterTheySignIn(t *testing.T) {
	h := newHistory(t)
	customer, token := h.customer, assert.Must(h.agent.NewGuest())
	guest, _, err := h.agent.AuthenticateGuest(h.ctx, token)
	assert.Equal(t, "authenticating", err, nil)
	h.customer = guest
	h.newChat()
	h.refund(100)
	check := func(when string, calls int) {
		report := h.run(time.Time{})
		assert.Equal(t, "calls, and calls unchanged, "+when, []int{report.Calls, report.Unchanged}, []int{calls, calls})
	}
	check("as a guest", 1)

	h.customer, h.chat = customer, assert.Must(h.agent.Claim(h.ctx, customer, h.chat, token)).ID
	assert.Must(h.agent.Wait(h.ctx, staff, h.chat))
	h.refund(100)
	check("after signing in", 2)
}
