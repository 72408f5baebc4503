package email

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/address"
	"github.com/okaygate/okaygate/internal/channel/email/outbound"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, s *channels.Service, out *channels.Outgoing) error {
	route := out.Conversation.Route
	if route.Address == "" || route.Address == c.address {
		return &outbox.Refusal{Message: "the mail came from no address that can be answered; write to its author yourself"}
	}
	var t thread
	if err := json.Unmarshal(route.Data, &t); err != nil {
		return err
	}

	l := newLetter(out.Words, s.Turns.PublicURL())
	for _, m := range out.Messages {
		askedBelow := m.Code() == messages.ActionAwaitingCustomer && slices.ContainsFunc(out.Unconfirmed, func(a *action.Action) bool { return a.ID == m.Action })
		if !askedBelow {
			l.addMessage(m)
		}
	}
	for _, a := range out.Unconfirmed {
		switch code, err := s.ConfirmationCode(ctx, out, a); {
		case errors.As(err, new(*fault.RateLimit)):
			l.addSignIn(a.Notice(), s.Turns.ConfirmURL(a.ID))
		case err != nil:
			return err
		default:
			l.addConfirmation(a.Notice(), s.Turns.ConfirmURL(a.ID), code)
		}
	}
	l.Footer = out.Words.Say(footer)
	return c.send(ctx, l, outbound.Mail{
		ID: c.replyID(out, t.Hops), To: route.Address, Date: out.At,
		Thread: t.IDs, Reply: true, Subject: cmp.Or(t.Subject, out.Words.Say(noSubject)),
	})
}

// Proves implements [channels.Prover].
func (c *Channel) Proves() bool { return c.cfg.FindCustomer != nil }

// Normalize implements [channels.Prover].
func (*Channel) Normalize(addr string) (string, error) { return address.Normalize(addr) }

// SendCode implements [channels.Prover]. The code is not in the subject, which a locked phone shows.
func (c *Channel) SendCode(ctx context.Context, to, code string, words messages.Translator) error {
	l := newLetter(words, "")
	l.add(section{Notice: true, Label: words.Say(proofSubject), Text: words.Say(proofText), Code: code, Warning: words.Say(proofWarning)})
	return c.send(ctx, l, outbound.Mail{ID: c.codeID(), To: to, Date: time.Now(), Subject: words.Say(proofSubject)})
}

func (c *Channel) send(ctx context.Context, l *letter, m outbound.Mail) error {
	m.From, m.FromName, m.Language, m.Text, m.HTML = c.address, c.name, cmp.Or(l.Locale, l.Lang), l.text(), l.html()
	raw, err := outbound.Compose(m)
	if err != nil {
		return &outbox.Refusal{Message: err.Error()}
	}
	// The error is stored, and a server may quote the mail that it refuses.
	switch err := c.sender.Send(ctx, c.address, m.To, raw); {
	case errors.Is(err, transport.ErrRejected):
		return &outbox.Refusal{Message: shortcode.Mask(err.Error())}
	case err != nil:
		return errors.New(shortcode.Mask(err.Error()))
	}
	return nil
}
