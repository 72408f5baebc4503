package claudetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"unicode/utf8"
)

// params holds the parts of a request's body that the checks need.
type params struct {
	Model        string          `json:"model"`
	MaxTokens    *int            `json:"max_tokens"`
	Stream       bool            `json:"stream"`
	System       content         `json:"system"`
	Tools        []tool          `json:"tools"`
	Messages     []message       `json:"messages"`
	Temperature  json.RawMessage `json:"temperature"`
	TopP         json.RawMessage `json:"top_p"`
	TopK         json.RawMessage `json:"top_k"`
	CacheControl *struct{}       `json:"cache_control"`
	ToolChoice   struct {
		Type string `json:"type"`
	} `json:"tool_choice"`
	Thinking struct {
		Display string `json:"display"`
	} `json:"thinking"`
	OutputConfig struct {
		Format struct {
			Schema schema `json:"schema"`
		} `json:"format"`
	} `json:"output_config"`

	betas    string   // the anthropic-beta headers
	size     int      // of the body, in bytes
	prefixes [][]byte // computed by prefix, since most requests need none
}

// parse returns as much of the body as it could read, even if it also returns an error.
func parse(body []byte) (*params, error) {
	p := &params{size: len(body)}
	if !utf8.Valid(body) {
		return p, refuse("The request body is not valid JSON: it is not valid UTF-8")
	}
	if err := json.Unmarshal(body, p); err != nil {
		return p, refuse("The request body is not valid JSON of the expected shape: %v", err)
	}
	return p, nil
}

type tool struct {
	Type         string          `json:"type"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Strict       bool            `json:"strict"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl *struct{}       `json:"cache_control"`

	raw json.RawMessage
}

func (t *tool) UnmarshalJSON(data []byte) error {
	type fields tool
	t.raw = bytes.Clone(data)
	return json.Unmarshal(data, (*fields)(t))
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// content is a list of blocks. In JSON it may also be a string, which means one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	if string(data) == `""` {
		return nil
	}
	*c = content{{Type: "text", raw: json.RawMessage(`{"type":"text","text":` + string(data) + `}`)}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text(sep string) string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, sep)
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	Thinking     *string         `json:"thinking"`
	Signature    string          `json:"signature"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Input        json.RawMessage `json:"input"`
	ToolUseID    string          `json:"tool_use_id"`
	IsError      bool            `json:"is_error"`
	Content      json.RawMessage `json:"content"` // its shape depends on Type
	Source       json.RawMessage `json:"source"`
	CacheControl *struct{}       `json:"cache_control"`

	result content // a tool_result's Content
	raw    json.RawMessage
}

func (b *block) UnmarshalJSON(data []byte) error {
	type fields block
	b.raw = bytes.Clone(data)
	if err := json.Unmarshal(data, (*fields)(b)); err != nil {
		return err
	}
	if b.Type != "tool_result" || b.Content == nil {
		return nil
	}
	return b.result.UnmarshalJSON(b.Content)
}

// request converts p to the Request that tests see.
func (p *params) request(header http.Header, body []byte) Request {
	r := Request{Header: header.Clone(), Body: body, Model: p.Model, Stream: p.Stream, System: p.System.text("\n\n")}
	if p.MaxTokens != nil {
		r.MaxTokens = *p.MaxTokens
	}
	for _, t := range p.Tools {
		r.Tools = append(r.Tools, Tool{Name: t.Name, Description: t.Description, Strict: t.Strict, InputSchema: t.InputSchema})
	}
	for _, m := range p.Messages {
		blocks := make([]Block, len(m.Content))
		for i, b := range m.Content {
			blocks[i] = Block{
				Type:    b.Type,
				Text:    cmp.Or(b.Text, b.result.text("\n")),
				ID:      cmp.Or(b.ID, b.ToolUseID),
				Name:    b.Name,
				Input:   b.Input,
				IsError: b.IsError,
				Raw:     b.raw,
			}
			if b.Thinking != nil {
				blocks[i].Text = *b.Thinking
			}
		}
		r.Messages = append(r.Messages, Message{Role: m.Role, Content: blocks})
	}
	return r
}
