// Package draft writes imported tools as YAML for a person to finish, and adds
// them to a config.
//
// An importer makes a [Tool] of each thing that it can translate:
//
//	draft.Tool{
//		Name:        draft.Name(theirs.Name),
//		Description: theirs.Description,
//		Write:       true,
//		Notes:       []string{"Imported from " + theirs.Name + "."},
//		Input:       theirs.Schema,
//		Backend: draft.Field{Key: "http", Value: draft.Map{
//			{Key: "url", Value: draft.Text(theirs.URL)},
//			{Key: "headers", Value: draft.Map{{Key: "Authorization", Value: draft.Source("Bearer ${SHOP_TOKEN}")}}},
//		}},
//	}
//
// and gives them to [Add], or prints their [YAML]. No tool is given an
// authorize, so the config does not load until a person has written each one.
//
// Every string but a [Source] may be someone else's: it can't end a comment, add
// a key or name a variable. What a value means beyond that, as a URL's
// placeholders or an expression, is for the importer to escape.
package draft

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A Tool is an entry of a config's tools, but for its authorize.
type Tool struct {
	Name        string // from [Name]
	Description string
	Write       bool
	Notes       []string        // comments above it, such as what was left out and why
	Input       json.RawMessage // a JSON Schema, whose keys keep their order; nil for no arguments
	Backend     Field           // http or mcp
	More        Map             // what follows authorize, such as rules
}

// A Value is a [Text], [Source], [JSON], [List] or [Map].
type Value interface{ isValue() }

type (
	// Text is a string that the config reads back as it is, ${ included.
	Text string

	// Source is a string in which ${NAME} is a variable. Pass any part of it that
	// is someone else's through [Escape].
	Source string

	// JSON is any valid JSON. Its strings are [Text], and its numbers keep their digits.
	JSON json.RawMessage

	// A List is a sequence.
	List []Value

	// A Map is a mapping, in order.
	Map []Field
)

// A Field is a key and its value. With no value, it is only its comment.
type Field struct {
	Key     string
	Value   Value
	Comment string // above it
}

func (Text) isValue()   {}
func (Source) isValue() {}
func (JSON) isValue()   {}
func (List) isValue()   {}
func (Map) isValue()    {}

// Escape returns text in which the config finds no variable. Do not put a
// variable straight after it: a last $ would escape that.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

const maxName = 64

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Name makes a tool's name of someone else's. It is empty if nothing is left.
func Name(theirs string) string {
	name := strings.Trim(notInName.ReplaceAllString(theirs, "_"), "_")
	return name[:min(len(name), maxName)]
}

const (
	authorizeRead = "Write authorize: who may call this? Until then the config does not load. For example:\n" +
		"authorize: result.customer_id == customer.id"
	authorizeWrite = "Write authorize: who may call this? Until then the config does not load. For example, with a subject:\n" +
		"authorize: subject.customer_id == customer.id"
)

func (t Tool) fields() Map {
	effect, authorize := "read", authorizeRead
	if t.Write {
		effect, authorize = "write", authorizeWrite
	}
	fields := Map{{Key: "name", Value: Text(t.Name)}, {Key: "description", Value: Text(t.Description)}, {Key: "effect", Value: Text(effect)}}
	if t.Input != nil {
		fields = append(fields, Field{Key: "input", Value: JSON(t.Input)})
	}
	return append(append(fields, t.Backend, Field{Comment: authorize}), t.More...)
}
