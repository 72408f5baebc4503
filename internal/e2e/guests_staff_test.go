package e2e_test

import (
	"sync"
	"testing"
)

func TestAReviewerWhoActsDuringAClaimFindsTheConversation(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		for range 5 {
			c, token := r.guest()
			var wg sync.WaitGroup
			var claimErr, takeErr error
			wg.Go(func() { claimErr = second(r.Claim(r.ctx, ann, c.id, token)) })
			wg.Go(func() { takeErr = r.TakeOver(r.ctx, sam, c.id) })
			wg.Wait()
			equal(t, "the errors", []error{claimErr, takeErr}, []error{nil, nil})
			r.must(r.CloseConversation(r.ctx, sam, c.id))
		}
	})
}
