// Package chatwoot is the channel for Chatwoot, to which okaygate is an agent bot.
//
// receive.go takes Chatwoot's events, and send.go posts each turn's messages. A conversation there is
// the bot's while its status is pending. Otherwise it is the staff's, and the model is silent.
package chatwoot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/sync/semaphore"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

// minSecret is shorter than any secret that Chatwoot makes.
const minSecret = 16

// Config has the fields of the public package's Config.
type Config struct {
	URL, Token, Secret string
	MailRepliesPerHour int
}

// A Bot is a [channels.Channel].
type Bot struct {
	api      *client
	secret   string
	memory   *semaphore.Weighted // for the bytes of attachments
	mailCaps channels.Caps
}

// New returns a bot, or an error for each field that is wrong.
func New(cfg Config) (*Bot, error) {
	if err := errors.Join(named("URL", CheckURL(cfg.URL)), named("Token", CheckToken(cfg.Token)), named("Secret", CheckSecret(cfg.Secret))); err != nil {
		return nil, err
	}
	if cfg.MailRepliesPerHour < 0 {
		return nil, named("MailRepliesPerHour", errors.New("is negative"))
	}
	base, err := url.Parse(cfg.URL)
	return &Bot{
		api: newClient(base, cfg.Token), secret: cfg.Secret, memory: semaphore.NewWeighted(nodeFileBytes),
		mailCaps: channels.MailCaps(cfg.MailRepliesPerHour),
	}, err
}

func named(field string, err error) error {
	if err != nil {
		err = fmt.Errorf("chatwoot: %s %w", field, err)
	}
	return err
}

// CheckURL returns what is wrong with Chatwoot's URL, as the rest of a sentence.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return errors.New("is not Chatwoot's address; write it like https://chat.shop.example")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && u.Hostname() != "localhost" && !ip.IsLoopback() {
		return errors.New("is not an https:// URL; use one, since the token is sent to it")
	}
	return nil
}

// CheckToken is [CheckURL] for the token.
func CheckToken(token string) error {
	if token == "" || strings.ContainsFunc(token, notInToken) {
		return errors.New("is empty or has a space in it; copy the agent bot's access token")
	}
	return nil
}

// CheckSecret is [CheckURL] for the secret.
func CheckSecret(secret string) error {
	if len(secret) < minSecret || strings.ContainsFunc(secret, notInToken) {
		return errors.New("is too short or has a space in it; copy the agent bot's webhook secret")
	}
	return nil
}

func notInToken(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// Name implements [channels.Channel].
func (*Bot) Name() string { return identity.Chatwoot }

// Routes implements [channels.Channel].
func (b *Bot) Routes(s *channels.Service) map[string]http.Handler {
	return map[string]http.Handler{"POST /chatwoot/events": receiver{b, s}}
}

// Run has nothing to fetch, since Chatwoot delivers.
func (*Bot) Run(context.Context, *channels.Service) {}
