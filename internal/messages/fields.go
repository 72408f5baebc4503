package messages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// This file names tools and their arguments in words that a customer knows.

// request is the code of a write that has no summary.
const request Code = "request"

// Request describes a write by its tool and arguments. The titles are those of the arguments, by name.
func Request(tool string, arguments json.RawMessage, titles map[string]string) Text {
	text := New(request, "tool", tool, "arguments", string(arguments))
	if len(titles) > 0 {
		encoded, _ := json.Marshal(titles) // strings always can be
		text[0] = text[0].with("titles", Literal(string(encoded)))
	}
	return text
}

// IsRequest reports whether a text was made by [Request].
func (t Text) IsRequest() bool { return len(t) == 1 && t[0].Code == request }

func (t Translator) request(p Part) string {
	var titles map[string]string
	_ = json.Unmarshal([]byte(p.Params["titles"].String()), &titles) // there may be none
	tool := p.Params["tool"].String()
	var shown []string
	for _, f := range t.Fields(tool, []byte(p.Params["arguments"].String()), titles) {
		shown = append(shown, f.Label+": "+f.Value)
	}
	if len(shown) == 0 {
		return t.Title(tool)
	}
	return t.Title(tool) + " (" + strings.Join(shown, "; ") + ")"
}

// toolTitle returns the code under which a team gives a tool's title. That of an argument adds a dot and its name.
func toolTitle(tool string) string { return "tools." + tool }

func (tools Tools) titleCodes() (codes []string) {
	for _, tool := range slices.Sorted(maps.Keys(tools)) {
		codes = append(codes, toolTitle(tool))
		for _, argument := range tools[tool] {
			codes = append(codes, toolTitle(tool)+"."+argument)
		}
	}
	return codes
}

// title returns the team's title with a code and its language, or "" if there is none.
func (t Translator) title(code string) (title, language string) {
	for _, set := range t.sets {
		if title, ok := set.custom[code]; ok {
			return title, LanguageOf(set.tag)
		}
	}
	return "", ""
}

// Title returns the team's title for a tool, or else a readable form of its name.
func (t Translator) Title(tool string) string {
	title, _ := t.title(toolTitle(tool))
	return cmp.Or(title, readable(tool))
}

// A Field is one argument of a write, as a customer is shown it.
type Field struct{ Name, Label, Value string }

// Fields returns a write's arguments in the order of their names. Each is labelled by the team's
// title, or else by the one in titles, or else by a readable form of its name.
func (t Translator) Fields(tool string, arguments json.RawMessage, titles map[string]string) []Field {
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	_ = decoder.Decode(&values) // the gate has checked that they are an object
	fields := make([]Field, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		title, _ := t.title(toolTitle(tool) + "." + name)
		fields = append(fields, Field{name, cmp.Or(title, titles[name], readable(name)), t.value(values[name], false)})
	}
	return fields
}

// value writes a JSON value. A number keeps its digits, because it may be an ID.
func (t Translator) value(v any, nested bool) string {
	var items []string
	switch v := v.(type) {
	case nil:
	case bool:
		if v {
			return t.Say(Yes)
		}
		return t.Say(No)
	case []any:
		for _, item := range v {
			items = append(items, t.value(item, true))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			items = append(items, readable(name)+": "+t.value(v[name], true))
		}
	default:
		return cmp.Or(fmt.Sprint(v), "–")
	}
	if nested && len(items) > 0 {
		return "(" + strings.Join(items, ", ") + ")"
	}
	return cmp.Or(strings.Join(items, ", "), "–")
}

// wordsOf splits an identifier such as order_id or customerId into its words, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return strings.ContainsRune(" _-.", r) })
}

// readable turns an identifier such as order_id into a label such as "Order ID".
func readable(name string) string {
	words := wordsOf(name)
	for i, word := range words {
		if word == "id" || word == "sku" || word == "url" {
			words[i] = strings.ToUpper(word)
		}
	}
	letters := []rune(strings.Join(words, " "))
	if len(letters) == 0 {
		return name
	}
	letters[0] = unicode.ToTitle(letters[0])
	return string(letters)
}
