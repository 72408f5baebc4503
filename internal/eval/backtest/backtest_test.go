package backtest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/eval/backtest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/sqlite"
)

var staff = okaygate.Reviewer{Name: "sam"}

// A history is made by the example shop's agent, as it is configured.
type history struct {
	t        testing.TB
	ctx      context.Context
	api      *claudetest.API
	agent    *okaygate.Agent
	path     string // of the store
	url      string
	requests atomic.Int64
	customer okaygate.Customer
	chat     string
}

func newHistory(t *testing.T) *history {
	t.Helper()
	t.Parallel()
	return startHistory(t)
}

func startHistory(t testing.TB) *history {
	t.Helper()
	h := &history{t: t, ctx: t.Context(), api: claudetest.New(), path: filepath.Join(t.TempDir(), "test.db")}
	h.api.Respond(func(claudetest.Request) claudetest.Reply { return claudetest.Say("Noted.") })
	backend := assert.Must(shop.Open(filepath.Join(t.TempDir(), "shop.json"))).API(shop.DefaultToken)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	h.agent, h.customer = h.open(false), okaygate.Customer{ID: shop.CustomerID}
	h.newChat()
	return h
}

// open makes an agent from the shop's config, with pairs of old and new text replaced.
func (h *history) open(passive bool, edits ...string) *okaygate.Agent {
	h.t.Helper()
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(string(shop.Config), edits[i]) {
			h.t.Fatalf("the shop's config has no %q", edits[i])
		}
	}
	text := strings.NewReplacer(edits...).Replace(string(shop.Config))
	text = strings.ReplaceAll(text, "${SHOP_URL:-http://127.0.0.1:8081}", h.url)
	cfg := assert.Must(config.Parse("okaygate.yaml", []byte(text), func(string) (string, bool) { return "", false })).Agent
	cfg.Model, cfg.Store, cfg.Passive, cfg.Logger = h.api.Model(), sqlite.File(h.path), passive, slog.New(slog.DiscardHandler)
	cfg.Limits.MessagesPerMinute, cfg.Limits.CallWait = 1000, time.Minute
	agent := assert.Must(okaygate.Open(h.ctx, cfg))
	h.t.Cleanup(func() { _ = agent.Close() })
	return agent
}

func (h *history) newChat() { h.chat = assert.Must(h.agent.Start(h.ctx, h.customer)).ID }

func arguments(order string, cents int) string {
	return fmt.Sprintf(`{"order_id":%q,"cents":%d}`, order, cents)
}

// call returns the conversation's last action, if it has one.
func (h *history) call(arguments string) okaygate.Action {
	h.api.Script(claudetest.Use("refund_order", arguments))
	assert.Must(h.agent.Send(h.ctx, h.customer, h.chat, "Please."))
	actions := append([]okaygate.Action{{}}, assert.Must(h.agent.Wait(h.ctx, staff, h.chat)).Actions...)
	return actions[len(actions)-1]
}

func (h *history) refund(cents int) okaygate.Action {
	return h.call(arguments("1002", cents))
}

func (h *history) decide(a okaygate.Action, choice okaygate.Choice) {
	var who okaygate.Person = staff
	if a.State == okaygate.AwaitingCustomer {
		who = h.customer
	}
	choice.Digest = a.Digest
	assert.Must(h.agent.Decide(h.ctx, who, a.ID, choice))
	assert.Must(h.agent.Wait(h.ctx, staff, h.chat))
}

func (h *history) approve(a okaygate.Action) { h.decide(a, okaygate.Choice{Verdict: okaygate.Approve}) }

func (h *history) reject(a okaygate.Action) {
	h.decide(a, okaygate.Choice{Verdict: okaygate.Reject, Reason: "Not damaged."})
}

func (h *history) edit(a okaygate.Action, cents int) {
	h.decide(a, okaygate.Choice{Verdict: okaygate.Approve, Arguments: json.RawMessage(arguments("1002", cents))})
}

func (h *history) run(since time.Time, edits ...string) *backtest.Report {
	h.t.Helper()
	before := h.requests.Load()
	engine := sealed.Unwrap(h.open(true, edits...))
	report := assert.Must(backtest.Run(h.ctx, engine.Tools, engine.Admin.Histories, since, time.Time{}))
	if h.requests.Load() != before {
		h.t.Error("the back-test called the backend")
	}
	return report
}

// expect compares a report with lines that each have a kind, an amount, and the new verdict or the
// reason why there is none.
func (h *history) expect(r *backtest.Report, want ...string) {
	h.t.Helper()
	var got []string
	list := func(kind string, findings []backtest.Finding) {
		for _, f := range findings {
			var in struct{ Cents int }
			_ = json.Unmarshal(f.Arguments, &in)
			got = append(got, fmt.Sprintf("%s %d: %v%s", kind, in.Cents, f.Now, f.Unjudged))
		}
	}
	list("unseen", r.Unseen)
	list("denied", r.Denied)
	list("admitted", r.Admitted)
	list("saved", r.ReviewsSaved)
	list("added", r.ReviewsAdded)
	list("changed", r.Changed)
	list("unjudged", r.Unjudged)
	same := len(got) == len(want) && r.Calls == r.Unchanged+len(got)
	for i := 0; same && i < len(got); i++ {
		same = strings.HasPrefix(got[i], want[i])
	}
	if !same {
		h.t.Errorf("of %d calls, %d unchanged, and:\n%s\nwant:\n%s", r.Calls, r.Unchanged, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (h *history) backtest(edits ...string) *backtest.Report { return h.run(time.Time{}, edits...) }

const (
	limit     = "totals.today > 5000"
	watch     = "watch: [status, refunded_cents]"
	otherwise = "than $50.\n      - then: confirm"
	allowed   = "than $50.\n      - then: allow"
)

func TestTheSameConfigChangesNothing(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h, rng := newHistory(t), rand.New(rand.NewPCG(seed, 0))
			const calls = 20
			for range calls {
				if rng.IntN(5) == 0 {
					h.newChat()
				}
				a := h.call(arguments([]string{"1001", "1002"}[rng.IntN(2)], []int{0, 500, 900, 3000, 6000}[rng.IntN(5)]))
				switch n := rng.IntN(6); {
				case a.State != okaygate.AwaitingCustomer && a.State != okaygate.AwaitingReview, n == 0:
				case n <= 2:
					h.reject(a)
				case n == 3 && a.State == okaygate.AwaitingReview:
					h.edit(a, 1+rng.IntN(400))
				default:
					h.approve(a)
				}
			}
			r := h.backtest()
			if h.expect(r); r.Calls != calls {
				t.Errorf("it looked at %d calls of %d", r.Calls, calls)
			}
		})
	}
}

func TestALooserLimitShowsWhatReviewersStopped(t *testing.T) {
	h := newHistory(t)
	h.approve(h.refund(6000))
	h.reject(h.refund(7000))
	h.edit(h.refund(8000), 100)
	r := h.backtest(limit, "totals.today > 40000")
	h.expect(r, "unseen 7000: confirm", "unseen 8000: confirm", "saved 6000: confirm")
	if got := r.Unseen[0].Overruled; got != "rejected by sam: Not damaged." {
		t.Errorf("overruled = %q", got)
	}
	// A write that is now a read passes no rules at all.
	text := string(shop.Config)
	gated := text[strings.Index(text, "    subject:\n"):strings.Index(text, "  - name: cancel_order")]
	titles := text[strings.Index(text, "messages:"):strings.Index(text, "\ntools:")]
	h.expect(h.backtest("order.\n    effect: write\n    idempotent: true", "order.\n    effect: read", gated, "    authorize: anyone\n", titles, ""),
		"unseen 7000: allow", "unseen 8000: allow", "saved 6000: allow")
}

func TestTotalsAreWorkedOutAgainInTimeOrder(t *testing.T) {
	h := newHistory(t)
	h.approve(h.refund(1000))
	h.approve(h.refund(3000))
	h.newChat()
	last := h.refund(2000) // 6,000 in all
	h.approve(last)

	h.expect(h.backtest(limit, "totals.today > 3500"), "added 3000: review")
	// What is denied no longer counts.
	h.expect(h.backtest("args.cents > subject.total_cents - subject.refunded_cents", "args.cents == 3000"), "denied 3000: deny", "saved 2000: confirm")
	// A total that is new counts what was done before it existed.
	h.expect(h.backtest("today: {sum: args.cents", "times: {sum: '1'", limit, "totals.times > 1"), "added 3000: review")
	// Calls before the period are not listed, but they count.
	r := h.run(last.CreatedAt, limit, "totals.today == 6000", "reason: The day's", "role: finance\n        reason: The day's")
	if h.expect(r, "changed 2000: review by finance"); r.Calls != 1 {
		t.Errorf("the period has %d calls", r.Calls)
	}
}

func TestAnEditCountsAsItWasEdited(t *testing.T) {
	h := newHistory(t)
	a := h.refund(9000)
	h.edit(a, 100)
	h.approve(assert.Must(h.agent.Action(h.ctx, staff, a.ID))) // at that amount, the customer is asked
	h.approve(h.refund(200))
	h.expect(h.backtest("args.cents > subject.total_cents - subject.refunded_cents", "args.cents == 200 && totals.today == 300"), "denied 200: deny")
}

func TestWhatWouldHaveRunCountsAndWhatMightIsNotGuessed(t *testing.T) {
	h := newHistory(t)
	h.reject(h.refund(7000))
	h.reject(h.refund(4000))
	h.expect(h.backtest(limit, "totals.today > 10000", otherwise, allowed), "unseen 7000: allow", "changed 4000: review")
	// The customer was never asked to confirm the first.
	h.expect(h.backtest(limit, "totals.today > 10000"), "unseen 7000: confirm", "unjudged 4000: It is review if act_")
}

func TestADenialIsCheckedAgainOnTheSubjectThatItSaw(t *testing.T) {
	h := newHistory(t)
	h.call(arguments("1001", 2500))
	h.call(arguments("2001", 100))
	h.expect(h.backtest("> subject.total_cents", "> 100 + subject.total_cents"),
		"admitted 2500: confirm", "unjudged 100: Its subject was not recorded")
}

func TestTheWholeGateIsReplayed(t *testing.T) {
	h := newHistory(t)
	h.approve(h.refund(1000))
	for _, tt := range []struct{ old, new, want string }{
		{"minimum: 1}", "minimum: 1, maximum: 999}", "denied 1000: deny"},
		{"result.customer_id == customer.id", "result.item == 'Kettle'", "denied 1000: deny"},
		{"refund_order", "pay_back", "denied 1000: deny"},
		{"tools:", "review_all: true\ntools:", "added 1000: confirm and review"},
		{otherwise, allowed, "changed 1000: allow"},
		{limit, "subject.fraud_score > 5", "unjudged 1000: A rule or total can't be evaluated"},
		{"subject.customer_id == customer.id", "subject.owner == customer.id", "unjudged 1000: It can't be evaluated"},
		{"{order_id: args.order_id}", "{order_id: args.order_id + '0'}", "unjudged 1000: The candidate would fetch another"},
		{watch, "with: {stock: {tool: lookup_stock, arguments: {sku: '\"MUG-1\"'}}}\n      " + watch, "unjudged 1000: The candidate would fetch another"},
		{watch + "\n    authorize: ", "with: {item: 'subject.?item.orValue(\"\")'}\n    authorize: subject.item != \"\" && ", "unjudged 1000: It can't be evaluated"},
		{watch + "\n    authorize: ", "with: {big: subject.total_cents > 100}\n    authorize: subject.big == false && ", "denied 1000: deny"},
	} {
		h.expect(h.backtest(tt.old, tt.new), tt.want)
	}
}

func TestALowerQuorumShowsWhatTheSecondReviewerStopped(t *testing.T) {
	h := newHistory(t)
	a := h.refund(60000)
	h.approve(a)
	assert.Must(h.agent.Decide(h.ctx, okaygate.Reviewer{Name: "kim"}, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest}))
	h.reject(assert.Must(h.agent.Action(h.ctx, staff, a.ID)))
	h.refund(100)

	h.expect(h.backtest())
	// It would have run, so it counts.
	h.expect(h.backtest("quorum: 2", "quorum: 1", "args.cents > subject.total_cents - subject.refunded_cents", "totals.today == 60100"),
		"unseen 60000: confirm and review", "denied 100: deny")
}

func TestACardThatWouldNotBeReplacedIsUncertain(t *testing.T) {
	h := newHistory(t)
	h.refund(3000)
	h.approve(h.refund(4000)) // which withdraws the first
	h.newChat()
	h.refund(2500)
	h.expect(h.backtest())
	h.expect(h.backtest("args.cents > subject.total_cents - subject.refunded_cents", "args.cents == 4000"),
		"denied 4000: deny", "unjudged 2500: It is review if act_")
}

func TestACardThatWouldBeReplacedIsUncertain(t *testing.T) {
	h := newHistory(t)
	a := h.call(arguments("1001", 2000))
	h.call(arguments("1001", 2500)) // more than the order came to
	h.approve(a)
	h.refund(3500)
	h.expect(h.backtest("> subject.total_cents", "> 100 + subject.total_cents"),
		"admitted 2500: confirm", "unjudged 3500: It is review if call_")
}

func TestASharedBudgetIsCheckedOverAllCustomers(t *testing.T) {
	h := newHistory(t)
	h.approve(h.refund(3000))
	h.customer = okaygate.Customer{ID: "cus_other"}
	h.newChat()
	h.approve(h.call(arguments("2001", 1500)))
	h.customer = okaygate.Customer{ID: shop.CustomerID}
	h.newChat()
	h.approve(h.refund(1000))

	h.expect(h.backtest())
	h.expect(h.backtest("window: 24h}", `window: 24h, per: '"everyone"'}`), "added 1000: review")
}
