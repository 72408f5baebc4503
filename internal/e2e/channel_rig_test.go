package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
)

const annsAddress = "ann@mail.example"

// A post is a channel that is like email, but hands what it would send to the test.
type post struct {
	*rig
	sent     chan letter
	ids      atomic.Int64
	failures sync.Map // the error for an address
	lookups  atomic.Int64
}

type letter struct{ to, text, code string }

func (p *post) install(r *rig) {
	p.rig, p.sent = r, make(chan letter, 100)
	r.cfg.Channels, r.cfg.PublicURL = []okaygate.Channel{sealed.Wrap[channels.Channel](p)}, "https://support.example"
}

func (*post) Name() string                                     { return identity.Email }
func (*post) Routes(*channels.Service) map[string]http.Handler { return nil }
func (*post) Run(context.Context, *channels.Service)           {}
func (*post) Proves() bool                                     { return true }
func (*post) Normalize(address string) (string, error)         { return strings.ToLower(address), nil }

func (p *post) FindCustomer(_ context.Context, address string) (string, error) {
	p.lookups.Add(1)
	return map[string]string{annsAddress: ann.ID}[address], nil
}

func (p *post) SendCode(_ context.Context, to, code string, _ messages.Translator) error {
	p.sent <- letter{to: to, code: code}
	return nil
}

func (p *post) Send(ctx context.Context, s *channels.Service, out *channels.Outgoing) (err error) {
	l := letter{to: out.Conversation.Route.Address}
	if failure, fails := p.failures.Load(l.to); fails {
		return failure.(error)
	}
	var lines []string
	for _, m := range out.Messages {
		lines = append(lines, out.Words.Text(m.Text))
	}
	for _, a := range out.Unconfirmed {
		if l.code, err = s.ConfirmationCode(ctx, out, a); err != nil && !errors.As(err, new(*fault.RateLimit)) {
			return err
		}
	}
	l.text = strings.Join(lines, " | ")
	p.sent <- l
	return nil
}

func (p *post) service() *channels.Service { return sealed.Unwrap(p.Agent).Channels }

// from returns a new message from an address.
func (p *post) from(address, customer, text string, conversations ...string) channels.Arrival {
	return channels.Arrival{Channel: identity.Email, ID: fmt.Sprint(p.ids.Add(1)), Address: address, Customer: customer, Text: text, Conversations: conversations}
}

// receive takes a message in, and returns its conversation as staff see it.
func (p *post) receive(a channels.Arrival, replies ...claudetest.Reply) *chat {
	p.t.Helper()
	p.api.Script(replies...)
	id, err := p.service().Receive(p.ctx, a)
	p.must(err)
	return &chat{p.rig, okaygate.Customer{ID: a.Customer}, id}
}

func (p *post) letter() letter {
	p.t.Helper()
	select {
	case l := <-p.sent:
		return l
	case <-p.ctx.Done():
		p.t.Fatalf("nothing was sent")
		return letter{}
	}
}

// nothingSent checks that nothing has been sent, or is about to be.
func (p *post) nothingSent() {
	p.t.Helper()
	p.pending(func(all []okaygate.Delivery) bool { return len(all) == 0 })
	if len(p.sent) > 0 {
		p.t.Errorf("this was sent: %+v", <-p.sent)
	}
}

func (c *chat) forStaff() okaygate.Conversation { return must(c.Wait(c.ctx, sam, c.id)) }
