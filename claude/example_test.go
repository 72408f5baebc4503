package claude_test

import (
	"context"
	"os"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
)

// The key comes from ANTHROPIC_API_KEY.
func ExampleNew() {
	var cfg okaygate.Config
	cfg.Model = claude.New(claude.Config{Model: "claude-haiku-5-5", Effort: "low"})
}

// This gateway wants its key in x-api-key. IgnoreEnvironment keeps an Anthropic
// key in the environment from being sent to it as well.
func ExampleNew_gateway() {
	var cfg okaygate.Config
	cfg.Model = claude.New(claude.Config{
		BaseURL:           "https://gateway.example.com/anthropic",
		IgnoreEnvironment: true,
		Options:           []option.RequestOption{option.WithHeader("X-Api-Key", os.Getenv("GATEWAY_KEY"))},
	})
}

// The region and credentials come from the usual AWS settings. Bedrock has
// model names of its own, so the default will not do.
func ExampleNew_bedrock() {
	var cfg okaygate.Config
	cfg.Model = claude.New(claude.Config{
		Model:   os.Getenv("BEDROCK_MODEL_ID"),
		Options: []option.RequestOption{bedrock.WithLoadDefaultConfig(context.Background())},
	})
}
