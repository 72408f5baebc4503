package config

import (
	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/channel/slack"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/text/term"
	"github.com/okaygate/okaygate/webhook"
)

func (l *loader) webhooks(n *node) (all []okaygate.Notifier) {
	lines := map[string]int{}
	for _, item := range l.items(n) {
		hook := l.webhook(item)
		if hook == nil {
			continue
		}
		name := sealed.Unwrap(hook).Name()
		if first, repeated := lines[name]; repeated {
			l.report(item.line, "the webhook on line %d has the same url or name; list all the events in one, or give each its own name", first)
		}
		all, lines[name] = append(all, hook), item.line
	}
	return all
}

// webhook reads an entry of webhooks. It returns nil if the entry is invalid.
func (l *loader) webhook(n *node) okaygate.Notifier {
	item, problems := *n, len(l.problems)
	item.name = "a webhook"
	f := l.fields(&item, "url", "secret", "events", "name")
	cfg := webhook.Config{URL: l.nonEmptyText(l.need(f, "url", "this webhook", "say where to post its events")), Name: term.Plain(l.nonEmptyText(f.at["name"]))}
	if _, ok := webURL(cfg.URL); cfg.URL != "" && !ok {
		l.report(f.at["url"].line, "url is not a URL; start it with https:// or http://")
	}
	if cfg.Name == slack.Name {
		l.report(f.at["name"].line, "the name %s is kept for the Slack app; choose another", cfg.Name)
	}
	secret := l.need(f, "secret", "this webhook", "make one with: echo whsec_$(openssl rand -base64 32)")
	if secret != nil && secret.kind == list {
		cfg.Secrets = l.textList(secret)
	} else {
		cfg.Secrets = []string{l.nonEmptyText(secret)}
	}

	var types []string
	for _, t := range outbox.Types() {
		types = append(types, string(t))
	}
	events := f.at["events"]
	for _, event := range l.items(events) {
		cfg.Events = append(cfg.Events, l.choice(event, types...))
	}
	if events != nil && len(cfg.Events) == 0 && (events.kind == list || events.kind == null) {
		l.report(events.keyLine, "events is empty; name some, or remove it to send them all")
	}

	if len(l.problems) > problems || secret == nil {
		return nil
	}
	hook, err := webhook.New(cfg)
	if err != nil {
		l.report(secret.line, "%v", err) // everything but the secret has been checked
	}
	return hook
}
