package e2e_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/store"
)

func TestAllGuestsShareDailyLimitsThatCustomersDoNot(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		r.advance(time.Until(time.Now().Truncate(24 * time.Hour).Add(25 * time.Hour))) // so that the day can't end meanwhile
		s := must(store.Open(r.ctx, sealed.Unwrap(r.store), r.cfg.Logger))
		r.must(s.Update(r.ctx, "", func(tx *store.Tx) error { // other guests have left room for one of each
			tx.Now = tx.Now.Add(time.Duration(r.ahead.Load()))
			tx.AddStat(stats.GuestStarts, 10_000-1)
			tx.AddStat(stats.GuestBytes, 100<<20-1500)
			return nil
		}))
		r.must(s.Close())
		limited := func(what string, err error) {
			t.Helper()
			limit, ok := errors.AsType[*okaygate.RateLimitError](err)
			equal(t, fmt.Sprint(what, ": ", err), ok && limit.RetryAfter > 22*time.Hour, true)
		}

		c, _ := r.guest()
		c.say("Hello")
		limited("a second conversation", second(r.Start(r.ctx, c.who)))
		limited("a second message", r.trySend(c.who, c.id, "Hello"))
		equal(t, "a customer's reply", said(r.chat(ann).say("Hello"), okaygate.RoleAgent), "Noted.")

		r.advance(24 * time.Hour)
		r.must(r.trySend(c.who, r.chat(c.who).id, "Hello"))
	})
}
