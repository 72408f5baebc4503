package claudetest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/core/model"
)

var callID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// checkContent checks each message and block by itself.
func (p *params) checkContent() error {
	if slices.ContainsFunc(p.System, isEmptyText) {
		return refuse("system: text content blocks must be non-empty")
	}
	for i, m := range p.Messages {
		if m.Role != "user" && m.Role != "assistant" && m.Role != "system" {
			return refuse("messages.%d.role: Input should be 'user' or 'assistant'", i)
		}
		if len(m.Content) == 0 {
			return refuse("messages.%d: all messages must have non-empty content except for the optional final assistant message", i)
		}
		for j, b := range m.Content {
			if err := b.check(m.Role); err != nil {
				return refuse("messages.%d.content.%d%v", i, j, err)
			}
		}
		// Blank text is accepted next to other content, because models write it between citations.
		if !slices.ContainsFunc(m.Content, func(b block) bool { return b.Type != "text" || strings.TrimSpace(b.Text) != "" }) {
			return refuse("messages.%d: text content blocks must contain non-whitespace text", i)
		}
		if m.Role == "assistant" && m.Content[len(m.Content)-1].isThinking() {
			return refuse("messages.%d: The final block in an assistant message cannot be `thinking`.", i)
		}
	}
	return nil
}

// check returns an error whose text is meant to be appended to the block's path.
func (b block) check(role string) error {
	switch {
	case b.Type == "":
		return refuse(".type: Field required")
	case b.Type == model.FileBlock:
		return refuse(": Input tag '%s' found using 'type' does not match any of the expected tags", b.Type)
	case isEmptyText(b) || slices.ContainsFunc(b.result, isEmptyText):
		return refuse(": text content blocks must be non-empty")
	case (b.Type == "tool_use" || b.isThinking()) && role != "assistant":
		return refuse(": `%s` blocks can only be in `assistant` messages", b.Type)
	case b.Type == "tool_result" && role != "user":
		return refuse(": `tool_result` blocks can only be in `user` messages")
	case b.Type == "tool_use" && !callID.MatchString(b.ID):
		return refuse(".tool_use.id: String should match pattern '%s'", callID)
	case b.Type == "tool_use" && b.Name == "":
		return refuse(".tool_use.name: String should have at least 1 character")
	case b.Type == "tool_use" && !bytes.HasPrefix(b.Input, []byte("{")):
		return refuse(".tool_use.input: Input should be a valid dictionary")
	case b.Type == "tool_result" && b.IsError && len(b.result) == 0:
		return refuse(".tool_result: content cannot be empty if `is_error` is true")
	case b.Type == "thinking" && b.Thinking == nil:
		return refuse(".thinking.thinking: Field required")
	case b.Type == "thinking" && b.Signature == "":
		return refuse(".thinking.signature: Field required")
	case b.isThinking() && b.CacheControl != nil:
		return refuse(".%s.cache_control: Extra inputs are not permitted", b.Type)
	}
	return nil
}

func isEmptyText(b block) bool { return b.Type == "text" && b.Text == "" }

func (b block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// turns joins adjacent messages that have the same role. The real API does this before it pairs
// calls with results, and the paths in its errors count turns.
func (p *params) turns() []content {
	var turns []content
	for i, m := range p.Messages {
		if i > 0 && m.Role == p.Messages[i-1].Role {
			turns[len(turns)-1] = append(turns[len(turns)-1], m.Content...)
		} else {
			turns = append(turns, slices.Clip(m.Content))
		}
	}
	return turns
}

// checkPairing checks that each turn starts with one result for each call of the previous turn, and
// has no other results. A later turn may reuse an ID.
func (p *params) checkPairing() error {
	var calls []string
	// The empty turn at the end answers no calls.
	for i, turn := range append(p.turns(), nil) {
		unanswered := slices.Clone(calls)
		var next []string
		leading := true
		for j, b := range turn {
			leading = leading && b.Type == "tool_result"
			switch {
			case b.Type == "tool_use" && slices.Contains(next, b.ID):
				return refuse("messages.%d.content.%d: `tool_use` ids must be unique", i, j)
			case b.Type == "tool_use":
				next = append(next, b.ID)
			case b.Type != "tool_result":
			case !slices.Contains(calls, b.ToolUseID):
				return refuse("messages.%d.content.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
					"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", i, j, b.ToolUseID)
			case !slices.Contains(unanswered, b.ToolUseID):
				return refuse("messages.%d.content.%d: each tool_use must have a single result. "+
					"Found multiple `tool_result` blocks with id: %s", i, j, b.ToolUseID)
			case leading:
				unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == b.ToolUseID })
			}
		}
		if len(unanswered) > 0 {
			return refuse("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
				"Each `tool_use` block must have a corresponding `tool_result` block in the next message.", i-1, strings.Join(unanswered, ", "))
		}
		calls = next
	}
	return nil
}

// checkEnding refuses prefill. A reply that stopped for pause_turn or compaction is also sent back
// as the last message, but it is allowed because it has a block with the server's work.
func (p *params) checkEnding() error {
	if p.Messages[len(p.Messages)-1].Role != "assistant" {
		return nil
	}
	turns := p.turns()
	if slices.ContainsFunc(turns[len(turns)-1], func(b block) bool { return b.Type != "text" && !b.isThinking() }) {
		return nil
	}
	return refuse("This model does not support assistant message prefill. The conversation must end with a user message.")
}
