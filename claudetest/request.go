package claudetest

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/okaygate/okaygate/internal/core/model"
)

// A Request is what a client sent. If Body is malformed, the fields after it
// may be incomplete.
type Request struct {
	Header    http.Header
	Body      []byte
	Model     string
	MaxTokens int
	Stream    bool
	System    string // the text of its blocks, joined by blank lines
	Tools     []Tool
	Messages  []Message
}

// Last returns the last message, or the zero Message if there is none.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// A Tool is a tool definition that a request offers to the model.
type Tool struct {
	Name        string
	Description string
	Strict      bool
	InputSchema json.RawMessage
}

// A Message is one of a request's messages. Content that was sent as a string
// is one text block.
type Message struct {
	Role    string
	Content []Block
}

// Text returns the message's text blocks, joined by newlines. It leaves out the blocks that give
// the time of a customer's message and the names of its files, so that a test can compare the rest with fixed text.
func (m Message) Text() string {
	var texts []string
	for _, b := range m.Content {
		if b.Type == "text" && !strings.HasPrefix(b.Text, model.TimeMark) && !strings.HasPrefix(b.Text, model.FileMark) {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Results returns the message's tool_result blocks.
func (m Message) Results() []Block {
	var results []Block
	for _, b := range m.Content {
		if b.Type == "tool_result" {
			results = append(results, b)
		}
	}
	return results
}

// A Block is a piece of content, in a request or a reply.
//
// For a reply, make a block with [Text], [Call], [Thinking] or [Update]. To send any other kind of block,
// set only Raw. The whole block is then sent in its content_block_start event.
type Block struct {
	Type    string
	Text    string          // text, thinking, or the text in a tool_result
	ID      string          // a tool_use's id, or a tool_result's tool_use_id
	Name    string          // the tool called
	Input   json.RawMessage // the call's arguments
	IsError bool            // a tool_result's is_error
	Raw     json.RawMessage // the block as sent
}
