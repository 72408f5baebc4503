package server

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/engine/reader"
)

const jsonType = "application/json"

// A router serves routes, and describes them in OpenAPI.
type router struct {
	h       *Handler
	mux     *http.ServeMux
	api     huma.API
	methods map[string][]string // by path
}

// A route holds the details of an operation that its handler's signature does not give.
type route struct {
	pattern       string // such as "GET /v1/actions/{id}"
	id            string
	summary       string
	status        int   // of a success; 200 by default
	errorStatuses []int // error statuses that are specific to the route
	forBackend    bool  // the backend's token may call it too
	forBridge     bool  // a bridge may call it for the customer that it names
	forDecision   bool  // a customer may need it to confirm, withdraw or reach a person, so it may use the reserve
	forFile       bool  // it carries a file, and so reads its own body
}

func newRouter(h *Handler) *router {
	rt := &router{h: h, mux: http.NewServeMux(), methods: map[string][]string{}}

	// Huma's default config would add $schema to replies, and a docs page
	// that runs a script from another site.
	format := huma.Format{Marshal: encodeJSON, Unmarshal: decodeJSON}
	rt.api = humago.New(rt.mux, huma.Config{
		OpenAPI:       newDocument(),
		Formats:       map[string]huma.Format{jsonType: format, "json": format}, // the second is for +json
		DefaultFormat: jsonType,
		Transformers:  []huma.Transformer{rewriteError},
	})
	rt.mux.HandleFunc("/", noRoute)
	return rt
}

// public adds a route that needs no token.
func public[In, Out any](rt *router, r route, f func(context.Context, *In) (*Out, error)) {
	register(rt, r.operation(), f)
}

// private adds a route for callers of type Who: a Customer, a Reviewer, any Person, any Caller, or
// anyone. The rest of the request is not read until the caller is known to be a Who.
func private[Who, In, Out any](rt *router, r route, f func(context.Context, Who, *In) (*Out, error)) {
	op := r.operation()
	op.Security = security[Who]()
	if r.forBackend {
		op.Security = append(op.Security, map[string][]string{"backend": {}})
	}
	if r.forBridge {
		op.Security = append(op.Security, map[string][]string{"agent": {}})
		op.Parameters = append(op.Parameters, bridgeCustomer())
	}
	op.RejectUnknownQueryParameters = true // a misspelt filter would select everything
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		if err := admit[Who](rt.h, request, r); err != nil {
			rt.h.toProblem(request.Context(), err).write(w)
			return
		}
		next(ctx)
	}}
	register(rt, op, func(ctx context.Context, in *In) (*Out, error) {
		x := exchangeOf(ctx)
		return f(reader.WithMeter(ctx, &x.claim), x.session.who.(Who), in)
	})
}

func admit[Who any](h *Handler, r *http.Request, to route) (err error) {
	x := exchangeOf(r.Context())
	if x.session, err = h.authenticate(r); err != nil {
		return err
	}
	if x.session.backend && !to.forBackend {
		return badToken("is the backend's, which may only report how an accepted action ended").problem()
	}
	if to.forBridge {
		if err := x.session.speakForCustomer(); err != nil {
			return err
		}
	}
	if c, ok := x.session.who.(okaygate.Customer); ok {
		c.AcceptLanguage = r.Header.Get("Accept-Language")
		x.session.who = c
	}
	if _, ok := x.session.who.(Who); !ok {
		return wrongKind[Who](x.session.who)
	}
	if share := x.session.share(); share != "" {
		longLived := to.forFile || strings.HasSuffix(r.Pattern, "/events") || r.Method == http.MethodGet && r.URL.Query().Has("wait")
		if x.place, err = h.capacity.acquire(share, longLived, to.forDecision); err != nil {
			return err
		}
		if x.claim = (claim{memory: h.memory, customer: share}); to.forFile {
			x.claim = h.fileClaim(share)
		}
	}
	if err := checkQuery(r.URL.RawQuery); err != nil || to.forFile || r.Method == http.MethodGet || r.Method == http.MethodHead {
		return err
	}
	return h.readBody(x, r)
}

// checkQuery refuses a query that huma would ignore, which would leave a list unfiltered.
func checkQuery(raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return newProblem(http.StatusUnprocessableEntity, "query: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 {
			return newProblem(http.StatusUnprocessableEntity, "query: %.40q is given twice", name)
		}
	}
	return nil
}

func (r route) operation() huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	return huma.Operation{
		Method: method, Path: path, OperationID: r.id, Summary: r.summary, DefaultStatus: r.status, Errors: r.errorStatuses,
		MaxBodyBytes: -1, BodyReadTimeout: -1, // huma gets the body from readBody
	}
}

func register[In, Out any](rt *router, op huma.Operation, f func(context.Context, *In) (*Out, error)) {
	op.Responses, op.Errors = errorResponses(rt.api.OpenAPI(), op), nil
	huma.Register(rt.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := f(ctx, in)
		if err != nil {
			return nil, rt.h.toProblem(ctx, err)
		}
		return out, nil
	})

	if rt.methods[op.Path] == nil {
		rt.mux.HandleFunc(op.Path, func(w http.ResponseWriter, _ *http.Request) {
			allowed := strings.Join(slices.Sorted(slices.Values(rt.methods[op.Path])), ", ")
			newProblem(http.StatusMethodNotAllowed, "this route takes only %s", allowed).with("Allow", allowed).write(w)
		})
	}
	rt.methods[op.Path] = append(rt.methods[op.Path], op.Method)
	if op.Method == http.MethodGet {
		rt.methods[op.Path] = append(rt.methods[op.Path], http.MethodHead)
	}
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux would redirect a path that is not clean, and the redirect would lose any prefix that
	// was stripped.
	switch p := r.URL.EscapedPath(); {
	case p == "/inbox/" || p == "/chat/": // people type these
		w.Header().Set("Location", ".."+path.Clean(p))
		w.WriteHeader(http.StatusSeeOther)
	case p != path.Clean("/"+p):
		noRoute(w, r)
	default:
		rt.mux.ServeHTTP(w, r)
	}
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	newProblem(http.StatusNotFound, "there is no route %.100q; /openapi.json lists them", r.URL.Path).write(w)
}

// routeOf returns the path of the pattern that a request matched, if any.
func routeOf(r *http.Request) string {
	if r.Pattern == "/" {
		return ""
	}
	return r.Pattern[strings.IndexByte(r.Pattern, ' ')+1:]
}

// A reply is a route's response, in the form that huma expects.
type reply[T any] struct{ Body T }

func newReply[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// rawResponse returns the response of a route that writes to the ResponseWriter itself.
func rawResponse(f http.HandlerFunc) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		f(w, r)
	}}
}
