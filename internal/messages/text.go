// Package messages has the notices, doubts and reasons that okaygate writes.
//
// Each one is stored as a [Code] with parameters, and is put into words only where
// it is shown: in English by [Text.String], and for a customer by a [Translator]. Code that
// needs to know what a message means looks at its code, never at its words. catalogue.go
// lists every code with its English, and the folder translations has the other languages.
package messages

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Text is something to show to a person or to the model. Its parts are shown
// with a space between them. The zero Text is empty.
type Text []Part

// A Part is either a code with parameters, or a literal. Literals are text that
// okaygate did not write, and sentences that an earlier release stored.
type Part struct {
	Code    Code   `json:"code"`
	Params  Params `json:"params,omitempty"`
	Literal string `json:"-"`
}

// Params are the values that a code's template fills in, by name.
type Params map[string]Text

// causeParam is the parameter that any code may have. It is shown in brackets at the end.
const causeParam = "cause"

// New returns the text of a code. The parameters are pairs of a name and a value.
// A value that is not a Text is formatted as a literal, and an empty one is left out.
func New(code Code, params ...any) Text {
	part := Part{Code: code}
	for pair := range slices.Chunk(params, 2) {
		value, ok := pair[1].(Text)
		if !ok {
			value = Literal(fmt.Sprint(pair[1]))
		}
		part = part.with(pair[0].(string), value)
	}
	return Text{part}
}

// Literal returns text that is shown as it is.
func Literal(s string) Text {
	if s == "" {
		return nil
	}
	return Text{{Literal: s}}
}

// Join returns several texts as one.
func Join(texts ...Text) Text { return slices.Concat(texts...) }

// Or returns t, or the text of a code if t is empty.
func (t Text) Or(code Code) Text {
	if len(t) == 0 {
		return New(code)
	}
	return t
}

// WithCause returns a text of one code with the error that led to it, for staff to read.
func (t Text) WithCause(err error) Text {
	if err == nil {
		return t
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n") // a panic's stack is only for the log
	return Text{t[0].with(causeParam, Literal(firstLine).Truncate(300))}
}

func (p Part) with(name string, value Text) Part {
	if len(value) > 0 {
		params := Params{name: value}
		maps.Copy(params, p.Params)
		p.Params = params
	}
	return p
}

// ForCustomer returns t without the codes that are not written for customers.
func (t Text) ForCustomer() Text {
	return slices.DeleteFunc(slices.Clone(t), func(p Part) bool { return english[p.Code] != "" && !forCustomers[p.Code] })
}

// Includes reports whether t has every part of other.
func (t Text) Includes(other Text) bool {
	return !slices.ContainsFunc(other, func(p Part) bool { return !t.Has(p) })
}

// Has reports whether t has a part, with the same code and parameters. Formats 1 and 2
// stored only a part's English, so a literal that matches it counts as well.
func (t Text) Has(p Part) bool {
	return slices.ContainsFunc(t, func(q Part) bool { return q.equal(p) || q.Code == "" && q.Literal == p.String() })
}

// Prepend returns t with first before it, unless t already says that. Formats 1 and 2
// stored the two as one literal.
func (t Text) Prepend(first Text) Text {
	if t.Includes(first) || slices.ContainsFunc(t, func(p Part) bool { return strings.Contains(p.Literal, first.String()) }) {
		return t
	}
	return Join(first, t)
}

// Equal reports whether two texts have the same parts in the same order.
func (t Text) Equal(other Text) bool { return slices.EqualFunc(t, other, Part.equal) }

func (p Part) equal(q Part) bool {
	return p.Code == q.Code && p.Literal == q.Literal && maps.EqualFunc(p.Params, q.Params, Text.Equal)
}

// Truncate returns a copy of t in which no literal has more than limit characters.
func (t Text) Truncate(limit int) Text {
	t = slices.Clone(t)
	for i, p := range t {
		t[i].Literal, t[i].Params = fmt.Sprintf("%.*s", limit, p.Literal), maps.Clone(p.Params)
		for name, value := range p.Params {
			t[i].Params[name] = value.Truncate(limit)
		}
	}
	return t
}
