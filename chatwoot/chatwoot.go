// Package chatwoot makes an agent the bot of a Chatwoot inbox. Chatwoot posts its events to
// /chatwoot/events, which package server serves. docs/chatwoot.md describes the set-up.
package chatwoot

import (
	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/channel/chatwoot"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

// Config describes one agent bot. URL, Token and Secret are required.
type Config struct {
	// URL is Chatwoot's own FRONTEND_URL, such as "https://chat.shop.example". It must use HTTPS, except on loopback.
	URL string

	// Token is the bot's access token.
	Token string

	// Secret is the bot's webhook secret, with which Chatwoot signs its events.
	Secret string

	// MailRepliesPerHour caps the messages that are answered in all email inboxes together, which stops an
	// automatic responder that changes its address. Any more go to staff. It defaults to 100.
	MailRepliesPerHour int
}

// New returns a channel for [okaygate.Config]. It makes no network request.
func New(cfg Config) (okaygate.Channel, error) {
	bot, err := chatwoot.New(chatwoot.Config(cfg))
	if err != nil {
		return nil, err
	}
	return sealed.Wrap[channels.Channel](bot), nil
}
