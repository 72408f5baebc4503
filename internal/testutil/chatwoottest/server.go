// Package chatwoottest is a strict mock of Chatwoot, as an agent bot sees it. It follows Chatwoot's
// OpenAPI file and source. A test plays the contacts and the staff.
package chatwoottest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"
)

// The agent bot's credentials, and its account.
const (
	Token   = "dummy-chatwoot-token"
	Secret  = "dummy-chatwoot-secret-24"
	Account = 7
)

const (
	deliveryTimeout = 5 * time.Second
	deliveryTries   = 3
	retryWait       = 20 * time.Millisecond // three seconds in Chatwoot
)

// A Server is one Chatwoot with one agent bot. It fails the test if the bot sends a request that Chatwoot would refuse.
type Server struct {
	URL string

	t       testing.TB
	storage *httptest.Server // where attachments redirect to
	echoes  sync.WaitGroup

	mu            sync.Mutex
	bot           string
	closed        bool
	now           time.Time
	lastID        int64
	conversations []*Conversation
	files         map[string]File
	intercept     func(route, content string) int
}

// New starts a server, which stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{t: t, files: map[string]File{}, now: time.Now().Add(-time.Hour)} // its clock is not the bot's
	api := httptest.NewServer(s.routes())
	s.URL, s.storage = api.URL, httptest.NewServer(http.HandlerFunc(s.serveFile))
	t.Cleanup(func() {
		s.locked(func() { s.closed = true })
		s.echoes.Wait()
		api.Close()
		s.storage.Close()
	})
	return s
}

// SendTo sets the URL to which events are delivered.
func (s *Server) SendTo(url string) { s.locked(func() { s.bot = url }) }

// Intercept has f see each of the bot's calls, as "messages" or "toggle_status". If f returns
// a status other than zero, the call gets that answer and has no effect.
func (s *Server) Intercept(f func(route, content string) int) { s.locked(func() { s.intercept = f }) }

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) nextID() int64 { s.lastID++; return s.lastID }

// An Event is a delivery's payload. It shows things as they were when it was made.
type Event map[string]any

// Deliver sends events to the bot, and returns the last status of the last one, or zero if
// there was no answer in time. If one about a message fails, its conversation goes to staff.
func (s *Server) Deliver(events ...Event) (status int) {
	for _, e := range events {
		if status = s.send(e); status/100 == 2 {
			continue
		}
		if about, ok := e["conversation"].(Event); ok {
			var opened []Event
			s.locked(func() {
				if c := s.conversations[about["id"].(int64)-1]; c.status == "pending" {
					opened = c.setStatus("open")
				}
			})
			s.Deliver(opened...)
		}
	}
	return status
}

// echo delivers the events that the bot's own call has caused. The caller holds the lock.
func (s *Server) echo(events ...Event) {
	if !s.closed {
		s.echoes.Go(func() {
			for _, e := range events {
				s.send(e)
			}
		})
	}
}

func (s *Server) send(e Event) (status int) {
	body, err := json.Marshal(e)
	if err != nil {
		panic(err)
	}
	id := rand.Text()
	for range deliveryTries {
		header := Sign(Secret, body, time.Now())
		header.Set("X-Chatwoot-Delivery", id)
		if status = s.Post(header, body); status != http.StatusTooManyRequests && status != http.StatusInternalServerError {
			break
		}
		time.Sleep(retryWait)
	}
	return status
}

// Sign returns the headers with which Chatwoot sends a body.
func Sign(secret string, body []byte, at time.Time) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return http.Header{
		"Content-Type":         {"application/json"},
		"X-Chatwoot-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"X-Chatwoot-Signature": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	}
}

// Post makes one request to the bot, and returns its status, or zero if there was no answer in time.
func (s *Server) Post(header http.Header, body []byte) int {
	var url string
	s.locked(func() { url = s.bot })
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	req.Header, req.Close = header, true
	resp, err := (&http.Client{Timeout: deliveryTimeout}).Do(req)
	if err != nil {
		return 0
	}
	_ = resp.Body.Close()
	return resp.StatusCode
}
