// Package model is the boundary between the loop and the model client. It
// lets the loop be written, and linked, without the Anthropic SDK.
package model

import (
	"context"
	"encoding/json"
)

// A Client gets one usable reply, retrying within its own bounds.
type Client interface {
	// Reply returns a [*Error] if it gets none, or the error of ctx if that
	// ends. The Reply's Attempts are set even then.
	Reply(ctx context.Context, req Request, live Listener) (Reply, error)

	// Name returns the name of the model that the client asks for.
	Name() string
}

// A Listener receives a reply's text as it arrives.
type Listener interface {
	Text(delta string)
	// Retract takes back the text so far. Text that follows starts afresh.
	Retract()
}

// Discard is a Listener for a reply that nobody is watching.
type Discard struct{}

// Text does nothing.
func (Discard) Text(string) {}

// Retract does nothing.
func (Discard) Retract() {}

// A Request is a conversation as the model sees it.
type Request struct {
	Prompt      Prompt
	Preamble    string // instructions for this conversation alone
	Customer    string // the customer's ID, if there is one; the API gets only a hash of it
	History     []Message
	Files       map[string]File // by the IDs in the history; see [FileBlock]
	Concessions Concessions

	// NoQuickRetries is set during an outage, when the caller decides when to try again.
	NoQuickRetries bool
}

// A Message is one entry of the history.
type Message struct {
	Assistant bool
	Content   json.RawMessage // a compact, non-empty array of content blocks
}

// Concessions are the features that a conversation turned off because the API refused
// them. Later thinking is bound to the request as it was then sent, so they hold
// for the rest of the conversation.
type Concessions struct {
	NoStrict     bool `json:"no_strict,omitzero"`
	ThinkingFrom int  `json:"thinking_from,omitzero"` // earlier messages go without their thinking
	FilesFrom    int  `json:"files_from,omitzero"`    // and without their files
	NoUpdates    bool `json:"no_updates,omitzero"`    // the text of progress updates is not asked for
	NoMetadata   bool `json:"no_metadata,omitzero"`
}

// A Reply is a whole message from the model.
type Reply struct {
	Content     json.RawMessage // what enters the history; nil if the reply is empty
	Text        string
	Calls       []Call
	Paused      bool // the model asks for the reply back, to continue it
	OnlyText    bool // it paused on text, on which a request may not end
	Concessions Concessions
	Attempts    []Attempt // oldest first, discarded ones included
}

// A Call is a tool_use block. Its ID is unique in the conversation, and its
// Input is a JSON object.
type Call struct {
	ID    string
	Name  string
	Input json.RawMessage
}

// An Attempt is one request that the API answered.
type Attempt struct {
	RequestID  string `json:"request_id"`
	Model      string `json:"model,omitzero"`
	StopReason string `json:"stop_reason,omitzero"`
	Refusal    string `json:"refusal,omitzero"` // the category that the API gave for a refusal, if any
	Usage      Usage  `json:"usage"`
	Discarded  bool   `json:"discarded,omitzero"`
	Mismatch   bool   `json:"mismatch,omitzero"` // its stop reason and its blocks disagree on whether it calls a tool
}

// Usage counts tokens, under the API's names.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens,omitzero"`
	CacheRead  int64 `json:"cache_read_input_tokens,omitzero"`
	Output     int64 `json:"output_tokens"`
}

// Prompt is the size of the input, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheWrite + u.CacheRead }
