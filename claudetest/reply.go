package claudetest

import (
	"encoding/json"
	"net/http"
)

// NullStop is the [Reply.StopReason] that sends null, as some gateways do.
const NullStop = "null"

// A Reply is the answer to one request. It may be used more than once. The
// zero Reply is a message with no content.
//
// A stream is message_start; for each block, content_block_start, its deltas
// and content_block_stop; message_delta; and message_stop. Edit, CutAfter and
// StallAfter apply only to streams, and the last two count events as Edit
// leaves them.
type Reply struct {
	Content []Block

	// StopReason defaults to tool_use if Content holds a call, else end_turn.
	StopReason string

	// A Status of 400 or more sends an API error instead of a message. Its
	// type follows from the status, and its message is Error.
	Status int
	Error  string

	// Header is added to the response, replacing any header of the same name.
	Header http.Header

	// Edit changes the events before they are sent. It may reuse the slice.
	Edit func([]Event) []Event

	// CutAfter, if positive, breaks the connection after that many events, or
	// after the last, so that the client's next read fails. For a stream that
	// ends early but cleanly, drop events with Edit.
	CutAfter int

	// StallAfter, if positive, sends nothing after that many events until
	// Resume is closed or the request ends. A value at or past the last event
	// holds the connection open after message_stop, and the client then reads
	// on for 100 ms, even past Agent.Close.
	StallAfter int
	Resume     <-chan struct{}
}

// An Event is one server-sent event. Without a Name it has only a data line.
type Event struct {
	Name string
	Data string
}

// Say returns a reply of one [Text] block.
func Say(text string) Reply { return Blocks(Text(text)) }

// Use returns a reply of one [Call].
func Use(name, inputJSON string) Reply { return Blocks(Call(name, inputJSON)) }

// Blocks returns a reply of the given blocks.
func Blocks(blocks ...Block) Reply { return Reply{Content: blocks} }

// Text returns a text block, which is streamed as one delta for each word.
func Text(s string) Block { return Block{Type: "text", Text: s} }

// Call returns a tool_use block. Unless its ID is set, each sending gives it
// one that is unique within the API.
//
// The input is streamed in fragments, exactly as given, even if it is empty or
// not JSON. In a message that is not streamed, empty input becomes {} and
// input that is not JSON becomes a JSON string.
func Call(name, inputJSON string) Block {
	return Block{Type: "tool_use", Name: name, Input: json.RawMessage(inputJSON)}
}

// Thinking returns a thinking block; s may be empty, as it often is from
// current models.
//
// Its signature binds s to the system prompt, tools and earlier messages of the
// request that it answers, and a request that sends it back with any of those
// changed is refused. Spacing, key order and cache_control are not compared.
// Any API can check the signature, and none checks those made elsewhere.
func Thinking(s string) Block { return Block{Type: "thinking", Text: s} }
