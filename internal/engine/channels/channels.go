// Package channels connects conversations to email, Chatwoot and the like.
//
// A [Channel] only translates. It gives what arrives to [Service.Receive] (receive.go), which stores
// it once, as a message from a customer or a guest. It is given each turn's messages through the
// outbox (send.go). It holds no policy and has no queue. Mail can't confirm anything by itself, so
// codes.go and proof.go have the codes that are mailed instead.
package channels

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"sync"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/delivery"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/telemetry"
)

// A Channel carries messages between customers and okaygate. Its methods are called concurrently.
type Channel interface {
	// Name is the [identity.Customer.Channel] of its conversations.
	Name() string

	// Routes returns the handlers that package server mounts, by their [http.ServeMux] patterns.
	Routes(*Service) map[string]http.Handler

	// Run fetches messages until ctx ends, if the channel must. A passive agent does not call it.
	Run(context.Context, *Service)

	// Send makes one try, as [outbox.Sink.Deliver] does. One conversation's calls come in order.
	Send(context.Context, *Service, *Outgoing) error
}

// Deps are the parts of the engine that channels rely on.
type Deps struct {
	DB         *txn.DB
	Turns      *turns.Service
	Actions    *actions.Service
	Deliveries *delivery.Service
	Tools      gate.Tools
	Messages   *messages.Catalogue
	Log        *slog.Logger
	Metrics    *telemetry.Metrics
}

// A Service is the channels of one node. Set its Deps before any other use than [Service.Sinks].
type Service struct {
	Deps
	all []Channel
}

// New returns a service for some channels.
func New(all []Channel) *Service { return &Service{all: all} }

// Sinks returns the sink of each channel.
func (s *Service) Sinks() (sinks []outbox.Sink) {
	for _, ch := range s.all {
		sinks = append(sinks, sink{s, ch})
	}
	return sinks
}

// Routes returns the routes of all the channels.
func (s *Service) Routes() map[string]http.Handler {
	routes := map[string]http.Handler{}
	for _, ch := range s.all {
		maps.Copy(routes, ch.Routes(s))
	}
	return routes
}

// Start runs the channels until stop is called.
func (s *Service) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, ch := range s.all {
		running.Go(func() { ch.Run(ctx, s) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// Cursor returns the string in which a channel notes how far it has read, or "". All nodes share it.
func (s *Service) Cursor(ctx context.Context, channel string) (string, error) {
	return txn.Read(ctx, s.DB, func(tx *store.Tx) (string, error) { return tx.Cursor(channel) })
}

// SwapCursor replaces a channel's cursor if it is still as it was, and reports whether it did.
func (s *Service) SwapCursor(ctx context.Context, channel, was, next string) (swapped bool, err error) {
	err = s.DB.Update(ctx, "", func(tx *txn.Tx) error {
		swapped = tx.SwapCursor(channel, was, next)
		return nil
	})
	return swapped && err == nil, err
}

func hash(parts ...string) string { return identity.HashToken(fmt.Sprintf("%q", parts))[:32] }
