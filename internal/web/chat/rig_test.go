package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
)

const (
	secret = "a-secret-that-is-only-for-these-tests"
	prefix = "/help"

	// waitTimeout limits each wait. Only a failing test waits that long.
	waitTimeout = time.Minute

	scrollsSideways = `[...document.querySelectorAll("html, main")].some(e => e.scrollWidth > e.clientWidth)`

	// These selector prefixes lead from the shop's page into the widget, and into the chat's frame.
	widget = "okaygate-chat >>> "
	framed = widget + "iframe >>> "
)

var (
	ann = okaygate.Customer{ID: "ann"}
	sam = okaygate.Reviewer{Name: "sam"}
)

func TestMain(m *testing.M) { browsertest.Main(m) }

// A rig is a browser, okaygate under a prefix, and a shop on another site.
type rig struct {
	*browsertest.Page
	t         *testing.T
	api       *claudetest.API
	agent     *okaygate.Agent
	web, shop *httptest.Server
	shopURL   string

	agentConfig okaygate.Config
	config      server.Config
	help        *help.Centre

	lookups sync.WaitGroup // blocks the refund's gate

	mu          sync.Mutex
	token       string           // the token that the shop returns
	tokenURL    http.HandlerFunc // answers in place of the shop's token URL
	revoked     map[string]bool
	interceptor interceptor
	urls        []string
	signIns     []string // the query of each visit to the shop's sign-in page
	refunded    []int64
}

// An interceptor handles requests between the browser and okaygate.
type interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

func newRig(t *testing.T, change ...func(*rig)) *rig {
	t.Helper()
	t.Parallel()
	return newRigWith(t, browsertest.New(t), change...)
}

// newRigWith takes no page for a test that has another browser.
func newRigWith(t *testing.T, page *browsertest.Page, change ...func(*rig)) *rig {
	t.Helper()
	r := &rig{Page: page, t: t, api: claudetest.New(), token: sign("ann"), revoked: map[string]bool{}}
	r.api.Respond(func(claudetest.Request) claudetest.Reply { return claudetest.Say("Noted.") })
	r.shop = httptest.NewUnstartedServer(http.HandlerFunc(r.serveShop))
	r.shopURL = strings.Replace("http://"+r.shop.Listener.Addr().String(), "127.0.0.1", "localhost", 1)

	quiet := slog.New(slog.DiscardHandler)
	r.agentConfig = okaygate.Config{
		Model: r.api.Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Tools: []okaygate.Tool{r.refundTool(0)}, Logger: quiet,
	}
	r.config = server.Config{Customers: assert.Must(server.NewVerifier(server.JWT{Secret: secret})), Origins: []string{r.shopURL}, Logger: quiet}
	for _, f := range change {
		f(r)
	}
	r.web = httptest.NewUnstartedServer(nil)
	r.agentConfig.PublicURL = "http://" + r.web.Listener.Addr().String() + prefix
	r.agent = assert.Must(okaygate.Open(t.Context(), r.agentConfig))
	r.config.Agent = r.agent
	handler := assert.Must(server.New(r.config))
	r.web.Config.Handler = r.proxy(http.StripPrefix(prefix, r.help.Mount(handler)))
	r.web.Start()
	r.shop.Start()

	t.Cleanup(func() {
		handler.Drain()
		r.web.Close()
		r.shop.Close()
		assert.Equal(t, "closing the agent", r.agent.Close(), nil)
		for _, url := range r.urls {
			if strings.Contains(url, "eyJ") {
				t.Errorf("a token is in %s", url)
			}
		}
	})
	return r
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) proxy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var intercept interceptor
		r.locked(func() {
			intercept, r.urls = r.interceptor, append(r.urls, req.RequestURI, req.Referer())
			if r.revoked[req.Header.Get("Authorization")] {
				req.Header.Set("Authorization", "Bearer "+signUntil("ann", time.Now().Add(-time.Hour)))
			}
		})
		switch {
		case !strings.HasPrefix(req.URL.Path, prefix):
			r.serveShop(w, req)
		case intercept != nil:
			intercept(w, req, next)
		default:
			next.ServeHTTP(w, req)
		}
	})
}

// intercept sends the requests whose path ends in suffix to m. It replaces the previous interceptor.
func (r *rig) intercept(suffix string, m interceptor) {
	r.locked(func() {
		r.interceptor = func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if strings.HasSuffix(req.URL.Path, suffix) {
				m(w, req, next)
			} else {
				next.ServeHTTP(w, req)
			}
		}
	})
}

func (r *rig) stopIntercepting() { r.locked(func() { r.interceptor = nil }) }

func unavailable(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

// loseReply lets a request take effect, and then answers like a proxy that timed out.
func loseReply(w http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusBadGateway)
}

// serveShop serves a site with a strict policy of its own.
func (r *rig) serveShop(w http.ResponseWriter, req *http.Request) {
	attributes := `data-token-url="token"`
	switch req.URL.Path {
	case "/token":
		r.serveToken(w, req)
		return
	case "/sign-in":
		r.serveSignIn(w, req)
		return
	case "/shop.css":
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, "body { margin: 40px; font-family: serif } button { color: red !important } #box { max-width: 500px; height: 600px }")
		return
	case "/inline":
		attributes += ` data-target="#box"`
	case "/function":
		attributes = `data-token-function="supportToken"`
	case "/guests":
		attributes += ` data-sign-in-url="login"`
	case "/login":
		r.signIn(sign("ann"))
		http.Redirect(w, req, req.FormValue("return_to"), http.StatusSeeOther)
		return
	}
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; script-src %[1]s; frame-src %[1]s; connect-src 'self'; style-src 'self'; img-src data:; require-trusted-types-for 'script'", r.web.URL))
	_, _ = fmt.Fprintf(w, `<!doctype html><link rel=icon href=data:,><link rel=stylesheet href=shop.css>
		<script src="%s/widget.js?%s" %s defer></script><h1>A shop</h1><div id=box></div>`, r.web.URL+prefix, req.URL.Query().Encode(), attributes)
}

func (r *rig) serveToken(w http.ResponseWriter, req *http.Request) {
	var token string
	var replacement http.HandlerFunc
	r.locked(func() { token, replacement = r.token, r.tokenURL })
	if replacement != nil {
		replacement(w, req)
		return
	}
	writeToken(w, token)
}

func writeToken(w http.ResponseWriter, token string) {
	if token == "" {
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = fmt.Fprintln(w, token)
}

type refund struct {
	Order string `json:"order"`
	Cents int64  `json:"cents"`
	Note  string `json:"note,omitempty"`
}

// refundTool needs the customer's confirmation, and from $50 a review too.
func (r *rig) refundTool(expires time.Duration) okaygate.Tool {
	type request = okaygate.Request[refund, string]
	return okaygate.NewTool("refund_order", "Refund an order.", okaygate.Write[refund, string]{
		Expires:   expires,
		SubjectID: func(_ okaygate.Customer, in refund) string { return in.Order },
		Subject: func(context.Context, string) (string, error) {
			r.lookups.Wait()
			return "ann", nil
		},
		Authorize: func(_ context.Context, q request) (bool, error) { return q.Subject == q.Customer.ID, nil },
		Summary: func(q request) string {
			return fmt.Sprintf("Refund $%d.%02d on order %s", q.Args.Cents/100, q.Args.Cents%100, q.Args.Order)
		},
		Rules: func(q request) okaygate.Rule {
			if q.Args.Cents >= 5000 {
				return okaygate.Rule{Then: okaygate.Review, Confirm: true}
			}
			return okaygate.Rule{Then: okaygate.Confirm}
		},
	}, func(_ context.Context, _ okaygate.Call, in refund) (string, error) {
		r.locked(func() { r.refunded = append(r.refunded, in.Cents) })
		return "paid", nil
	})
}

func useRefund(cents int64) claudetest.Reply {
	return claudetest.Use("refund_order", fmt.Sprintf(`{"order":"1001","cents":%d}`, cents))
}

func (r *rig) assertRefunds(want ...int64) {
	r.t.Helper()
	r.locked(func() { assert.Equal(r.t, "the refunds", r.refunded, want) })
}

// openChat opens the standalone chat page as Ann.
func (r *rig) openChat() {
	r.t.Helper()
	r.Go(r.web.URL + prefix + "/chat#token=" + sign("ann"))
}

// say types a message into the standalone chat, and scripts the model's replies.
func (r *rig) say(text string, replies ...claudetest.Reply) {
	r.t.Helper()
	r.api.Script(replies...)
	r.Fill("#text", text)
	r.Press("\r")
}

// waitGone waits until nothing in the standalone chat matches selector.
func (r *rig) waitGone(selector string) {
	r.t.Helper()
	r.Text("body:not(:has(" + selector + "))")
}

// assertTexts checks the text of everything that matches, in the standalone chat.
func (r *rig) assertTexts(selector string, want ...string) {
	r.t.Helper()
	var got []string
	list := r.Eval(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText)", selector))
	assert.Equal(r.t, "decoding "+list, json.Unmarshal([]byte(list), &got), nil)
	assert.Equal(r.t, selector, got, append([]string{}, want...))
}

// latestConversation returns Ann's newest conversation, once it is idle.
func (r *rig) latestConversation() okaygate.Conversation {
	all := assert.Must(r.agent.Conversations(r.t.Context(), ann, okaygate.ConversationFilter{}))
	return r.waitIdle(ann, all[len(all)-1].ID)
}

// waitIdle returns a conversation once the agent has stopped working on it.
func (r *rig) waitIdle(customer okaygate.Customer, id string) okaygate.Conversation {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	c, err := r.agent.Wait(ctx, customer, id)
	if err != nil {
		r.t.Fatalf("wait for conversation %s to become idle: %v", id, err)
	}
	return c
}

// assertStored checks Ann's messages in her newest conversation.
func (r *rig) assertStored(want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.latestConversation().Messages {
		if m.Role == okaygate.RoleCustomer {
			got = append(got, m.Text)
		}
	}
	assert.Equal(r.t, "the stored messages", got, want)
}

// review decides the newest action as Sam.
func (r *rig) review(choice okaygate.Choice) {
	actions := r.latestConversation().Actions
	a := actions[len(actions)-1]
	choice.Digest = a.Digest
	assert.Must(r.agent.Decide(r.t.Context(), sam, a.ID, choice))
}

// stalledReply returns a reply that stops after two words, until resume is called.
func stalledReply(text string) (_ claudetest.Reply, resume func()) {
	resumed, reply := make(chan struct{}), claudetest.Say(text)
	reply.StallAfter, reply.Resume = 4, resumed
	return reply, func() { close(resumed) }
}

// checkLayout checks that the page never scrolls sideways, wide or narrow.
// It also saves light and dark screenshots, if they are wanted.
func (r *rig) checkLayout(name string) {
	r.t.Helper()
	for _, width := range []int{360, 1280} {
		r.Resize(width, 800)
		assert.Equal(r.t, name+" scrolls sideways", r.Eval(scrollsSideways), "false")
		for _, dark := range []bool{true, false} {
			r.Dark(dark)
			r.Shot(fmt.Sprintf("chat-%s-%d-%s", name, width, map[bool]string{true: "dark", false: "light"}[dark]))
		}
	}
}

func sign(customer string) string { return signUntil(customer, time.Now().Add(time.Hour)) }

func signUntil(customer string, end time.Time) string {
	claims := jwt.MapClaims{"sub": customer, "exp": end.Unix()}
	return assert.Must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret)))
}
