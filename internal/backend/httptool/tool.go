// Package httptool turns a tool's call into one HTTP request, and the reply into an outcome.
// request.go builds the request, send.go sends a write at most once, and outcome.go says what
// each reply means.
package httptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/backend/credential"
	"github.com/okaygate/okaygate/internal/backend/reply"
	"github.com/okaygate/okaygate/internal/gate"
)

const defaultMaxReply = 1 << 20

// Methods lists the HTTP methods that a tool may use.
var Methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// A Spec describes a tool's request, and how to read the reply.
type Spec struct {
	Method  string
	URL     *Template            // from [ParseURL]
	Headers map[string]*Template // from [ParseHeader]
	Form    bool                 // the body is a form, not JSON

	// Query returns a JSON object, and so must Body for a form. Either may be nil. The
	// arguments that no template uses are the default body of a POST, PUT or PATCH, and the
	// default query of a request that has no body.
	Query, Body func(gate.Request) (json.RawMessage, error)

	// Error, if set, finds a failure in a 2xx or a 4xx. It returns a message that the model may
	// read, or "" if there is no failure. A text body is passed as a JSON string. The body is
	// nil if it was too large or incomplete: Error must then return an error if its answer
	// depends on the body.
	Error func(r gate.Request, status int, body json.RawMessage) (string, error)

	// Pending, if set, reports whether a write's 2xx means that the backend has yet to finish it.
	// It is given the body as Error is. Without it, only a 202 means that.
	Pending func(r gate.Request, status int, body json.RawMessage) (bool, error)

	// Result, if set, returns the JSON that replaces the body of a successful reply.
	Result func(r gate.Request, body json.RawMessage, header http.Header) (json.RawMessage, error)

	// Credential, if set, supplies an access token for each request.
	Credential *credential.Source

	// SecretClaims names the claims that Query or Body sends under a name that suggests a secret.
	SecretClaims []string

	// Expose lists the dotted paths that the model sees. If nil, it sees all.
	Expose []string

	Write      bool
	Idempotent bool
	ByResult   bool     // the read is authorized by its result
	NoCustomer bool     // the request is made for nobody, so no header names a customer
	HTMLErrors bool     // the backend's own 403 and 404 are HTML pages
	MaxReply   int64    // in bytes, once decompressed; 1 MiB if zero
	Secrets    []string // kept out of errors, and of what the model sees
}

// A Reply is the body of a backend's answer.
type Reply = reply.Reply

// A Tool calls one endpoint of a backend. It is safe for concurrent use.
type Tool struct {
	spec       Spec
	headers    map[string]*Template
	used       []string // the arguments that the templates take
	view       *reply.View
	secrets    *strings.Replacer
	transport  *http.Transport
	sendToStub func(context.Context, *Tool, *request, gate.Request) (response, error) // if set, replaces transport
}

// New checks a spec and returns its tool. It calls nothing.
func New(spec Spec) (*Tool, error) {
	spec.Method, spec.MaxReply = strings.ToUpper(spec.Method), cmp.Or(spec.MaxReply, defaultMaxReply)
	switch {
	case !slices.Contains(Methods, spec.Method):
		return nil, fmt.Errorf("the method is %q; use one of %s", spec.Method, strings.Join(Methods, ", "))
	case spec.URL == nil || spec.URL.origin == nil:
		return nil, errors.New("there is no URL; give the backend's")
	case spec.Method == http.MethodGet && spec.Body != nil:
		return nil, errors.New("a GET has no body; use query, or the method POST")
	case spec.MaxReply < 0:
		return nil, errors.New("the limit on a reply's size is negative; give a number of bytes")
	}
	t := &Tool{spec: spec, secrets: redactor(spec), transport: transport}
	var err error
	if t.headers, err = headersOf(spec); err != nil {
		return nil, err
	}
	if t.view, err = reply.NewView(spec.Expose, t.secrets); err != nil {
		return nil, err
	}
	for _, template := range append(slices.Collect(maps.Values(t.headers)), spec.URL) {
		if template.UsesAction() && !spec.Write {
			return nil, errors.New("a read has no action; remove {action.id}, or make the tool a write")
		}
		t.used = append(t.used, template.Arguments()...)
	}
	return t, nil
}

// Run makes the call. A [*gate.Stop] or a [*gate.Failure] means that a write had
// no effect, and [gate.ErrAccepted] that it has not finished. After any other error its outcome is uncertain.
func (t *Tool) Run(ctx context.Context, r gate.Request) (Reply, error) {
	return t.call(ctx, r, (*Tool).outcome)
}

// Fetch reads the subject of a write. If the backend refuses, the error is a denial that hides
// whether the record exists. If a retry may succeed, the error is an ordinary one.
func (t *Tool) Fetch(ctx context.Context, r gate.Request) (Reply, error) {
	return t.call(ctx, r, (*Tool).subjectOutcome)
}

func (t *Tool) call(ctx context.Context, r gate.Request, classify func(*Tool, gate.Request, response) (Reply, error)) (Reply, error) {
	t = t.withClaimSecrets(r.Customer)
	request, err := t.build(r)
	if err != nil {
		return Reply{}, err
	}
	var got response
	if t.sendToStub != nil {
		got, err = t.sendToStub(ctx, t, request, r)
	} else {
		got, err = t.sendAuthorized(ctx, request, r.LeaseExpired)
	}
	if err != nil {
		return Reply{}, err
	}
	if err := t.unavailable(got); err != nil {
		return Reply{}, err
	}
	return classify(t, r, got)
}

// CheckArguments returns an error, written for the model, if the arguments can't be put in the
// request. It needs no customer, and calls neither Query nor Body.
func (t *Tool) CheckArguments(arguments json.RawMessage) error {
	fields, err := decodeObject(arguments)
	if err != nil {
		return err
	}
	_, err = t.buildBase(values{arguments: fields})
	return err
}

// CheckWire returns the error that [Tool.Wire] would.
func (t *Tool) CheckWire(r gate.Request) error {
	r.Action = cmp.Or(r.Action, unknownValue)
	_, err := t.build(r)
	return err
}

// Wire returns the request that Run would send, or a [*gate.Stop] if it can't
// be built.
func (t *Tool) Wire(r gate.Request) (gate.Wire, error) {
	r.Action = cmp.Or(r.Action, unknownValue)
	q, err := t.build(r)
	if err != nil {
		return gate.Wire{}, err
	}
	keys := http.Header{} // any header with the action's ID may be the backend's idempotency key
	for name, template := range t.headers {
		if template.UsesAction() {
			keys[name] = q.header[name]
		}
	}
	q.header.Del("User-Agent") // it selects no account, and often contains a version number
	return gate.Wire{
		Message: fmt.Sprintf("%s %q %q %q", t.spec.Method, q.url, keys, q.body),
		Headers: fmt.Sprintf("%q", q.header) + t.spec.Credential.Account(),
		Effect:  q.withoutCredentials(),
	}, nil
}
