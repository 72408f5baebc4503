package claudetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An answer is a Reply with its defaults filled in for one request.
//
// Its JSON is built as text, because encoding/json would refuse the malformed blocks that a script
// is allowed to send.
type answer struct {
	id, model     string
	blocks        []Block
	stop          string
	prefix        []byte // what thinking blocks are bound to
	input, output int    // tokens
}

func newAnswer(n int, p *params, reply Reply) *answer {
	a := &answer{
		id:     fmt.Sprintf("msg_%06d", n),
		model:  p.Model,
		blocks: slices.Clone(reply.Content),
		input:  p.inputTokens(),
	}
	stop, size := "end_turn", 0
	for i, b := range a.blocks {
		b = display(b, p.Thinking.Display == "updates")
		a.blocks[i] = b
		size += len(b.Text) + len(b.Name) + len(b.Input) + len(b.Raw)
		if isCall(b) {
			stop = "tool_use"
			a.blocks[i].ID = cmp.Or(b.ID, fmt.Sprintf("toolu_%06d_%d", n, i))
		}
		if b.Type == "thinking" && a.prefix == nil {
			a.prefix = p.prefix(len(p.Messages))
		}
	}
	a.stop, a.output = cmp.Or(reply.StopReason, stop), tokens(size)
	return a
}

// display empties reasoning if a request asks for progress updates, and progress updates if it does not.
func display(b Block, updates bool) Block {
	switch {
	case b.Type == updateType && updates:
		return Thinking(b.Text)
	case b.Type == updateType, b.Type == "thinking" && updates:
		return Thinking("")
	}
	return b
}

func isCall(b Block) bool {
	var raw struct{ Type string }
	return b.Type == "tool_use" || b.Type == "" && json.Unmarshal(b.Raw, &raw) == nil && raw.Type == "tool_use"
}

// tokens estimates a token count from a size in bytes. It never returns zero.
func tokens(size int) int { return size/4 + 1 }

// messageJSON returns the answer as one JSON message.
func (a *answer) messageJSON() string {
	content := make([]string, len(a.blocks))
	for i, b := range a.blocks {
		switch b.Type {
		case "text":
			content[i] = textJSON(b.Text)
		case "thinking":
			content[i] = thinkingJSON(b.Text, sign(a.prefix, b.Text))
		case "tool_use":
			input := cmp.Or(string(b.Input), "{}")
			if !json.Valid([]byte(input)) {
				input = quote(input)
			}
			content[i] = callJSON(b, input)
		default:
			content[i] = string(b.Raw)
		}
	}
	return a.message(strings.Join(content, ","), a.stop, a.output)
}

// events returns the answer as the events of a stream.
func (a *answer) events() []Event {
	var events []Event
	emit := func(name, fields string) {
		events = append(events, Event{name, `{"type":"` + name + `"` + fields + `}`})
	}

	emit("message_start", `,"message":`+a.message("", NullStop, 1))
	for i, b := range a.blocks {
		index := `,"index":` + strconv.Itoa(i)
		start := func(block string) { emit("content_block_start", index+`,"content_block":`+block) }
		delta := func(kind, field, value string) {
			emit("content_block_delta", index+`,"delta":{"type":"`+kind+`","`+field+`":`+quote(value)+`}`)
		}
		switch b.Type {
		case "text":
			start(textJSON(""))
			for word := range splitWords(b.Text) {
				delta("text_delta", "text", word)
			}
		case "thinking":
			start(thinkingJSON("", ""))
			for word := range splitWords(b.Text) {
				delta("thinking_delta", "thinking", word)
			}
			delta("signature_delta", "signature", sign(a.prefix, b.Text))
		case "tool_use":
			start(callJSON(b, "{}"))
			delta("input_json_delta", "partial_json", "") // the real API opens with an empty fragment
			for fragment := range slices.Chunk([]rune(string(b.Input)), fragmentLen) {
				delta("input_json_delta", "partial_json", string(fragment))
			}
		default:
			start(string(b.Raw))
		}
		emit("content_block_stop", index)
	}
	emit("message_delta", fmt.Sprintf(`,"delta":{%s},"usage":%s`, stopFields(a.stop), a.usage(a.output)))
	emit("message_stop", "")
	return events
}

// fragmentLen is short enough that fragments end inside keys and numbers.
const fragmentLen = 8

// splitWords splits s before each word except the first. Joining the parts gives s again.
func splitWords(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for s != "" {
			rest := strings.TrimLeftFunc(s, unicode.IsSpace)
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) })
			if strings.TrimSpace(rest) == "" {
				rest = ""
			}
			if !yield(s[:len(s)-len(rest)]) {
				return
			}
			s = rest
		}
	}
}

func (a *answer) message(content, stop string, output int) string {
	return fmt.Sprintf(`{"id":%q,"type":"message","role":"assistant","model":%s,"content":[%s],%s,"usage":%s}`,
		a.id, quote(a.model), content, stopFields(stop), a.usage(output))
}

func (a *answer) usage(output int) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":%d}`,
		a.input, output)
}

func stopFields(reason string) string {
	if reason != NullStop {
		reason = quote(reason)
	}
	return `"stop_reason":` + reason + `,"stop_sequence":null`
}

func textJSON(text string) string {
	return `{"type":"text","text":` + quote(text) + `}`
}

func thinkingJSON(text, signature string) string {
	return `{"type":"thinking","thinking":` + quote(text) + `,"signature":` + quote(signature) + `}`
}

func callJSON(b Block, input string) string {
	return `{"type":"tool_use","id":` + quote(b.ID) + `,"name":` + quote(b.Name) + `,"input":` + input + `}`
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
