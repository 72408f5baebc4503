package server

import (
	"errors"
	"net/http"
	"sync"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/share"
)

// defaultRetryAfter is the Retry-After, in seconds, of a refusal that has no better estimate.
const defaultRetryAfter = "2"

// reservedRequests is how many requests that lead to a decision each customer may make on a full server.
const reservedRequests = 4

// A capacity counts customers' and agents' requests in flight, including streams. Reviewers' requests don't
// count, so that they can pause writes on an overloaded server.
type capacity struct {
	mu       sync.Mutex
	requests *share.Pool
	reserve  *share.Pool // only for decisions, and only when the other pool refuses them
}

func newCapacity(limit int) *capacity {
	return &capacity{
		requests: share.New(limit, min(max(limit/100, 2), 10)),
		reserve:  &share.Pool{Total: max(limit, 1000), Base: reservedRequests, Most: reservedRequests},
	}
}

// A place is one request's part of the capacity.
type place struct {
	pool     *share.Pool // nil if the request does not count
	customer string

	// refusal is set if the place is in the reserve. It is the answer that any other request would have got.
	refusal error
}

// acquire admits a customer's request, and counts it until it is released. Streams are long-lived,
// so they can't use the last tenth of the capacity, which leaves room for messages.
func (c *capacity) acquire(customer string, stream, forDecision bool) (place, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := place{pool: c.requests, customer: customer}
	switch err, limit := c.requests.Check(customer, 1), c.requests.Total; {
	case err != nil && identity.IsGuest(customer):
		p.refusal = overShare("guests have all the requests open that they may; sign in, or try again")
	case errors.Is(err, share.ErrOverShare):
		p.refusal = overShare("this customer has %d requests open; close some", c.requests.Held(customer))
	case err != nil, stream && c.requests.Used() >= limit-(limit+9)/10:
		p.refusal = newProblem(http.StatusServiceUnavailable, "the server has all the requests that it can take; try again")
	}
	if p.refusal != nil {
		if p.pool = c.reserve; stream || !forDecision || c.reserve.Check(customer, 1) != nil {
			return place{}, p.refusal
		}
	}
	p.pool.Add(customer, 1)
	return p, nil
}

func (c *capacity) release(p place) {
	if p.pool != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.pool.Add(p.customer, -1)
	}
}

func overShare(format string, args ...any) *problem {
	return newProblem(http.StatusTooManyRequests, format, args...).with("Retry-After", defaultRetryAfter)
}
