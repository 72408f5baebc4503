package claudetest

import (
	"fmt"
	"strings"
)

const (
	maxPromptTokens = 1_000_000
	maxCacheMarks   = 4

	updatesBeta = "thinking-display-updates-2026-08-18"
)

// A refusal is the message of a 400. It follows the real API's wording rather than Go's style for
// errors, because clients match on the text.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// check returns the first reason why the real API would refuse p.
func (p *params) check() error {
	for _, check := range []func() error{
		p.checkParameters,
		p.checkTools,
		p.checkContent,
		p.checkFiles,
		p.checkPairing,
		p.checkEnding,
		p.checkCacheMarks,
		p.checkSignatures,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (p *params) checkParameters() error {
	switch {
	case p.Model == "":
		return refuse("model: Field required")
	case p.MaxTokens == nil:
		return refuse("max_tokens: Field required")
	case *p.MaxTokens < 1:
		return refuse("max_tokens: Input should be greater than or equal to 1")
	case len(p.Messages) == 0:
		return refuse("messages: at least one message is required")
	case p.Temperature != nil:
		return refuse("`temperature` is not supported for this model.")
	case p.TopP != nil:
		return refuse("`top_p` is not supported for this model.")
	case p.TopK != nil:
		return refuse("`top_k` is not supported for this model.")
	case p.ToolChoice.Type == "any" || p.ToolChoice.Type == "tool":
		return refuse(`tool_choice: type "tool" and "any" are not supported for this model.`)
	case p.Thinking.Display == "updates" && !strings.Contains(p.betas, updatesBeta):
		return refuse("thinking.adaptive.display: Input should be 'summarized' or 'omitted'")
	case p.inputTokens() > maxPromptTokens:
		return refuse("prompt is too long: %d tokens > %d maximum", p.inputTokens(), maxPromptTokens)
	}
	return nil
}

func (p *params) checkCacheMarks() error {
	n := p.System.cacheMarks()
	if p.CacheControl != nil {
		n++
	}
	for _, t := range p.Tools {
		if t.CacheControl != nil {
			n++
		}
	}
	for _, m := range p.Messages {
		n += m.Content.cacheMarks()
	}
	if n > maxCacheMarks {
		return refuse("A maximum of %d blocks with cache_control may be provided. Found %d.", maxCacheMarks, n)
	}
	return nil
}

func (c content) cacheMarks() int {
	n := 0
	for _, b := range c {
		if b.CacheControl != nil {
			n++
		}
		n += b.result.cacheMarks()
	}
	return n
}
