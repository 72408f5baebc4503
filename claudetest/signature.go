package claudetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"hash"
	"slices"
	"strings"
)

// signatureMark tells our signatures from those in recorded conversations.
const signatureMark = "claudetest"

// sign needs no key and no memory: a signature is a digest of a thinking
// block's text and of the conversation before its turn.
func sign(prefix []byte, thinking string) string {
	sum := sha256.Sum256(slices.Concat(prefix, []byte(thinking)))
	return signatureMark + base64.StdEncoding.EncodeToString(sum[:])
}

func isSigned(b block) bool {
	return b.Type == "thinking" && strings.HasPrefix(b.Signature, signatureMark)
}

func (p *params) checkSignatures() error {
	for i, m := range p.Messages {
		for j, b := range m.Content {
			if isSigned(b) && b.Signature != sign(p.prefix(i), *b.Thinking) {
				return refuse("messages.%d.content.%d: Invalid `signature` in `thinking` block. "+
					"The block is bound to a different conversation.", i, j)
			}
		}
	}
	return nil
}

// prefix returns the digest of all that comes before the turn of an assistant
// message at index i, which for the reply is len(p.Messages). Starting from the
// turn lets a client store a paused reply and its sequel as one message or two.
func (p *params) prefix(i int) []byte {
	for i > 0 && p.Messages[i-1].Role == "assistant" {
		i--
	}
	if p.prefixes == nil {
		p.prefixes = p.digests()
	}
	return p.prefixes[i]
}

// digests returns a digest of the system prompt and tools, and a running one
// after each message.
func (p *params) digests() [][]byte {
	h := sha256.New()
	for _, t := range p.Tools {
		h.Write(canonical(t.raw))
	}
	digests := [][]byte{add(h, message{Role: "system", Content: p.System})}
	for _, m := range p.Messages {
		digests = append(digests, add(h, m))
	}
	return digests
}

func add(h hash.Hash, m message) []byte {
	h.Write([]byte(m.Role))
	for _, b := range m.Content {
		h.Write(canonical(b.raw))
	}
	return h.Sum(nil)
}

// canonical returns a block or tool without what the API does not compare:
// spacing, key order and cache marks. Neither step can fail on what was parsed
// as an object once already.
func canonical(raw json.RawMessage) []byte {
	var object map[string]any
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	_ = dec.Decode(&object)

	delete(object, "cache_control")
	for _, inner := range list(object["content"]) {
		if inner, ok := inner.(map[string]any); ok {
			delete(inner, "cache_control")
		}
	}
	sorted, _ := json.Marshal(object)
	return sorted
}
