// Package channeltest has a channel that is like email, but needs no mail server.
package channeltest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
)

// Domain follows the ID in the address of each customer.
const Domain = "@mail.example"

// A Mail channel drops its messages, and keeps the codes that it would send.
type Mail struct{ codes chan string }

// Add gives a config a new channel.
func Add(cfg *okaygate.Config) *Mail {
	m := &Mail{codes: make(chan string, 100)}
	cfg.Channels, cfg.PublicURL = append(cfg.Channels, sealed.Wrap[channels.Channel](m)), "https://support.example"
	return m
}

// From returns a new mail from a customer's address, which has been verified.
func From(customer, text string) channels.Arrival {
	return channels.Arrival{Channel: identity.Email, ID: rand.Text(), Address: customer + Domain, Customer: customer, Text: text}
}

// Receive gives an agent a message, and returns its conversation once that is idle.
func Receive(t testing.TB, agent *okaygate.Agent, a channels.Arrival) okaygate.Conversation {
	t.Helper()
	id, err := sealed.Unwrap(agent).Channels.Receive(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	c, err := agent.Wait(t.Context(), okaygate.Reviewer{Name: "test"}, id)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Code waits for the next code.
func (m *Mail) Code(t testing.TB) string {
	t.Helper()
	select {
	case code := <-m.codes:
		return code
	case <-time.After(time.Minute):
		t.Fatal("no code was sent")
		return ""
	}
}

// Name implements [channels.Channel].
func (*Mail) Name() string { return identity.Email }

// Routes implements [channels.Channel].
func (*Mail) Routes(*channels.Service) map[string]http.Handler { return nil }

// Run implements [channels.Channel].
func (*Mail) Run(context.Context, *channels.Service) {}

// Send implements [channels.Channel].
func (m *Mail) Send(ctx context.Context, s *channels.Service, out *channels.Outgoing) error {
	for _, a := range out.Unconfirmed {
		code, err := s.ConfirmationCode(ctx, out, a)
		if err != nil {
			return err
		}
		m.codes <- code
	}
	return nil
}

// Proves implements [channels.Prover].
func (*Mail) Proves() bool { return true }

// Normalize implements [channels.Prover].
func (*Mail) Normalize(address string) (string, error) {
	if !strings.Contains(address, "@") {
		return "", errors.New("not valid")
	}
	return address, nil
}

// FindCustomer implements [channels.Prover].
func (*Mail) FindCustomer(_ context.Context, address string) (string, error) {
	if id, ok := strings.CutSuffix(address, Domain); ok {
		return id, nil
	}
	return "", nil
}

// SendCode implements [channels.Prover].
func (m *Mail) SendCode(_ context.Context, _, code string, _ messages.Translator) error {
	m.codes <- code
	return nil
}
