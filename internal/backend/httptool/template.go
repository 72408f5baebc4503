package httptool

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// A Template is a URL or a header's value with placeholders in it: {name} for
// an argument, {customer.id}, {customer.claims.NAME}, {subject.FIELD} and
// {action.id}. A doubled brace stands for itself.
//
// The text may hold a secret, so an error quotes at most one placeholder from it.
type Template struct {
	parts []part

	// These are set for a URL, whose parts are then its path and query.
	origin *url.URL
	keys   []string // the keys of the URL's query
}

// A part is literal text or, if it has a source, a placeholder.
type part struct {
	text   string // for a placeholder, the name of its argument or claim, or its path in the subject
	source source
	place  place
}

// A source is where a placeholder's value comes from.
type source int

const (
	literal source = iota
	argument
	customerID
	claim
	actionID
	subjectField
)

// A place is the part of a request that a placeholder is in.
type place int

const (
	inHeader place = iota
	inPath
	inQuery
)

var braces = strings.NewReplacer("{", "{{", "}", "}}")

// Literal escapes text so that a template finds no placeholder in it.
func Literal(value string) string { return braces.Replace(value) }

// ParseHeader parses the value of a header.
func ParseHeader(text string) (*Template, error) {
	parts, err := split(text)
	if err != nil {
		return nil, err
	}
	return &Template{parts: parts}, nil
}

// Arguments returns the names of the arguments that the template uses, each once.
func (t *Template) Arguments() []string { return t.names(argument) }

// Claims lists the customer's claims that the template uses.
func (t *Template) Claims() []string { return t.names(claim) }

// SubjectFields returns the dotted paths of the subject's fields that the template uses, each once.
func (t *Template) SubjectFields() []string { return t.names(subjectField) }

func (t *Template) names(from source) []string {
	var names []string
	for _, p := range t.parts {
		if p.source == from && !slices.Contains(names, p.text) {
			names = append(names, p.text)
		}
	}
	return names
}

// UsesAction reports whether the template has {action.id}, which only a write can fill.
func (t *Template) UsesAction() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.source == actionID })
}

// UsesCustomerID reports whether the template has {customer.id}.
func (t *Template) UsesCustomerID() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.source == customerID })
}

// split returns alternating literal parts and placeholders. The first and the last part are
// always literal, and may be empty.
func split(text string) ([]part, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errors.New("it has a line break or another control character; remove it, here or from the variable that holds it")
	}
	var parts []part
	var plain strings.Builder
	for text != "" {
		switch {
		case strings.HasPrefix(text, "{{"), strings.HasPrefix(text, "}}"):
			plain.WriteByte(text[0])
			text = text[2:]
		case text[0] == '}':
			return nil, errors.New("a } closes no placeholder; write }} for the character itself")
		case text[0] == '{':
			name, rest, closed := strings.Cut(text[1:], "}")
			if !closed || strings.Contains(name, "{") {
				return nil, errors.New("a { is not closed; add the }, or write {{ for the character itself")
			}
			p, err := placeholder(name)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part{text: plain.String()}, p)
			plain.Reset()
			text = rest
		default:
			plain.WriteByte(text[0])
			text = text[1:]
		}
	}
	return append(parts, part{text: plain.String()}), nil
}

func placeholder(name string) (part, error) {
	if name == "" || strings.ContainsAny(name, ` "'`) {
		return part{}, errors.New("a placeholder is a name with no spaces or quotes, as in {order_id}; write {{ and }} for the braces themselves")
	}
	// A claim's name is not split at dots, since many names are URLs.
	if claimName, ok := strings.CutPrefix(name, "customer.claims."); ok && claimName != "" {
		return part{source: claim, text: claimName}, nil
	}
	if path, ok := strings.CutPrefix(name, "subject."); ok && !slices.Contains(strings.Split(path, "."), "") {
		return part{source: subjectField, text: path}, nil
	}
	switch {
	case name == "customer.id":
		return part{source: customerID}, nil
	case name == "action.id":
		return part{source: actionID}, nil
	case strings.Contains(name, "."):
		return part{}, fmt.Errorf("{%s} is no placeholder; use an argument's bare name, as in {order_id}, or {customer.id}, {customer.claims.NAME}, {subject.FIELD} or {action.id}", name)
	}
	return part{source: argument, text: name}, nil
}
