package config

import (
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
)

// Client takes nothing from the environment, since the config has read it.
func (m Model) Client() okaygate.Model {
	cfg := claude.Config{APIKey: m.APIKey, Model: m.Name, BaseURL: m.BaseURL, MaxTokens: m.MaxTokens, Effort: m.Effort, IgnoreEnvironment: true}
	for name, value := range m.Headers {
		cfg.Options = append(cfg.Options, option.WithHeader(name, value))
	}
	return claude.New(cfg)
}
