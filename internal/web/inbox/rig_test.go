package inbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
)

func TestMain(m *testing.M) { browsertest.Main(m) }

type order struct {
	ID       string `json:"id"`
	Customer string `json:"customer_id"`
	Item     string `json:"item"`
	Status   string `json:"status"`
	Total    int64  `json:"total_cents"`
}

type refund struct {
	Order  string   `json:"order_id"`
	Cents  int64    `json:"cents" minimum:"1" title:"Amount in cents" jsonschema:"In US cents."`
	Card   int64    `json:"card,omitzero"`
	Method string   `json:"method,omitzero" enum:"card,credit"`
	Note   string   `json:"note,omitzero"`
	Items  []string `json:"items,omitempty"`
}

// A rig is the whole server, mounted under a prefix, with one write tool. A refund of
// over 500.00 needs two reviewers from finance, and a smaller one needs any reviewer.
// A refund on the order "lost" gets no answer from the backend, and one on "small" needs only the customer.
type rig struct {
	*okaygate.Agent
	t     testing.TB
	api   *claudetest.API
	path  string // of the store, if it is SQLite
	inbox string // the inbox's URL

	mu     sync.Mutex
	status string
	paid   []string
}

func newRig(t testing.TB, change ...func(*server.Config, string)) *rig {
	path := filepath.Join(t.TempDir(), "test.db")
	r := newRigOn(t, sqlite.File(path), change...)
	r.path = path
	return r
}

func newRigOn(t testing.TB, store okaygate.Store, change ...func(*server.Config, string)) *rig {
	return newRigFrom(t, okaygate.Config{Store: store}, change...)
}

func newRigFrom(t testing.TB, agent okaygate.Config, change ...func(*server.Config, string)) *rig {
	r := &rig{t: t, api: claudetest.New(), status: "delivered"}
	r.api.Respond(func(claudetest.Request) claudetest.Reply { return claudetest.Say("I have passed that on.") })
	quiet := slog.New(slog.DiscardHandler)
	agent.Model, agent.Tools, agent.Logger, agent.Limits.CallWait = r.api.Model(), r.tools(), quiet, time.Minute
	r.Agent = assert.Must(okaygate.Open(t.Context(), agent))
	t.Cleanup(func() { _ = r.Close() })

	srv := httptest.NewUnstartedServer(nil)
	r.inbox = "http://" + srv.Listener.Addr().String() + "/support/inbox"
	cfg := server.Config{Agent: r.Agent, Customers: assert.Must(server.NewVerifier(server.JWT{Secret: strings.Repeat("s", 32)})), Logger: quiet}
	for _, f := range change {
		f(&cfg, r.inbox)
	}
	srv.Config.Handler = http.StripPrefix("/support", assert.Must(server.New(cfg)))
	srv.Start()
	t.Cleanup(srv.Close)
	return r
}

func (r *rig) tools() []okaygate.Tool {
	type request = okaygate.Request[refund, order]
	fetch := func(_ context.Context, id string) (order, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return order{id, "cus_1", "Espresso machine", r.status, 89_000}, nil
	}
	type byID struct {
		Order string `json:"order_id"`
	}
	return []okaygate.Tool{
		okaygate.NewTool("get_order", "Read an order.", okaygate.Read[byID]{Authorize: okaygate.Anyone[byID]},
			func(ctx context.Context, _ okaygate.Call, in byID) (order, error) { return fetch(ctx, in.Order) }),
		okaygate.NewTool("refund_order", "Refund an order.", okaygate.Write[refund, order]{
			SubjectID: func(_ okaygate.Customer, in refund) string { return in.Order },
			Subject:   fetch,
			Watch:     []string{"status"},
			Show:      []string{"item", "status", "total_cents"},
			Authorize: func(context.Context, request) (bool, error) { return true, nil },
			Totals:    []okaygate.Total[refund, order]{{Name: "today", Window: 24 * time.Hour, Amount: func(q request) int64 { return q.Args.Cents }}},
			Rules: func(q request) okaygate.Rule {
				switch {
				case q.Args.Cents > q.Subject.Total:
					return okaygate.Rule{Then: okaygate.Deny, Reason: "That is more than the order's total."}
				case q.Args.Order == "small":
					return okaygate.Rule{Then: okaygate.Confirm}
				case q.Subject.Status == "unreadable":
					panic("the rules can't read this status")
				case q.Args.Cents > 50_000:
					return okaygate.Rule{Name: "large", Then: okaygate.Review, Role: "finance", Quorum: 2, Reason: "It is over $500."}
				}
				return okaygate.Rule{Name: "any refund", Then: okaygate.Review, Reason: "Every refund is reviewed."}
			},
			Summary: func(q request) string { return fmt.Sprintf("Refund $%d on order %s", q.Args.Cents/100, q.Args.Order) },
		}, func(_ context.Context, _ okaygate.Call, in refund) (string, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.paid = append(r.paid, string(assert.Must(json.Marshal(in)))); in.Order == "lost" {
				return "", errors.New("the connection was reset")
			}
			return "receipt R-1", nil
		}),
	}
}

var anyReviewer = okaygate.Reviewer{Name: "test"}

// chat starts a conversation, and returns it once it is idle.
func (r *rig) chat(customer, text string, replies ...claudetest.Reply) okaygate.Conversation {
	ctx, who := r.t.Context(), okaygate.Customer{ID: customer}
	r.api.Script(replies...)
	id := assert.Must(r.Start(ctx, who)).ID
	assert.Must(r.Send(ctx, who, id, text))
	return r.waitIdle(id)
}

// waitIdle returns a conversation once the agent has stopped working on it.
func (r *rig) waitIdle(id string) okaygate.Conversation {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	c, err := r.Wait(ctx, anyReviewer, id)
	if err != nil {
		r.t.Fatalf("wait for conversation %s to become idle: %v", id, err)
	}
	return c
}

func (r *rig) requestRefund(arguments string) okaygate.Action {
	return r.chat("cus_1", "The machine arrived with a cracked tank. Can I have some money back?",
		claudetest.Use("get_order", `{"order_id":"1002"}`), claudetest.Use("refund_order", arguments)).Actions[0]
}

func (r *rig) approve(who okaygate.Reviewer, a okaygate.Action) {
	assert.Must(r.Decide(r.t.Context(), who, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest}))
	r.waitIdle(a.Conversation)
}

// assertRefunds checks every refund that the backend has received, once an action's turn has ended.
func (r *rig) assertRefunds(a okaygate.Action, want ...string) {
	r.t.Helper()
	r.waitIdle(a.Conversation)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.paid, want) {
		r.t.Fatalf("paid %q, want %q", r.paid, want)
	}
}

func (r *rig) token(name string, roles ...string) string {
	return assert.Must(r.AddReviewer(r.t.Context(), okaygate.Reviewer{Name: name, Roles: roles}))
}

// A client is an HTTP client that keeps cookies and runs no scripts.
type client struct {
	*rig
	http   *http.Client
	header http.Header
	last   *http.Response
	viewer string // from the last page that had a form
}

func (r *rig) client() *client {
	return &client{rig: r, http: &http.Client{Jar: assert.Must(cookiejar.New(nil))}, header: http.Header{}}
}

func (r *rig) signIn(name string, roles ...string) *client {
	c := r.client()
	c.post("/sign-in", 200, "token", r.token(name, roles...))
	return c
}

func (c *client) do(method, path string, status int, body string) page {
	c.t.Helper()
	req := assert.Must(http.NewRequestWithContext(c.t.Context(), method, c.inbox+path, strings.NewReader(body)))
	req.Header = c.header.Clone()
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	res, err := c.http.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	text := string(assert.Must(io.ReadAll(res.Body)))
	if c.last = res; res.StatusCode != status {
		c.t.Fatalf("%s %s: %d, want %d\n%s", method, path, res.StatusCode, status, text)
	}
	if found := viewerField.FindStringSubmatch(text); found != nil {
		c.viewer = found[1]
	}
	return page{c.t, html.UnescapeString(text)}
}

var viewerField = regexp.MustCompile(`name="viewer" value="(\w+)"`)

func (c *client) get(path string, status int) page {
	c.t.Helper()
	return c.do("GET", path, status, "")
}

func (c *client) post(path string, status int, fields ...string) page {
	c.t.Helper()
	form := url.Values{"viewer": {c.viewer}}
	for pair := range slices.Chunk(fields, 2) {
		form.Set(pair[0], pair[1])
	}
	return c.do("POST", path, status, form.Encode())
}

type page struct {
	t    testing.TB
	text string
}

// has checks that the page has some texts, in order.
func (p page) has(wants ...string) page {
	p.t.Helper()
	rest := p.text
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			p.t.Fatalf("the page lacks %q, or has it too early:\n%s", want, p.text)
		}
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.text, text) {
			p.t.Fatalf("the page has %q:\n%s", text, p.text)
		}
	}
	return p
}
