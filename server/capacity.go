package server

import (
	"net/http"
	"sync"
)

// retrySoon is the Retry-After of a refusal that has no better one, in seconds.
const retrySoon = "2"

// A capacity counts customers' requests in flight, streams included. Reviewers'
// don't count, so that they can pause writes on a server that is swamped.
type capacity struct {
	most int

	mu   sync.Mutex
	all  int
	each map[string]int
}

// enter admits a customer's request, until it leaves. Streams last, so they can't have
// the last tenth: with that, customers can still withdraw what they have asked for.
func (c *capacity) enter(customer string, stream bool) (leave func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if share := max(c.most/10, 10); c.each[customer] >= share {
		return nil, newProblem(http.StatusTooManyRequests, "this customer has %d requests open; close some", share).with("Retry-After", retrySoon)
	}
	if c.all >= c.most || stream && c.all >= c.most-(c.most+9)/10 {
		return nil, newProblem(http.StatusServiceUnavailable, "the server has all the requests that it can take; try again")
	}
	c.all++
	c.each[customer]++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.all--
		if c.each[customer]--; c.each[customer] == 0 {
			delete(c.each, customer)
		}
	}, nil
}
