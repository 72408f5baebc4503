// Package email lets customers write to an agent by email. Put the result of [New] in
// [okaygate.Config.Channels], set [okaygate.Config.PublicURL], and serve package server's
// handler there, which then has the page on which customers confirm. docs/email.md describes the rest.
package email

import (
	"context"
	"crypto/x509"
	"fmt"

	"github.com/okaygate/okaygate"
	mail "github.com/okaygate/okaygate/internal/channel/email"
	"github.com/okaygate/okaygate/internal/channel/email/transport"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

// Config configures the channel. Address and SMTP are required, and so is either IMAP or InboundSecret.
type Config struct {
	// Address is the one that replies come from, such as "help@shop.example" or "Acme <help@shop.example>".
	Address string

	SMTP, IMAP Account

	// InboundSecret, of at least 32 bytes, is the bearer token with which a service posts each raw mail to /email/inbound.
	InboundSecret string

	// AuthservID is the name with which your provider starts the Authentication-Results that it adds to
	// every mail, such as "mx.google.com", or else "microsoft365". Without it, no sender is a customer.
	AuthservID string

	// FindCustomer returns the ID of the customer who has an address, or "" if nobody has. The address is in
	// lower case. Match all of it, and only an address that the customer has verified with you. It has ten
	// seconds. After an error the mail is tried again, and in the end goes to staff. Without it, no sender is a customer.
	FindCustomer func(ctx context.Context, address string) (id string, err error)

	// RepliesPerHour caps the mails that are answered for all customers together, and again for all other
	// senders. Any more go to staff. It defaults to 100.
	RepliesPerHour int
}

// An Account says where a mail server is, and how to log in.
type Account struct {
	// URL is smtps://HOST or imaps://HOST. With smtp:// and imap://, STARTTLS is required, except
	// on loopback. The path of an IMAP URL is the folder, which defaults to INBOX.
	URL string

	Username string // may be empty for an SMTP server that needs no login
	Password string

	// Token returns an OAuth access token, in place of a password. It is called for each connection, so it should cache.
	Token func(context.Context) (string, error)

	RootCAs *x509.CertPool // nil for the system's
}

// New checks a config, and returns its channel. It connects to nothing.
func New(cfg Config) (okaygate.Channel, error) {
	ch, err := mail.New(mail.Config{
		Address: cfg.Address, SMTP: transport.Account(cfg.SMTP), IMAP: transport.Account(cfg.IMAP), InboundSecret: cfg.InboundSecret,
		AuthservID: cfg.AuthservID, FindCustomer: cfg.FindCustomer, RepliesPerHour: cfg.RepliesPerHour,
	})
	if err != nil {
		return nil, fmt.Errorf("email: %w", err)
	}
	return sealed.Wrap[channels.Channel](ch), nil
}
