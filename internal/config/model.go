package config

import (
	"cmp"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"golang.org/x/net/http/httpguts"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/internal/backend/httptool"
)

// Client returns the model's client.
func (m Model) Client() okaygate.Model { return claude.New(m.ClaudeConfig()) }

// Checker returns the client of the claim checker, which is reached in the same way as the model. It is nil if there is none.
func (m Model) Checker() okaygate.Model {
	if m.ClaimChecker == "" {
		return nil
	}
	return m.Other(m.ClaimChecker)
}

// Other returns the client of another model that is reached in the same way.
func (m Model) Other(name string) okaygate.Model {
	m.Name, m.Effort, m.MaxTokens = name, "", 0
	return m.Client()
}

// ClaudeConfig returns the client's settings. They take nothing more from the environment, since the config has read it.
func (m Model) ClaudeConfig() claude.Config {
	transport := httptool.Transport().Clone()
	transport.MaxIdleConnsPerHost = 128 // over HTTP/1.1, each turn needs its own connection
	cfg := claude.Config{
		APIKey: m.APIKey, Model: m.Name, BaseURL: m.BaseURL, MaxTokens: m.MaxTokens, Effort: m.Effort, IdleTimeout: m.IdleTimeout,
		HTTPClient: &http.Client{Transport: transport}, IgnoreEnvironment: true,
	}
	for name, value := range m.Headers {
		cfg.Options = append(cfg.Options, option.WithHeader(name, value))
	}
	cfg.Options = append(cfg.Options, m.Cloud...)
	return cfg
}

func (l *loader) model(n *node) (m Model, maxSteps int) {
	f := l.fields(n, "name", "base_url", "api_key", "headers", "max_steps", "max_tokens", "effort", "claim_checker", "idle_timeout", "outage_limit", "provider", "region", "project")
	provider := l.choice(f.at["provider"], "anthropic", "bedrock", "vertex")
	setting := func(key, variable string) string {
		if isCloud(provider) && key != "name" { // Anthropic's key must not go to another company
			return l.text(f.at[key])
		}
		fallback, _ := l.env(variable)
		return cmp.Or(l.text(f.at[key]), fallback)
	}
	m = Model{
		Name:      setting("name", "CLAUDE_MODEL"),
		BaseURL:   setting("base_url", "ANTHROPIC_BASE_URL"),
		APIKey:    setting("api_key", "ANTHROPIC_API_KEY"),
		Effort:    l.choice(f.at["effort"], "low", "medium", "high", "xhigh", "max"),
		MaxTokens: l.count(f.at["max_tokens"], maxCount),

		IdleTimeout:  l.duration(f.at["idle_timeout"]),
		OutageLimit:  l.duration(f.at["outage_limit"]),
		ClaimChecker: l.nonEmptyText(f.at["claim_checker"]),
	}
	l.cloud(f, provider, &m)
	if _, ok := webURL(m.BaseURL); m.BaseURL != "" && !ok {
		if given := f.at["base_url"]; given != nil {
			l.report(given.line, "base_url is not a URL; start it with https:// or http://")
		} else {
			l.report(1, "the variable ANTHROPIC_BASE_URL is not a URL; start it with https:// or http://")
		}
	}
	for _, header := range l.headers(f.at["headers"]) {
		if m.Headers == nil {
			m.Headers = map[string]string{}
		}
		if m.Headers[header.name] = l.text(header); !httpguts.ValidHeaderFieldValue(m.Headers[header.name]) {
			l.report(header.line, "the header %s has a line break or a control character; remove it", header.name)
		}
	}
	return m, l.count(f.at["max_steps"], maxCount)
}

func (l *loader) spend(n *node) okaygate.SpendCaps {
	f := l.fields(n, "per_conversation", "per_customer_day", "guests_per_day", "per_day")
	limit := func(key string) float64 {
		amount, ok := l.dollars(f.at[key])
		if ok && amount == 0 {
			l.report(f.at[key].line, "%s can't be 0; give an amount, or remove it for the default", key)
		}
		return amount
	}
	caps := okaygate.SpendCaps{Conversation: limit("per_conversation"), CustomerDay: limit("per_customer_day"), GuestsDay: limit("guests_per_day"), Day: limit("per_day")}
	if caps.Day > 0 && caps.GuestsDay >= caps.Day {
		l.report(f.at["guests_per_day"].line, "guests_per_day is not less than per_day, so guests could leave nothing for customers; lower it")
	}
	return caps
}

func (l *loader) prices(n *node) map[string]okaygate.Price {
	var prices map[string]okaygate.Price
	for _, model := range l.entries(n) {
		f := l.fields(model, "input", "output", "cache_write", "cache_read")
		price := func(n *node) float64 {
			amount, _ := l.dollars(n)
			return amount
		}
		const fix = "give its price in US dollars for a million tokens"
		if prices == nil {
			prices = map[string]okaygate.Price{}
		}
		prices[model.name] = okaygate.Price{
			Input:      price(l.need(f, "input", model.name, fix)),
			Output:     price(l.need(f, "output", model.name, fix)),
			CacheWrite: price(f.at["cache_write"]),
			CacheRead:  price(f.at["cache_read"]),
		}
	}
	return prices
}
