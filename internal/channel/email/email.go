// Package email is the email channel. receive.go decides what becomes of a mail, whether it was fetched
// or posted (post.go). send.go mails a turn, which letter.go lays out. page.go serves the page on which a
// customer types a code. The packages below this one read, write and carry mail, and know nothing of conversations.
package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"regexp"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/channel/email/address"
	"github.com/okaygate/okaygate/internal/channel/email/inbound"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

// Config is described by the public package email.
type Config struct {
	Address        string
	SMTP, IMAP     transport.Account
	InboundSecret  string
	AuthservID     string
	FindCustomer   func(ctx context.Context, address string) (string, error)
	RepliesPerHour int

	// RetryLookups is how long a mail waits for FindCustomer to work before it goes to staff. It defaults to 15 minutes.
	RetryLookups time.Duration
}

// A SettingError says what is wrong with one setting. It never has the setting's value.
type SettingError struct {
	Key string // as in okaygate.yaml
	Err error
}

func (e SettingError) Error() string { return e.Key + ": " + e.Err.Error() }

// SettingErrors is the error of [New].
type SettingErrors []SettingError

func (all SettingErrors) Error() string {
	lines := make([]string, len(all))
	for i, e := range all {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// A Channel is one support address.
type Channel struct {
	cfg           Config
	address, name string
	sender        *transport.Sender
	mailbox       *transport.Mailbox // nil if mail is posted
	caps          channels.Caps
}

const minSecretBytes = 32

var authservID = regexp.MustCompile(`^[\w.-]{0,255}$`)

// New checks a config, and returns its channel. It connects to nothing.
func New(cfg Config) (*Channel, error) {
	cfg.RetryLookups = cmp.Or(cfg.RetryLookups, 15*time.Minute)
	c := &Channel{cfg: cfg, caps: channels.MailCaps(cfg.RepliesPerHour)}
	var errs SettingErrors
	check := func(key string, err error) {
		if err != nil {
			errs = append(errs, SettingError{key, err})
		}
	}

	from, err := mail.ParseAddress(cfg.Address)
	if err == nil {
		c.name = from.Name
		c.address, err = address.Normalize(from.Address)
	}
	if err != nil {
		check("address", errors.New("it must look like help@shop.example, or Acme <help@shop.example>"))
	}
	c.sender, err = transport.NewSender(cfg.SMTP)
	check("smtp", err)
	switch fetches := cfg.IMAP.URL != "" || cfg.IMAP.Username != ""; {
	case fetches && cfg.InboundSecret != "":
		check("inbound_secret", errors.New("mail comes either by IMAP or with this secret; keep one"))
	case fetches:
		c.mailbox, err = transport.NewMailbox(cfg.IMAP)
		check("imap", err)
	case cfg.InboundSecret == "":
		check("imap", errors.New("no mail can arrive; give an IMAP account, or an inbound secret"))
	case len(cfg.InboundSecret) < minSecretBytes:
		check("inbound_secret", fmt.Errorf("it is shorter than %d bytes; make one with `openssl rand -hex 32`", minSecretBytes))
	}
	if !authservID.MatchString(cfg.AuthservID) {
		check("authserv_id", errors.New("it must be only the name before the first semicolon of Authentication-Results, such as mx.google.com"))
	}
	if cfg.RepliesPerHour < 0 {
		check("replies_per_hour", errors.New("it is negative"))
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return c, nil
}

// Name implements [channels.Channel].
func (*Channel) Name() string { return identity.Email }

// Routes implements [channels.Channel].
func (c *Channel) Routes(s *channels.Service) map[string]http.Handler {
	page := codePage{s}
	routes := map[string]http.Handler{
		"GET /confirm/{id}/code":  http.HandlerFunc(page.ask),
		"POST /confirm/{id}/code": http.HandlerFunc(page.answer),
	}
	if c.cfg.InboundSecret != "" {
		routes["POST /email/inbound"] = newPostHandler(c, s)
	}
	return routes
}

// Run implements [channels.Channel].
func (c *Channel) Run(ctx context.Context, s *channels.Service) {
	if c.mailbox == nil {
		return
	}
	c.mailbox.Watch(ctx, transport.Watch{
		Cursors: cursors{s}, MaxSize: inbound.MaxSize, Logger: s.Log, Report: s.Metrics.MailboxRead,
		Handle: func(ctx context.Context, msg transport.Message) error {
			return c.receive(ctx, s, readFetched(msg), msg.FailingSince)
		},
	})
}

type cursors struct{ s *channels.Service }

func (c cursors) Load(ctx context.Context) (string, error) { return c.s.Cursor(ctx, identity.Email) }

func (c cursors) Swap(ctx context.Context, old, next string) (bool, error) {
	return c.s.SwapCursor(ctx, identity.Email, old, next)
}

// KnowsCustomers reports whether any sender can be a customer.
func (c *Channel) KnowsCustomers() bool { return c.cfg.AuthservID != "" && c.cfg.FindCustomer != nil }

// CheckLogins logs in to the mail servers. It sends and reads no mail.
func (c *Channel) CheckLogins(ctx context.Context) error {
	err := c.sender.Check(ctx)
	if c.mailbox != nil {
		err = errors.Join(err, c.mailbox.Check(ctx))
	}
	return err
}
