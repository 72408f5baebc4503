package email

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

const (
	maxPosts     = 4 // that are in memory at once
	postWait     = 10 * time.Second
	postReadTime = 90 * time.Second
	maxDiscarded = 256 << 20 // bytes of a mail that is too large; they are read so that its sender gets to the answer
	maxFailing   = 10_000
)

// A postHandler serves POST /email/inbound.
type postHandler struct {
	channel *Channel
	service *channels.Service
	secret  [sha256.Size]byte // hashed, so that the comparison does not show its length
	slots   chan struct{}

	mu      sync.Mutex
	failing map[string]time.Time // when this node first answered "later" for a mail
}

func newPostHandler(c *Channel, s *channels.Service) *postHandler {
	return &postHandler{
		channel: c, service: s, secret: sha256.Sum256([]byte(c.cfg.InboundSecret)),
		slots: make(chan struct{}, maxPosts), failing: map[string]time.Time{},
	}
}

func (h *postHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(given[:], h.secret[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "Send the inbound secret as a bearer token.", http.StatusUnauthorized)
		return
	}
	// A service's own format would be stored as an unreadable mail, and its content lost.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" || kind == "application/json" || r.Header.Get("Content-Encoding") != "" {
		http.Error(w, "Send the raw mail as the whole body, as message/rfc822, and do not compress it.", http.StatusUnsupportedMediaType)
		return
	}
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-time.After(postWait):
		later(w)
		return
	}

	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(postReadTime)) // or else the server's own applies
	raw, err := io.ReadAll(io.LimitReader(r.Body, inbound.MaxSize+1))
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(r.Body, maxDiscarded))
	}
	switch {
	case err != nil:
		later(w)
	case len(raw) == 0:
		http.Error(w, "The body is empty. Send the raw mail.", http.StatusBadRequest)
	case h.receive(r.Context(), read(raw, len(raw) > inbound.MaxSize)) != nil:
		later(w)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

func later(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "30")
	http.Error(w, "The mail was not stored. Send it again later.", http.StatusServiceUnavailable)
}

func (h *postHandler) receive(ctx context.Context, m received) error {
	key := m.From + " " + m.ID
	h.mu.Lock()
	since := h.failing[key]
	h.mu.Unlock()

	err := h.channel.receive(ctx, h.service, m, since)
	if err != nil {
		h.service.Log.WarnContext(ctx, "a posted mail was not stored, and must be sent again", "error", err)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case err == nil:
		delete(h.failing, key)
	case since.IsZero():
		if len(h.failing) >= maxFailing {
			clear(h.failing)
		}
		h.failing[key] = time.Now()
	}
	return err
}
