package server_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// withFakeClock runs a test on a clock that advances only when every goroutine is blocked. A socket
// would stop that clock, so HTTP goes over pipes.
func withFakeClock(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, openRig(t, func(r *rig) { r.pipes = true })) })
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	clientEnd, serverEnd := net.Pipe()
	l.conns <- serverEnd
	return clientEnd, nil
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func TestStreamsAndWaitsOutliveTheServersTimeouts(t *testing.T) {
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", version), func(t *testing.T) {
			withFakeClock(t, func(t *testing.T, r *rig) {
				protocols := new(http.Protocols)
				protocols.SetHTTP1(version == 1)
				protocols.SetUnencryptedHTTP2(version == 2)
				r.serve(r.Handler, func(s *httptest.Server) {
					s.Config.ReadTimeout, s.Config.WriteTimeout, s.Config.Protocols = time.Second, time.Second, protocols
					s.Start()
					s.Client().Transport.(*http.Transport).Protocols = protocols
				})
				chat, resume := r.start(ann), r.stall("At last.")
				events, waited := r.follow(chat, ann), make(chan response)
				go func() { waited <- r.do("POST "+chat+"/messages?wait=true", ann, message("Hello")) }()

				events.until("delta")
				start := time.Now()
				events.until(":")
				events.until(":")
				assert.Equal(t, "the time for two heartbeats", time.Since(start), 16*time.Second)
				resume()
				events.until("result", "At last.")
				(<-waited).is(200, "At last.")
			})
		})
	}
}

func TestStreamsAndWaitsEndWhenTheirTokenExpires(t *testing.T) {
	withFakeClock(t, func(t *testing.T, r *rig) {
		expires := time.Now().Add(20 * time.Second).Truncate(time.Second)
		token := sign(jwt.MapClaims{"sub": "ann", "exp": expires.Unix()})
		chat, waited := r.start(token), make(chan response, 1)
		r.stall("Never finished.")
		go func() { waited <- r.do("POST "+chat+"/messages?wait=true", token, message("Hello")) }()

		r.follow(chat, token).ends()
		(<-waited).is(202, `"state":"working"`)
		assert.Equal(t, "the time left", time.Until(expires), 0)
		r.do("GET "+chat+"/events", token, "").is(401, "expired")
		assert.Lacks(t, "the log", r.log.String(), "level=ERROR")
	})
}

func TestRemovalByAnotherProcessEndsAReviewersStreamsAndWaits(t *testing.T) {
	withFakeClock(t, func(t *testing.T, r *rig) {
		config := r.agentConfig
		config.Passive = true
		other := must(okaygate.Open(r.ctx, config))
		defer func() { assert.Equal(t, "closing the other", other.Close(), nil) }()

		_, a := r.ask(ann, reviewed)
		chat, waited := r.start(ann), make(chan response)
		sams, kims := r.follow(chat, r.sam), r.follow(chat, r.kim)
		go func() { waited <- r.do("GET /v1/actions/"+a.ID+"?wait=true", r.sam, "") }()
		synctest.Wait()

		start := time.Now()
		assert.Equal(t, "removing Sam", other.RemoveReviewer(r.ctx, "sam"), nil)
		sams.ends()
		(<-waited).is(401)
		assert.Equal(t, "the time taken", time.Since(start), time.Second)
		r.say(chat, ann, "Kim still reads this.")
		kims.until("message", "Kim still reads this.")
	})
}

func TestAReaderWhoStopsReadingIsDropped(t *testing.T) {
	withFakeClock(t, func(t *testing.T, r *rig) {
		chat := r.start(ann)
		r.follow(chat, ann)
		start := time.Now()
		assert.Equal(t, "the turn", r.say(chat, ann, "Hello").Result.Status, okaygate.StatusCompleted)
		assert.Equal(t, "the time that the reader held it up", time.Since(start), 0)

		assert.Lacks(t, "the log", r.waitForLog("route=/v1/conversations/{id}/events"), "level=ERROR")
		assert.Equal(t, "the time that the reader was given", time.Since(start), 10*time.Second)
	})
}
