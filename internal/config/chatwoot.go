package config

import (
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/channel/chatwoot"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
)

// chatwoot reads the key chatwoot. It returns the channel, or none if there is no such key.
func (l *loader) chatwoot(n *node) []okaygate.Channel {
	if n == nil {
		return nil
	}
	f := l.fields(n, "url", "token", "secret", "mail_replies_per_hour")
	read := func(key, fix string, check func(string) error) string {
		value := strings.TrimSpace(l.nonEmptyText(l.need(f, key, "chatwoot", fix)))
		if err := check(value); value != "" && err != nil {
			l.report(f.at[key].line, "%s %v", key, err)
		}
		return value
	}
	bot, err := chatwoot.New(chatwoot.Config{
		URL:    read("url", "give Chatwoot's address, such as https://chat.shop.example", chatwoot.CheckURL),
		Token:  read("token", "add an agent bot in Chatwoot, and give its access token", chatwoot.CheckToken),
		Secret: read("secret", "give the agent bot's webhook secret", chatwoot.CheckSecret),

		MailRepliesPerHour: l.count(f.at["mail_replies_per_hour"], 100_000),
	})
	if err != nil {
		return nil // it has been reported
	}
	return []okaygate.Channel{sealed.Wrap[channels.Channel](bot)}
}
