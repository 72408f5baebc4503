package server_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate/internal/assert"
)

func TestPastItsCapacityTheServerSaysWhenToComeBack(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.MaxRequests = 12 })
	listen := func(token string, streams int) (last io.Closer) {
		chat := r.start(token)
		for range streams {
			res := assert.Must(r.web.Client().Do(r.request("GET "+chat+"/events", token, "")))
			t.Cleanup(func() { _ = res.Body.Close() })
			assert.Equal(t, "a stream's status", res.StatusCode, http.StatusOK)
			last = res.Body
		}
		return last
	}
	refused := func(token string, status int, words string) {
		t.Helper()
		assert.Equal(t, "Retry-After", r.do("GET /v1/conversations", token, "").is(status, words).header.Get("Retry-After"), "2")
	}
	cal := sign(jwt.MapClaims{"sub": "cal"})

	listen(ann, 10)
	refused(ann, http.StatusTooManyRequests, "has 10 requests open")
	stream := listen(bob, 2)
	refused(cal, http.StatusServiceUnavailable, "all the requests that it can take")
	r.do("GET /v1/actions", r.sam, "").is(http.StatusOK)
	r.do("GET /readyz", "", "").is(http.StatusOK)

	assert.Equal(t, "closing a stream", stream.Close(), nil)
	r.logged("/events")
	r.do("GET /v1/conversations", cal, "").is(http.StatusOK)
}

func TestATurnPastTheAgentsCapacityIsRefusedAndCanBeSentAgain(t *testing.T) {
	r := newRig(t, func(r *rig) { r.agentConfig.Limits.Turns = 1 })
	busy, waiting := r.start(ann), r.start(bob)
	resume := r.stall("One moment.")
	r.do("POST "+busy+"/messages", ann, message("First.")).is(http.StatusAccepted)
	got := r.do("POST "+waiting+"/messages", bob, message("Second.")).is(http.StatusServiceUnavailable, "send the message again")
	assert.Equal(t, "Retry-After", got.header.Get("Retry-After"), "2")
	assert.Equal(t, "messages stored", len(r.rest(waiting, bob).conversation().Messages), 0)
	resume()
}
