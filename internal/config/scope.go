package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/gate"
)

var (
	aString  = &expr.Shape{Kind: expr.String}
	aNumber  = &expr.Shape{Kind: expr.Number}
	anything = &expr.Shape{}

	customerShape = &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{"id": aString, "claims": {Kind: expr.Object, Open: true}}}
	actionShape   = &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{"id": aString}}

	attachmentsShape = &expr.Shape{Kind: expr.List, Items: &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{
		"id": aString, "name": aString, "size": aNumber,
		"type": {Kind: expr.String, Enum: []any{attachment.JPEG, attachment.PNG, attachment.PDF}},
	}}}
)

// names holds the extra names, with their shapes, that an expression in one part of a tool may read.
type names = map[string]*expr.Shape

// scope returns what an expression of the tool may read.
func (t *tool) scope(more ...names) expr.Scope {
	s := expr.Scope{
		Names: names{"args": t.input.shape, "customer": customerShape, "actor": aString, "channel": aString, "now": {Kind: expr.Time}},
		Unavailable: map[string]string{
			"result":  "only a read's authorize and a write's settle have it; for a write, fetch the record as its subject",
			"subject": "it needs a write that has a subject, and is known only once that is fetched",
			"totals":  "only rules and summary have them",
			"action":  "only a write's request, reply and settle have it",

			"attachments": "only rules and summary have them",
		},
	}
	for _, added := range more {
		maps.Copy(s.Names, added)
	}
	return s
}

// subjectName returns the name "subject" for a scope, if the tool has a subject.
func (t *tool) subjectName() names {
	if t.at["subject"] == nil {
		return nil
	}
	return names{"subject": anything}
}

// values returns the values that any scope may read from a request, and the extra JSON values in more.
func values(r gate.Request, more map[string]any) (expr.Values, error) {
	claims := r.Customer.Claims
	if claims == nil {
		claims = map[string]any{}
	}
	totals := map[string]any{}
	in := expr.Values{
		"args":     r.Arguments,
		"customer": map[string]any{"id": r.Customer.ID, "claims": claims},
		"actor":    r.Customer.Actor,
		"channel":  r.Customer.Channel,
		"action":   map[string]any{"id": r.Action},
	}
	// For a read, Subject holds the backend's own result type, and not JSON.
	if _, ok := r.Subject.(json.RawMessage); ok {
		in["subject"] = r.Subject
	}
	if r.Attachments != nil {
		in["attachments"] = r.Attachments
	}
	maps.Copy(in, more)

	var err error
	for name, value := range in {
		if in[name], err = expr.Decode(value); err != nil {
			return nil, fmt.Errorf("%s can't be read: %w", name, err)
		}
	}
	in["now"], in["totals"] = r.Now, totals
	for name, sum := range r.Totals {
		if sum == nil {
			totals[name] = expr.Failure("totals." + name + " could not be worked out")
		} else if totals[name], err = expr.Decimal(sum); err != nil {
			return nil, fmt.Errorf("totals.%s can't be read: %w", name, err)
		}
	}
	return in, nil
}

// An expression is a compiled program and its place in the file, for the log.
type expression struct {
	*expr.Program
	source expr.Source
	place  string
}

// expression compiles a node. It returns nil if the node is absent or invalid.
func (l *loader) expression(n *node, scope expr.Scope, want expr.Kind) *expression {
	source, ok := l.nonEmptySource(n)
	if !ok {
		return nil
	}
	program, problems := expr.Compile(source, scope, want)
	if l.reportExprProblems(n, problems); program == nil {
		return nil
	}
	l.noteClaims(slices.ContainsFunc(program.Reads("customer"), func(path string) bool { return path != "id" }))
	l.idMentions += len(program.Reads("customer"))
	return &expression{program, source, l.place(n)}
}

// noteClaims records whether the part of a tool that was just read may read the customer's claims.
func (l *loader) noteClaims(mentioned bool) {
	if mentioned {
		l.claimMentions++
	}
}

func (l *loader) reportExprProblems(n *node, problems []expr.Problem) {
	for _, m := range problems {
		l.report(n.lineOf(m.Line), "%s: %s", n.name, l.schemaVariables.Hide(m.Message))
	}
}

func (l *loader) place(n *node) string { return fmt.Sprintf("%s:%d: %s", l.file, n.line, n.name) }

// evaluate runs a method of a program or a template on a request.
func evaluate[T any](place string, method func(expr.Values) (T, error), r gate.Request, more map[string]any) (result T, err error) {
	in, err := values(r, more)
	if err == nil {
		result, err = method(in)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", place, err)
	}
	return result, err
}
