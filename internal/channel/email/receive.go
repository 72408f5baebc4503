package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/messages"
)

const (
	lookupTimeout = 10 * time.Second
	maxHops       = 5 // see [thread.Hops]
)

// A received mail may be only a header.
type received struct {
	*inbound.Mail
	problem error     // why the rest could not be read
	arrived time.Time // as [channels.Arrival.ArrivedAt]

	maybeBack, cameBack bool // as in [transport.Message]
}

func read(raw []byte, headerOnly bool) (m received) {
	if headerOnly {
		m.Mail, m.problem = inbound.ReadHeader(raw), fmt.Errorf("%w: it has more than %d MiB", inbound.ErrTooLarge, inbound.MaxSize>>20)
	} else {
		m.Mail, m.problem = inbound.Read(raw)
	}
	if m.arrived = m.Received; m.arrived.IsZero() {
		m.arrived = m.Date
	}
	return m
}

func readFetched(msg transport.Message) received {
	m := read(msg.Raw, msg.HeaderOnly)
	if msg.Withheld {
		m.problem = errors.New("the IMAP server gives only its header")
	}
	if !msg.Arrived.IsZero() {
		m.arrived = msg.EarliestArrival()
	}
	m.maybeBack, m.cameBack = msg.MaybeBack, msg.CameBack
	return m
}

// unanswered says what each kind of mail that gets no answer appears to be.
var unanswered = map[inbound.Kind]string{
	inbound.Bounce:    "from a mail server",
	inbound.Automatic: "from a program",
	inbound.List:      "from a mailing list",
	inbound.NoReply:   "from an address that takes no replies",
	inbound.Self:      "from our own address",
	inbound.NoSender:  "from no address that can be answered",
}

// receive stores a mail, or drops one that no person can have written. An error means that it must be
// tried again. failingSince is the time of its first failed try, or zero.
func (c *Channel) receive(ctx context.Context, s *channels.Service, m received, failingSince time.Time) error {
	kind := m.Classify(c.address)
	drop := func(what string) error {
		s.Log.InfoContext(ctx, "dropped a mail", "kind", what, "message_id", record.Mask(m.ID))
		return nil
	}
	switch {
	case kind == inbound.Delay:
		return drop("notice of a delay")
	case kind == inbound.Bounce:
		d := m.Delivery()
		if ours, err := c.reportBounce(ctx, s, m, d); ours || err != nil {
			return err
		}
		if d.Status != "" { // without one, a postmaster may have written it
			return drop("bounce for no conversation")
		}
	case len(c.ownIDs(m.ID)) > 0:
		return drop("our own")
	case kind != inbound.Person && m.IsAutoReply():
		return drop("automatic reply")
	}

	a := channels.Arrival{Channel: identity.Email, ID: m.ID, Address: m.From, Language: m.Language, ArrivedAt: m.arrived, Caps: c.caps}
	a.MaybeForged = c.cfg.AuthservID != "" && m.Verify(c.cfg.AuthservID) != nil
	for _, file := range m.Attachments {
		if !file.Incidental {
			a.Files = append(a.Files, turns.Enclosure{Name: record.Mask(file.Name), Data: file.Data})
		}
	}
	if m.problem != nil {
		a.ForStaff = messages.New(messages.MailUnreadable, "why", m.problem)
	}
	if m.cameBack { // staff may have dealt with it at the provider, even if nothing has been erased
		a.ForStaff, a.Unanswered = messages.Join(messages.New(messages.MailCameBack), a.ForStaff), true
	} else {
		a.MaybeBack = m.maybeBack
	}
	if kind != inbound.Person {
		// It may be a contact form, so staff get it. It joins no conversation, where it would silence the model or pass for an answer.
		a.ForStaff, a.Unanswered = messages.Join(messages.New(messages.MailUnanswered, "what", unanswered[kind]), a.ForStaff), true
		a.Text, a.Data = withHeader(m.Mail), encodeThread(m.Mail, 0)
	} else if err := c.identify(ctx, s, m.Mail, &a, failingSince); err != nil {
		return err
	} else if err := c.join(ctx, s, m.Mail, &a); err != nil {
		return err
	}
	_, err := s.Receive(ctx, a)
	return err
}

// reportBounce tells staff if a bounce is about a mail of one of our conversations, and reports whether it is.
func (c *Channel) reportBounce(ctx context.Context, s *channels.Service, m received, d inbound.Delivery) (bool, error) {
	own := c.ownIDs(d.MessageID)
	if len(own) == 0 {
		return false, nil
	}
	err := s.Undelivered(ctx, identity.Email, d.MessageID, own[0].conversation, "it bounced. "+cmp.Or(d.Reason, d.Status, m.Subject))
	if errors.Is(err, fault.ErrNotFound) {
		return false, nil
	}
	return true, err
}

// withHeader returns a whole mail, with the fields by which staff can tell who wrote it.
func withHeader(m *inbound.Mail) string {
	var text strings.Builder
	for _, field := range [][2]string{{"From", strings.TrimSpace(m.Name + " " + m.From)}, {"Reply-To", m.ReplyTo}, {"Subject", m.Subject}} {
		if field[1] != "" {
			text.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	return strings.TrimSpace(text.String() + "\n" + m.FullText)
}

// identify sets the arrival's customer, if this very mail proves its sender's domain and a customer has the address.
func (c *Channel) identify(ctx context.Context, s *channels.Service, m *inbound.Mail, a *channels.Arrival, failingSince time.Time) error {
	if !c.KnowsCustomers() {
		return nil
	}
	if err := m.Verify(c.cfg.AuthservID); err != nil {
		s.Log.InfoContext(ctx, "a mail's sender is not verified", "reason", err, "message_id", record.Mask(m.ID))
		return nil
	}
	id, err := c.FindCustomer(ctx, m.From)
	switch {
	case err == nil:
		a.Customer = id
	case ctx.Err() == nil && (errors.Is(err, errInvalidID) || !failingSince.IsZero() && time.Since(failingSince) >= c.cfg.RetryLookups):
		s.Log.ErrorContext(ctx, "a mail goes to staff, because its sender could not be looked up", "error", err)
		a.ForStaff = messages.Join(messages.New(messages.SenderLookupFailed), a.ForStaff)
	default:
		return err
	}
	return nil
}

var errInvalidID = errors.New("the look-up by email gave an ID that no customer can have")

// FindCustomer implements [channels.Prover].
func (c *Channel) FindCustomer(ctx context.Context, address string) (id string, err error) {
	defer func() {
		if v := recover(); v != nil {
			id, err = "", fmt.Errorf("the look-up by email panicked: %v", v)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	switch id, err = c.cfg.FindCustomer(ctx, address); {
	case err != nil: // not wrapped, or a "not found" of the team's could pass for the engine's
		return "", errors.New("the look-up by email failed: " + err.Error())
	case id != "" && (identity.IsGuest(id) || identity.CheckID(id) != nil):
		return "", errInvalidID
	}
	return id, nil
}

// join gives an arrival its thread, and the text that it adds to that.
func (c *Channel) join(ctx context.Context, s *channels.Service, m *inbound.Mail, a *channels.Arrival) error {
	own := c.ownIDs(m.Ancestors()...)
	for _, id := range own {
		if !slices.Contains(a.Conversations, id.conversation) {
			a.Conversations = append(a.Conversations, id.conversation)
		}
	}
	a.Follows = slices.DeleteFunc(m.Ancestors(), func(id string) bool { return len(c.ownIDs(id)) > 0 })
	conversation, said, err := s.Find(ctx, *a)
	if err != nil {
		return err
	}

	m.FullText = record.Mask(m.FullText) // as the earlier messages are, or their quotes would not match them
	a.Text, a.Original = m.FullText, m.FullText
	hops := 0
	if conversation != nil {
		a.Text = m.TextAfter(quotable(s, conversation, said))
	}
	if hasNewSubject(m, conversation) { // some people write all that they want in it
		subject := "Subject: " + m.Subject + "\n\n"
		a.Text, a.Original = strings.TrimSpace(subject+a.Text), strings.TrimSpace(subject+a.Original)
	}
	if conversation == nil && len(own) > 0 {
		if hops = min(own[0].hops+1, maxHops); hops == maxHops {
			a.ForStaff, a.Unanswered = messages.Join(messages.New(messages.TooManyArrivals), a.ForStaff), true
		}
	}
	a.Data = encodeThread(m, hops)
	return nil
}
