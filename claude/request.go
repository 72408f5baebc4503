package claude

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/okaygate/okaygate/internal/core/model"
)

// params are the settings of a request. Current models refuse sampling parameters and a
// forced tool_choice, so params has no fields for them.
type params struct {
	Model        string       `json:"model"`
	MaxTokens    int          `json:"max_tokens"`
	OutputConfig outputConfig `json:"output_config,omitzero"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type metadata struct {
	UserID string `json:"user_id"`
}

// userID lets Anthropic tell one customer's abuse from the account's other use.
func userID(customer string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("okaygate:"+customer)))
}

type systemBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	CacheControl json.RawMessage `json:"cache_control,omitzero"`
}

const cacheMark = `{"type":"ephemeral"}`

// encode returns the body of a request. The history is copied in exactly as it was stored, apart from
// its files. One cache mark follows the part that all conversations share, and another follows the last user
// message.
func encode(p params, req model.Request) ([]byte, error) {
	tools := req.Prompt.Tools
	if req.Concessions.NoStrict {
		tools = slices.Clone(tools)
		for i := range tools {
			tools[i].Strict = false
		}
	}
	system := []systemBlock{{Type: "text", Text: req.Prompt.Instructions, CacheControl: []byte(cacheMark)}}
	if req.Preamble != "" {
		system = append(system, systemBlock{Type: "text", Text: req.Preamble})
	}
	var thinking json.RawMessage
	if p.asksForUpdates(req.Concessions) {
		thinking = []byte(updatesSetting)
	}
	var meta metadata
	if req.Customer != "" && !req.Concessions.NoMetadata {
		meta.UserID = userID(req.Customer)
	}
	head, err := json.Marshal(struct {
		params
		Stream   bool            `json:"stream"`
		Thinking json.RawMessage `json:"thinking,omitzero"`
		Metadata metadata        `json:"metadata,omitzero"`
		Tools    []model.Tool    `json:"tools,omitempty"`
		System   []systemBlock   `json:"system"`
	}{p, true, thinking, meta, tools, system})
	if err != nil {
		return nil, err
	}

	history := req.History
	lastUser := len(history) - 1
	for lastUser >= 0 && history[lastUser].Assistant {
		lastUser--
	}
	size := len(head) + encodedSize(req.Files) + 100
	for _, message := range history {
		size += len(message.Content) + len(`{"role":"assistant","content":},`)
	}
	body := append(append(make([]byte, 0, size), reopen(head, "}")...), `,"messages":[`...)
	for i, message := range history {
		content := message.Content
		switch {
		case message.Assistant:
			if i < req.Concessions.ThinkingFrom {
				if content, err = withoutThinking(content); err != nil {
					return nil, err
				}
			}
			body = append(body, `{"role":"assistant","content":`...)
		case i > 0 && !history[i-1].Assistant:
			// The previous turn got no reply. Some gateways refuse two user messages in a row, so
			// the two are merged.
			body, content = append(reopen(body, "]},"), ','), content[len("["):]
		default:
			body = append(body, `{"role":"user","content":`...)
		}
		switch {
		case message.Assistant:
			body = append(body, content...)
		case i < req.Concessions.FilesFrom:
			body = appendWithFiles(body, content, nil)
		default:
			body = appendWithFiles(body, content, req.Files)
		}
		if i == lastUser {
			body = append(reopen(body, "}]"), `,"cache_control":`+cacheMark+`}]`...)
		}
		body = append(body, "},"...)
	}
	return append(reopen(body, ","), "]}"...), nil
}

// reopen removes the closing punctuation from JSON, so that more can be appended.
func reopen(b []byte, closing string) []byte { return bytes.TrimSuffix(b, []byte(closing)) }

func array(values [][]byte) json.RawMessage {
	return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
}

func withoutThinking(content json.RawMessage) (json.RawMessage, error) {
	var blocks []json.RawMessage
	if err := json.Unmarshal(content, &blocks); err != nil {
		return nil, err
	}
	var kept [][]byte
	for _, raw := range blocks {
		var block struct {
			Type string `json:"type"`
		}
		if err := json.Unmarshal(raw, &block); err != nil {
			return nil, err
		}
		if !isThinking(block.Type) {
			kept = append(kept, raw)
		}
	}
	return array(kept), nil
}
