package eval

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file writes JSON as the YAML that a person would.

// A member is a key and its value, or an item of a list.
type member struct {
	key   string
	value json.RawMessage
}

// members returns those of an object or a list, in their order.
func members(raw json.RawMessage) (all []member) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	for _, _ = dec.Token(); dec.More(); {
		var m member
		if raw[0] == '{' {
			key, _ := dec.Token()
			m.key, _ = key.(string)
		}
		if dec.Decode(&m.value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z_/][\w/.'$() ><=!-]*$|^(\d+[hms])+$`)
	keyword   = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n|_.*|.* )$`)
)

// scalar quotes text unless YAML is sure to read it as it stands. Go's escapes
// are all YAML's too.
func scalar(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// inline writes a value on one line. Of an object, it keeps the keys that keep
// is true of, or all of them if that is nil.
func inline(raw json.RawMessage, keep func(key string) bool) string {
	var parts []string
	switch raw[0] {
	case '"':
		return scalar(textOf(raw))
	case '[':
		for _, m := range members(raw) {
			parts = append(parts, inline(m.value, nil))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case '{':
		for _, m := range members(raw) {
			if keep == nil || keep(m.key) {
				parts = append(parts, scalar(m.key)+": "+inline(m.value, nil))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(raw)
}

const lineWidth = 130

// outline writes a value as lines, with each part on one if it fits there.
func outline(raw json.RawMessage, room int) (lines []string) {
	for _, m := range members(raw) {
		head := "- "
		if raw[0] == '{' {
			head = scalar(m.key) + ": "
		}
		short := head + inline(m.value, nil)
		isList := m.value[0] == '['
		if !isList && m.value[0] != '{' || len(m.value) == 2 || len(short) <= room && (!isList || !bytes.Contains(m.value, []byte("{"))) {
			lines = append(lines, short)
			continue
		}
		inner := outline(m.value, room-2)
		if raw[0] == '[' {
			lines, inner = append(lines, head+inner[0]), inner[1:]
		} else {
			lines = append(lines, strings.TrimSpace(head))
		}
		for _, line := range inner {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// MarshalJSON puts the verb first.
func (s *step) MarshalJSON() ([]byte, error) {
	type particulars step
	head, rest := encode(map[verb]any{s.verb: s.object()}), encode((*particulars)(s))
	if len(rest) == len("{}") {
		return head, nil
	}
	return slices.Concat(head[:len(head)-1], []byte(","), rest[1:]), nil
}

// MarshalJSON writes a reply that is only words, or only a call, in its short form.
func (l line) MarshalJSON() ([]byte, error) {
	type long line
	switch {
	case l.Stop != "" || l.Fails:
	case l.Say != "" && len(l.Calls) == 0:
		return encode(l.Say), nil
	case l.Say == "" && len(l.Calls) == 1:
		return encode(l.Calls[0]), nil
	}
	return encode(long(l)), nil
}

// file returns a file that holds the scenario.
func (s *Scenario) file(comment string) []byte {
	lines := outline(encode(map[string][]*Scenario{"scenarios": {s}}), lineWidth)
	return []byte(comment + "\n" + strings.Join(lines, "\n") + "\n")
}
