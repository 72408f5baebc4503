package draft

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// This file does not use the YAML library's emitter, which leaves invisible
// characters as they are. A person must see all that the model will read.

// width is how long a value may be and still be written in brackets on one line.
const width = 90

// YAML returns tools as the items of a list, indented to stand under "tools:".
func YAML(tools []Tool) (string, error) { return render(tools, "  ") }

func render(tools []Tool, indent string) (string, error) {
	var w writer
	for i, t := range tools {
		if t.Input != nil && !json.Valid(t.Input) {
			return "", fmt.Errorf("the input schema of %s is not JSON", t.Name)
		}
		if i > 0 {
			w.WriteString("\n")
		}
		for _, note := range t.Notes {
			w.comment(indent, note)
		}
		w.mapping(indent+"- ", indent+"  ", t.fields())
	}
	return w.String(), nil
}

type writer struct{ strings.Builder }

func (w *writer) comment(indent, text string) {
	for line := range strings.Lines(text) {
		w.WriteString(strings.TrimRight(indent+"# "+visible(strings.TrimSuffix(line, "\n")), " ") + "\n")
	}
}

// mapping starts its first key with lead, and the others with indent.
func (w *writer) mapping(lead, indent string, fields Map) {
	for _, f := range fields {
		w.comment(indent, f.Comment)
		if f.Value != nil {
			w.WriteString(lead + scalar(f.Key) + ":")
			w.value(indent+"  ", f.Value)
			lead = indent
		}
	}
}

// value writes what follows a colon or a dash.
func (w *writer) value(indent string, v Value) {
	v = resolve(v)
	if text, ok := v.(Source); ok && fitsBlock(string(text)) {
		w.WriteString(" |-\n")
		for line := range strings.SplitSeq(string(text), "\n") {
			w.WriteString(strings.TrimRight(indent+line, " ") + "\n")
		}
		return
	}
	if line, ok := inline(v, 2); ok {
		w.WriteString(" " + line + "\n")
		return
	}
	w.WriteString("\n")
	switch v := v.(type) {
	case Map:
		w.mapping(indent, indent, v)
	case List:
		for _, item := range v {
			item = resolve(item)
			_, short := inline(item, 2)
			if fields, ok := item.(Map); ok && !short {
				w.mapping(indent+"- ", indent+"  ", fields)
			} else {
				w.WriteString(indent + "-")
				w.value(indent+"  ", item)
			}
		}
	}
}

// inline writes a resolved value on one line. It is false of a collection that
// is long, has a comment, or nests deeper than depth.
func inline(v Value, depth int) (string, bool) {
	var parts []string
	add := func(key string, v Value) bool {
		if v == nil || depth == 0 {
			return false
		}
		part, ok := inline(resolve(v), depth-1)
		parts = append(parts, key+part)
		return ok
	}
	var line string
	switch v := v.(type) {
	case Source:
		return scalar(string(v)), true
	case JSON:
		return string(v), true
	case List:
		for _, item := range v {
			if !add("", item) {
				return "", false
			}
		}
		line = "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, f := range v {
			if f.Comment != "" || !add(scalar(f.Key)+": ", f.Value) {
				return "", false
			}
		}
		line = "{" + strings.Join(parts, ", ") + "}"
	}
	return line, len(line) <= width
}

// resolve returns a Source, a List, a Map, or the JSON of a number, a boolean or null.
func resolve(v Value) Value {
	switch v := v.(type) {
	case Text:
		return Source(Escape(string(v)))
	case JSON:
		dec := json.NewDecoder(bytes.NewReader(v))
		dec.UseNumber()
		return decode(dec)
	}
	return v
}

func decode(dec *json.Decoder) Value {
	token, _ := dec.Token() // the JSON is valid
	switch token {
	case nil:
		return JSON("null")
	case json.Delim('['):
		var items List
		for dec.More() {
			items = append(items, decode(dec))
		}
		_, _ = dec.Token()
		return items
	case json.Delim('{'):
		var fields Map
		for dec.More() {
			key, _ := dec.Token()
			fields = append(fields, Field{Key: fmt.Sprint(key), Value: decode(dec)})
		}
		_, _ = dec.Token()
		return fields
	}
	if text, ok := token.(string); ok {
		return Source(Escape(text))
	}
	return JSON(fmt.Sprint(token))
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z/][\w/.'() =-]*$`)
	notText   = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n|.* )$`)
)

// scalar quotes text unless YAML is sure to read it as it stands. Go's escapes
// are all YAML's too.
func scalar(text string) string {
	switch {
	case plainText.MatchString(text) && !notText.MatchString(text):
		return text
	case strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'") && visible(text) == text:
		return "'" + text + "'"
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

// fitsBlock reports whether text has several lines, and is the same after |-.
func fitsBlock(text string) bool {
	joined := strings.ReplaceAll(text, "\n", "")
	return joined != text && visible(joined) == joined && strings.TrimSpace(text) == text && !strings.Contains(text, " \n")
}

// visible spells out what would break a line or not be seen.
func visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
