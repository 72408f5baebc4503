package config

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/backend/httptool"
	"github.com/okaygate/okaygate/internal/backend/stub"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/text/suggest"
)

// An httpReader turns a tool's http into a spec.
type httpReader struct {
	*loader
	tool       *tool
	spec       httptool.Spec
	sentFields []string
}

func (l *loader) http(n *node, t *tool) backend {
	before := len(l.problems)
	f := l.fields(n, "method", "url", "headers", "query", "body", "encoding", "credential", "error", "pending", "result", "html_errors")
	r := &httpReader{loader: l, tool: t, spec: httptool.Spec{
		Form:       l.choice(f.at["encoding"], "json", "form") == "form",
		Write:      t.write,
		Idempotent: t.info.Idempotent,
		ByResult:   t.gate.ByResult,
		NoCustomer: t.noCustomer,
		MaxReply:   l.backendBytes,
		HTMLErrors: l.boolean(f.at["html_errors"]),
		Credential: l.credential(f.at["credential"], f.at["headers"]),
	}}
	r.spec.Method = r.method(l.need(f, "method", "http", "use "+suggest.List(httptool.Methods)))
	r.spec.URL = r.template(l.need(f, "url", "http", "give the backend's, such as https://shop.example/orders/{order_id}"), httptool.ParseURL)
	r.readHeaders(f.at["headers"])
	r.readPayload(f.at["query"], f.at["body"])
	r.readError(f.at["error"])
	r.readPending(f.at["pending"])
	r.readResult(f.at["result"])
	r.readExpose(t.at["expose"])
	t.info.Method = r.spec.Method

	httpTool, err := httptool.New(r.spec)
	if err != nil {
		if len(l.problems) == before && len(f.at) > 0 && r.spec.URL != nil && r.spec.Method != "" {
			l.report(n.keyLine, "http: %v", err)
		}
		return backend{}
	}
	return backend{
		caller:         httpTool,
		checkArguments: httpTool.CheckArguments,
		wire:           httpTool.Wire,
		checkWire:      httpTool.CheckWire,
		sentFields:     r.sentFields,
		credentials:    httpTool.Credentials(),
		withStub:       func(name string, stubBackend stub.Backend) caller { return httpTool.WithStub(name, stubBackend) },
	}
}

func (r *httpReader) method(n *node) string {
	method := strings.ToUpper(r.nonEmptyText(n))
	switch {
	case method == "":
	case !slices.Contains(httptool.Methods, method):
		r.report(n.line, "method can't be %q; %s", n.text, suggest.Hint(n.text, httptool.Methods))
		return ""
	case !r.tool.write && method != http.MethodGet && method != http.MethodPost:
		r.report(n.line, "a %s changes something, but %s is a read and so has no rules; say effect: write", method, r.tool.label)
	}
	return method
}

var bareVariable = regexp.MustCompile(`\$([A-Z]\w+)`)

// template reads the URL or a header. It returns nil if the value is invalid.
func (r *httpReader) template(n *node, parse func(string) (*httptool.Template, error)) *httptool.Template {
	source, ok := r.nonEmptySource(n)
	if n != nil && n.unset {
		source, _ = r.source(n)
		source, ok = withDummyValues(n, source), true
	}
	if !ok {
		r.checkUnset(n, source)
		return nil
	}
	for _, bare := range bareVariable.FindAllStringSubmatch(n.text, -1) {
		if _, set := r.env(bare[1]); set {
			r.report(n.line, "%s has $%s, which would be sent as it is; write ${%[2]s}", n.name, bare[1])
		}
	}
	r.collectSecrets(n, source)
	template, err := parse(strings.TrimSpace(source.Join(httptool.Literal)))
	if err != nil {
		r.report(n.line, "%s: %v", n.name, err) // the error quotes at most one placeholder
		return nil
	}
	r.checkPlaceholders(n, template)
	return template
}

// checkUnset checks the placeholders of text in which a variable is not set.
func (r *httpReader) checkUnset(n *node, source expr.Source) {
	if template, err := httptool.ParseHeader(source.Join(httptool.Literal)); err == nil {
		r.checkPlaceholders(n, template)
	}
}

func (r *httpReader) checkPlaceholders(n *node, template *httptool.Template) {
	r.noteClaims(len(template.Claims()) > 0)
	if template.UsesCustomerID() {
		r.idMentions++
	}
	in := r.tool.input
	for _, name := range template.Arguments() {
		switch shape, ok := in.shape.Field(name); {
		case !ok:
			r.report(n.line, "%s has {%s}, which is not an argument; %s", n.name, name, suggest.Hint(name, in.shape.Names()))
		case shape.Kind == expr.List, shape.Kind == expr.Object:
			r.report(n.line, "%s has {%s}, which is %s; send it in the query or the body", n.name, name, shape.Kind)
		case in.valid && !slices.Contains(in.required, name):
			r.report(n.line, "%s has {%s}, which a call may leave out; list it under required", n.name, name)
		}
	}
	for _, path := range template.SubjectFields() {
		if r.sentFields = append(r.sentFields, path); r.tool.subjectName() == nil {
			r.report(n.line, "%s has {subject.%s}, but only a write with a subject has one; remove it, or add a subject", n.name, path)
		}
	}
	if template.UsesAction() && !r.tool.write {
		r.report(n.line, "%s has {action.id}, but a read has no action; remove it", n.name)
	}
}

func (r *httpReader) readHeaders(n *node) {
	r.spec.Headers = map[string]*httptool.Template{}
	for _, header := range r.headers(n) {
		template := r.template(header, httptool.ParseHeader)
		if template == nil {
			continue
		}
		if err := httptool.CheckHeader(header.name, template, r.spec.Idempotent); err != nil {
			r.report(header.keyLine, "%v", err)
		}
		r.spec.Headers[header.name] = template
	}
}

func (r *httpReader) scope() expr.Scope {
	if !r.tool.write {
		return r.tool.scope()
	}
	return r.tool.scope(r.tool.subjectName(), names{"action": actionShape})
}

func (r *httpReader) readPayload(query, body *node) {
	want := expr.Any
	if r.spec.Form {
		want = expr.Object
	}
	r.spec.Query, r.spec.Body = r.payload(query, expr.Object), r.payload(body, want)
	if body != nil && r.spec.Method == http.MethodGet {
		r.report(body.keyLine, "a GET has no body; use query, or the method POST")
	}
}

func (r *httpReader) payload(n *node, want expr.Kind) func(gate.Request) (json.RawMessage, error) {
	e := r.expression(n, r.scope(), want)
	if e == nil {
		return nil
	}
	r.collectSecrets(n, e.source)
	r.sentFields = append(r.sentFields, e.Reads("subject")...)
	for _, path := range e.ReadsUnder("customer", identity.MayBeSecret) {
		if parts := strings.Split(path, "."); len(parts) > 1 && parts[0] == "claims" {
			r.spec.SecretClaims = append(r.spec.SecretClaims, parts[1])
		}
	}
	return func(request gate.Request) (json.RawMessage, error) {
		value, err := evaluate(e.place, e.JSON, request, nil)
		if err == nil && value == nil {
			err = errors.New(e.place + ": it gave no value")
		}
		return value, err
	}
}

func (r *httpReader) readExpose(n *node) {
	// An empty list hides everything, and so must a key with nothing under it.
	if n != nil {
		r.spec.Expose = append([]string{}, r.paths(n)...)
	}
}
