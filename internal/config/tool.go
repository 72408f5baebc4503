package config

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/backend/reply"
	"github.com/okaygate/okaygate/internal/backend/stub"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/text/suggest"
)

var (
	toolKeys  = []string{"name", "description", "effect", "input", "http", "mcp", "authorize", "expose", "timeout", "internal", "guests"}
	writeKeys = []string{"idempotent", "subject", "summary", "totals", "expires", "remind", "escalate", "rules", "settle", "after"}
)

// A tool is an entry of tools, while it is being turned into a gate.Tool.
type tool struct {
	fields
	info        ToolInfo // Effect is empty if the key effect is invalid
	label       string   // for messages
	write       bool
	noCustomer  bool // it is the look-up by email
	input       input
	gate        gate.Tool
	backend     backend
	watch       []string // as written
	namedFields []string // the fields of a read's result, or a write's subject, that the config names
}

// noteFields records the fields that an expression reads under a name.
func (t *tool) noteFields(e *expression, name string) {
	if e != nil {
		t.namedFields = append(t.namedFields, e.Reads(name)...)
	}
}

// A backend carries out a tool's calls. The gate uses only these fields, whatever the protocol.
type backend struct {
	caller // nil if the tool is invalid

	checkArguments func(json.RawMessage) error
	wire           func(gate.Request) (gate.Wire, error)
	checkWire      func(gate.Request) error // may be nil

	// withStub returns a caller that sends its requests to a stub, and nowhere else.
	withStub func(tool string, stubBackend stub.Backend) caller

	sentFields  []string // the fields of the subject that go into a request
	credentials []string // the claims that it sends as credentials
}

type caller interface {
	Run(context.Context, gate.Request) (reply.Reply, error)

	// Fetch is Run, for a write's subject.
	Fetch(context.Context, gate.Request) (reply.Reply, error)
}

// resultJSON returns the whole JSON of a read's result. A lookup passes JSON that it has already extracted.
func resultJSON(result any) json.RawMessage {
	if record, ok := result.(json.RawMessage); ok {
		return record
	}
	return result.(reply.Reply).JSON
}

func (l *loader) tools(n *node) (all []okaygate.Tool, infos []ToolInfo) {
	var tools []*tool
	lines := map[string]int{}
	for _, item := range l.items(n) {
		mentions, idMentions := l.claimMentions, l.idMentions
		t := l.tool(item)
		t.gate.IgnoresClaims = l.claimMentions == mentions
		l.guests(t, !t.gate.IgnoresClaims || l.idMentions != idMentions)
		l.useStub(t)
		tools = append(tools, t)
		if first, repeated := lines[t.info.Name]; repeated {
			l.report(t.at["name"].line, "the tool on line %d is named %s too; rename one", first, t.label)
		} else if t.info.Name != "" {
			lines[t.info.Name] = item.line
		}
	}
	var earlier []*gate.Tool
	for _, t := range tools {
		if t.write { // in a second pass, since its subject may name a later tool
			mentions := l.claimMentions
			t.gate.Write = l.write(t, tools)
			t.gate.IgnoresClaims = t.gate.IgnoresClaims && l.claimMentions == mentions
		}
		if err := gate.CheckTotals(&t.gate, earlier); err != nil {
			l.report(t.at["totals"].keyLine, "%v", err)
		}
		earlier = append(earlier, &t.gate)
		all, infos = append(all, sealed.WrapAs[okaygate.Tool](&t.gate)), append(infos, t.info)
	}
	byName := gate.Tools{}
	for _, t := range tools {
		byName[t.gate.Name] = &t.gate
	}
	for _, t := range tools {
		if err := byName.CheckAfter(&t.gate); err != nil {
			l.report(t.at["after"].line, "%v", err)
		}
	}
	return all, infos
}

func (l *loader) tool(n *node) *tool {
	item := *n
	item.name = "a tool"
	t := &tool{fields: l.fields(&item, slices.Concat(toolKeys, writeKeys)...)}
	t.label = cmp.Or(textOf(t.at["name"]), "this tool")
	t.info.Name = l.nonEmptyText(l.need(t.fields, "name", t.label, "give it one, such as get_order"))
	if err := gate.CheckName(t.info.Name); t.info.Name != "" && err != nil {
		l.report(t.at["name"].line, "name can't be %q; %v", t.label, err)
	} else if gate.IsBuiltIn(t.info.Name) {
		l.report(t.at["name"].line, "%s is a built-in tool; use another name", t.info.Name)
	}
	l.effect(t)
	t.input = l.input(t.at["input"])

	timeout := gate.DefaultReadTimeout
	if t.write {
		timeout = gate.DefaultWriteTimeout
	}
	t.gate = gate.Tool{
		Name:        t.info.Name,
		Description: strings.TrimSpace(l.nonEmptyText(l.need(t.fields, "description", t.label, "give it one, which is how the model knows when to use it"))),
		Input:       t.input.schema,
		Internal:    l.boolean(t.at["internal"]),
		Timeout:     cmp.Or(l.duration(t.at["timeout"]), timeout),
	}
	if t.info.Internal = t.gate.Internal; t.gate.Internal && t.info.Effect == "write" {
		l.report(t.at["internal"].keyLine, "internal is only for a read, since nothing could ask for an internal write; remove it")
	}
	l.authorize(t)
	t.backend = l.backend(t)
	t.gate.Credentials = t.backend.credentials
	if t.namedFields = append(t.namedFields, t.backend.sentFields...); !t.write {
		t.namedFields = append(t.namedFields, l.paths(t.at["expose"])...)
	}
	t.gate.Run = func(ctx context.Context, r gate.Request) (any, error) { return t.backend.Run(ctx, r) }
	t.gate.Meaning = func(arguments json.RawMessage) (string, error) {
		return string(arguments), t.backend.checkArguments(arguments)
	}
	return t
}

func (l *loader) effect(t *tool) {
	t.info.Effect = l.choice(l.need(t.fields, "effect", t.label, "say effect: read, or effect: write if it changes anything"), "read", "write")
	t.write = t.info.Effect != "read" // an invalid effect counts as write, so that a write's keys are not reported too
	for _, key := range writeKeys {
		if !t.write && t.at[key] != nil {
			l.report(t.at[key].keyLine, "%s is only for a write, and %s is a read; remove it, or say effect: write", key, t.label)
		}
	}
	t.info.Idempotent = t.write && l.boolean(t.at["idempotent"])
}

func (l *loader) authorize(t *tool) {
	n := l.need(t.fields, "authorize", t.label, "say who may call it, such as args.customer_id == customer.id, or anyone for a public tool")
	written := strings.TrimSpace(textOf(n))
	if written == "anyone" {
		t.info.Public = true
		t.gate.Authorize = func(context.Context, gate.Request) (bool, error) { return true, nil }
		return
	}
	if _, ok := suggest.Find(written, []string{"anyone"}); ok {
		l.report(n.line, "authorize can't be %q; did you mean anyone?", written)
		return
	}
	scope := t.scope(t.subjectName())
	if t.info.Effect != "write" {
		scope.Names["result"] = anything
	}
	e := l.expression(n, scope, expr.Boolean)
	if e == nil {
		return
	}
	t.noteFields(e, "subject")
	t.noteFields(e, "result")
	t.gate.ByResult = !t.write && len(e.Reads("result")) > 0
	t.gate.Authorize = func(_ context.Context, r gate.Request) (bool, error) {
		var more map[string]any
		if t.gate.ByResult {
			more = map[string]any{"result": resultJSON(r.Subject)}
		}
		return evaluate(e.place, e.Bool, r, more)
	}
}
