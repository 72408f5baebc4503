// Package server serves an [okaygate.Agent] over HTTP: a JSON API for
// customers, reviewers and outside agents, with a stream of events for each conversation;
// an MCP server at /mcp; the reviewers' inbox at /inbox; and the customers' chat at /chat and /widget.js.
//
// A [Handler] can be the only handler of a server, or be mounted in yours with [http.StripPrefix].
// The routes are described at its /openapi.json, and in docs/http-api.md.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/core/share"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/web/chat"
)

const defaultMaxBody = 1 << 20

// Config configures a [Handler]. Agent and Customers are required.
type Config struct {
	Agent *okaygate.Agent

	// Customers checks customers' tokens; see [NewVerifier]. Reviewers' tokens come from
	// [okaygate.Agent.AddReviewer].
	Customers Verifier

	// BackendToken, if set, is a bearer token for your backend's event handler. It can report how an
	// accepted write ended, as [okaygate.Agent.Settle] does, and nothing else. It needs 32 to 512 characters.
	BackendToken string

	// Origins are the sites whose pages may call the API from a browser and show the chat, such as
	// "https://shop.example". By default there are none.
	Origins []string

	// OIDC, if set, lets reviewers sign in to the inbox through an identity
	// provider, as well as by token.
	OIDC *OIDC

	// Chat sets the title, colour and wording of the customers' chat.
	Chat Chat

	// SignInURL is the page of your site to which /confirm/{id} sends a customer who has no token. It
	// is given ?return_to=, which it must check, and sends the customer there with #token=. It must use
	// HTTPS, except on loopback. Without it, the customer is told to answer in the chat.
	SignInURL string

	// MaxBody limits a request's body, in bytes, unless it is a file. It defaults to 1 MiB.
	MaxBody int64

	// MaxRequests limits the number of customers' and agents' requests in flight. Up to nine tenths of them may
	// be streams. Over the limit, requests get 503. A customer who has all of their share gets 429. That
	// share is a tenth of the limit at most, and less while others are using many. Each customer can still
	// make four requests that lead to a decision, such as a withdrawal. It defaults to 10,000.
	MaxRequests int

	// Metrics, if set, is served to reviewers at /metrics.
	Metrics http.Handler

	// Logger receives a line for each request, and the errors that are hidden from callers. It
	// defaults to [slog.Default].
	Logger *slog.Logger
}

// A Handler serves the API. It is safe for concurrent use.
//
// Give its [http.Server] the usual timeouts. Streams and waiting requests set their own deadlines
// through [http.ResponseController], so middleware that wraps the ResponseWriter must give the
// wrapper an Unwrap method.
type Handler struct {
	agent        *okaygate.Agent
	customers    Verifier
	publicURL    string // with no slash at its end
	backendToken string
	maxBody      int64
	maxDepth     int
	maxText      int // in characters
	capacity     *capacity
	memory       *memory
	fileMemory   *memory
	log          *slog.Logger
	chat         map[string]http.Handler // by path
	routes       http.Handler

	serving context.Context // ends at Drain
	drain   context.CancelFunc
}

// New checks cfg and returns its handler. The caller is still responsible for closing the agent.
func New(cfg Config) (*Handler, error) {
	if err := cfg.check(); err != nil {
		return nil, fmt.Errorf("server: %w", err)
	}
	files, err := chatFiles(cfg)
	if err != nil {
		return nil, fmt.Errorf("server: %w", err)
	}
	h := &Handler{
		chat:         files,
		agent:        cfg.Agent,
		customers:    cfg.Customers,
		publicURL:    sealed.Unwrap(cfg.Agent).Turns.PublicURL(),
		backendToken: cfg.BackendToken,
		maxBody:      cmp.Or(cfg.MaxBody, defaultMaxBody),
		maxDepth:     sealed.Unwrap(cfg.Agent).Policy.MaxDepth,
		maxText:      sealed.Unwrap(cfg.Agent).Turns.MessageChars(),
		capacity:     newCapacity(cmp.Or(cfg.MaxRequests, engine.DefaultRequests)),
		memory:       &memory{bytes: share.New(totalBytes, baseBytes)},
		fileMemory:   &memory{bytes: share.New(totalFileBytes, baseFileBytes)},
		log:          cmp.Or(cfg.Logger, slog.Default()),
	}
	h.customers = forResource(h.customers, h.publicURL)
	h.serving, h.drain = context.WithCancel(context.Background())
	h.routes = allowOrigins(cfg.Origins, h.route(cfg))
	return h, nil
}

func (cfg Config) check() error {
	var errs []error
	if cfg.Agent == nil {
		errs = append(errs, errors.New("no agent is set; use okaygate.Open"))
	}
	if cfg.Customers == nil {
		errs = append(errs, errors.New("nothing checks customers' tokens; set Customers from server.NewVerifier"))
	}
	if err := identity.CheckBackendToken(cfg.BackendToken); err != nil {
		errs = append(errs, fmt.Errorf("BackendToken %w", err))
	}
	if cfg.MaxBody < 0 {
		errs = append(errs, errors.New("MaxBody is negative"))
	}
	if cfg.MaxRequests < 0 {
		errs = append(errs, errors.New("MaxRequests is negative"))
	}
	if err := chat.CheckSignInURL(cfg.SignInURL); cfg.SignInURL != "" && err != nil {
		errs = append(errs, fmt.Errorf("SignInURL %w", err))
	}
	if cfg.OIDC != nil {
		errs = append(errs, cfg.OIDC.check())
	}
	for _, origin := range cfg.Origins {
		errs = append(errs, checkOrigin(origin))
	}
	return errors.Join(errs...)
}

// Drain lets [http.Server.Shutdown] finish: /readyz starts to return 503, streams end, and requests
// that are waiting for a turn return 202. All other requests are still served, and turns continue.
// Drain does not block, and can't be undone.
func (h *Handler) Drain() { h.drain() }
