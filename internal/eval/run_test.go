package eval_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/eval"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/simulate"
)

func TestAPassReportsTheRulesThatWereNotReached(t *testing.T) {
	t.Parallel()
	report, text := run(t, shopRunner(t), "backend: [{tool: list_orders}]\n"+change(t, refund, "    steps:", "      - {tool: lookup_stock, optional: true}\n    steps:"))
	inOrder(t, text, "s.yaml:1: no scenario used this reply", "okaygate.yaml:", "no scenario reached this rule of refund_order: args.cents > 50000",
		"of cancel_order: otherwise", "1 passed, 0 failed, 0 skipped. Rules reached: 1 of 13.", "scripted")
	if strings.Contains(text, "of refund_order: otherwise") || report.PassK != nil || report.Agent != (simulate.Spend{}) {
		t.Errorf("got %+v\n%s", report, text)
	}
}

func TestEachExpectationCanFail(t *testing.T) {
	t.Parallel()
	runner := shopRunner(t)
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"verdict: confirm", "verdict: review", []string{"s.yaml:12: calls", "expected  {tool: refund_order, verdict: review", `actual    {tool: refund_order, arguments: {cents: 500, order_id: "1"}, verdict: confirm`, "transcript", "customer  Refund $5.", "backend   GET /orders/1 -> 200"}},
		{"rule: otherwise", "rule: totals.today  >  5000", []string{"s.yaml:12: calls"}},
		{"confirm: true", "confirm: false", []string{"s.yaml:12: calls"}},
		{"confirm: true", "quorum: 1", []string{"s.yaml:12: calls"}},
		{"calls: [", "calls: [get_order, ", []string{"s.yaml:12: calls"}},
		{"state: waiting_customer", "state: idle", []string{"s.yaml:13: state", "idle", "waiting_customer"}},
		{"state: waiting_customer", "error: conflict", []string{"s.yaml:13: error", "conflict", "none"}},
		{"state: waiting_customer", "warnings: max_tokens", []string{"s.yaml:13: warnings", "max_tokens", "awaiting_customer"}},
		{"[{tool: refund_order, state: succeeded}]", "[]", []string{"s.yaml:17: actions", "expected  none", "state: succeeded"}},
		{"/orders/1/refunds", "/orders/1", []string{"s.yaml:18: writes", "/orders/1/refunds"}},
		{"body: {cents: 500}}]", `body: {cents: "500"}}]`, []string{"s.yaml:18: writes"}},
		{"body: {cents: 500}}]", "body: {cents: 500.00000000000000000001}}]", []string{"s.yaml:18: writes", "500.00000000000000000001"}},
		{"body: {cents: 500}}]", "body: {cents: 500, note: null}}]", []string{"s.yaml:18: writes"}},
		{"status: completed", "status: refused", []string{"s.yaml:19: status", "refused", "completed"}},
		{"IS  PAID", "Refund $5.", []string{"s.yaml:20: said", "It is paid."}},
		{"not_said: R-1", "not_said: [R-1, done]", []string{"s.yaml:21: not_said", "nothing with: done", "Done: Refund"}},
		{"model_told: R-1", "model_told: Refund $5.", []string{"s.yaml:22: model_told"}},
		{"model_not_told: Mug", "model_not_told: receipt", []string{"s.yaml:23: model_not_told"}},
		{"not_called: cancel_order", "not_called: refund_order", []string{"s.yaml:24: not_called"}},

		{"[It is paid.]", "[It is paid., And more.]", []string{"s.yaml:15: the model was never asked for this reply"}},
		{"[It is paid.]", "[]", []string{"s.yaml:14: the model was asked for a reply that this step lacks"}},
		{"arguments: {cents: 500}", "arguments: {cents: 501}", []string{`s.yaml:14: the backend has no reply for refund_order {"cents":500`}},
		{"times: 1", "times: 2", []string{"s.yaml:6: times", "2", "1"}},
		{"    steps:", "      - {tool: list_orders}\n    steps:", []string{"s.yaml:7: no request got this reply"}},
		{"confirm: refund_order", "confirm: cancel_order", []string{"s.yaml:14: this could not be done: there is no such action to confirm"}},
		{"confirm: refund_order", "approve: refund_order", []string{"s.yaml:14: this could not be done: conflict: the action is awaiting_customer"}},
	} {
		t.Run(c.to, func(t *testing.T) {
			_, text := run(t, runner, change(t, refund, c.from, c.to))
			inOrder(t, text, append(append([]string{"FAIL A refund"}, c.want...), "0 passed, 1 failed")...)
		})
	}
}

func TestOthersTextStaysTextInEachReport(t *testing.T) {
	t.Parallel()
	file := change(t, refund, "[It is paid.]", `["\e[2J]]></failure>\0\nok"]`) + "  - {name: Later, only: live, steps: [{say: Hi}], expect: {status: completed}}\n"
	report, text := run(t, shopRunner(t), file)
	if strings.ContainsAny(text, "\x1b\x00") || strings.Contains(text, "\nok\n") {
		t.Errorf("got %q", text)
	}
	var junit struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Skipped  int `xml:"skipped,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(assert.Must(report.JUnit()), &junit); err != nil || junit.Tests != 2 || junit.Failures != 1 || junit.Skipped != 1 || junit.Cases[1].Name != "Later" {
		t.Fatalf("got %+v, %v", junit, err)
	}
	inOrder(t, junit.Cases[0].Failure, "said", "expected", "]]></failure>")
}

const configWithSecrets = `
store: ${DATABASE_URL}
listen: ${LISTEN}
customers: {secret: "${CUSTOMER_SECRET}"}
reviewers:
  oidc: {issuer: "${ISSUER}", client_id: "${ID}", client_secret: "${SECRET}", redirect_url: "${HERE}/inbox/callback", groups: {staff: []}}
webhooks: [{url: "${SHOP_URL}/hook", secret: "${HOOK_SECRET}"}]
chatwoot: {url: "${CHATWOOT_URL}", token: "${CHATWOOT_TOKEN}", secret: "${CHATWOOT_SECRET}"}
model: {api_key: "${KEY}", base_url: "${GATEWAY}", headers: {X-Team: "${TEAM}"}}
tools:
  - name: credit
    description: Give credit.
    effect: write
    input: {type: object, properties: {id: {type: integer}}, required: [id]}
    http:
      method: POST
      url: ${SHOP_URL}/credits/{id}?key=${SHOP_KEY}
      headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
    authorize: customer.claims.org == 9007199254740993 && now < timestamp("2021-01-01T00:00:00Z")
    rules:
      - {when: 'args.id > ${LIMIT}', then: deny}
      - {then: allow}
`

const creditScenario = `customer: {id: "1", claims: {org: 9007199254740993}}
scenarios:
  - name: Credit
    now: 2020-12-31
    backend: [{tool: credit, body: "${NOT_A_VARIABLE}"}]
    steps:
      - {say: Credit., model: [{tool: credit, arguments: {id: 9007199254740993}}, Done.]}
      - {wait: 1d}
      - {say: Again., model: [{tool: credit, arguments: {id: 2}}, No.], expect: {calls: [{tool: credit, verdict: deny}]}}
    expect:
      writes: [{tool: credit, arguments: {id: 9007199254740993}, path: "/credits/9007199254740993?key=unset"}]
`

func TestAnOfflineRunNeedsOnlyTheVariablesThatDecideAConversation(t *testing.T) {
	t.Parallel()
	for _, secrets := range [][]string{nil, {"CUSTOMER_SECRET", "", "SHOP_URL", "", "SHOP_TOKEN", ""}} {
		if report, text := run(t, runnerFor(t, configWithSecrets, append(secrets, "LIMIT", "9007199254740993")...), creditScenario); report.Passed != 1 {
			t.Error(text)
		}
	}

	path := save(t, "okaygate.yaml", configWithSecrets)
	unset := func(backend eval.Backend, live bool) (names []string) {
		_, _, err := eval.FromConfig(path, env(), backend, live)
		for _, rest := range strings.Split(fmt.Sprint(err), "the variable ")[1:] {
			names = append(names, strings.Fields(rest)[0])
		}
		return names
	}
	got := fmt.Sprint(unset(eval.Mocked, false), unset(eval.Mocked, true), unset(eval.Real, false))
	if want := "[LIMIT] [GATEWAY KEY TEAM LIMIT] [SHOP_KEY SHOP_URL SHOP_TOKEN LIMIT]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyARunThatIsToldToCallsTheBackend(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	backend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer backend.Close()
	store := filepath.Join(t.TempDir(), "real.db")
	const key = "a-key-that-is-secret"
	variables := []string{"SHOP_URL", backend.URL, "SHOP_KEY", key, "SHOP_TOKEN", "dummy", "DATABASE_URL", store, "LIMIT", "1e20",
		"HOOK_SECRET", "whsec_" + strings.Repeat("AAAA", 8)}

	report, text := run(t, runnerFor(t, configWithSecrets, variables...), creditScenario)
	if inOrder(t, text, "key=[redacted]"); strings.Contains(text, key) || report.Failed != 1 {
		t.Error(text)
	}
	_, text = run(t, runnerFor(t, configWithSecrets, variables...), change(t, creditScenario, "    backend:", "    # backend:"))
	if inOrder(t, text, "the backend has no reply for credit"); requests.Load() != 0 {
		t.Errorf("the backend had %d requests", requests.Load())
	}

	online, _, err := eval.FromConfig(save(t, "okaygate.yaml", configWithSecrets), env(variables...), eval.Real, false)
	if err != nil {
		t.Fatal(err)
	}
	if report, text := run(t, online, creditScenario); report.Passed != 1 || requests.Load() != 1 {
		t.Errorf("the backend had %d requests\n%s", requests.Load(), text)
	}
	if _, err := os.Stat(store); err == nil {
		t.Error("the config's store was opened")
	}
}

func TestAWriteIsClassifiedByItsToolAsItIsInProduction(t *testing.T) {
	t.Parallel()
	runner := runnerFor(t, strings.ReplaceAll(string(shop.Config), "idempotent: true", "idempotent: false")+"\nlimits: {backend_bytes: 200}\n")
	file, _, _ := strings.Cut(refund, "\n    expect:")
	for reply, want := range map[string]string{
		"fault: unreachable":                 "{actions: [{tool: refund_order, state: failed}], writes: []}",
		"fault: drop":                        "{actions: [{tool: refund_order, state: unknown}], writes: [refund_order]}",
		"status: 503":                        "{actions: [{tool: refund_order, state: unknown}]}",
		"status: 302":                        "{actions: [{tool: refund_order, state: unknown}]}",
		"delay: 30s":                         "{actions: [{tool: refund_order, state: unknown}]}",
		"delay: 5s":                          "{actions: [{tool: refund_order, state: succeeded}]}",
		"status: 400, body: {error: Inside}": "{actions: [{tool: refund_order, state: failed}], model_not_told: Inside}",
		"body: " + strings.Repeat("x", 201):  "{model_told: too large to show}",
	} {
		if report, text := run(t, runner, change(t, file, "body: {receipt: R-1}", reply)+"\n    expect: "+want); report.Passed != 1 {
			t.Errorf("%.40s:\n%s", reply, text)
		}
	}
}

func TestTheLastTurnMayBeOfAnEarlierConversation(t *testing.T) {
	t.Parallel()
	text := change(t, refund, "      - confirm:", "      - {say: Hello, new_conversation: true, model: [{stop: refusal}], expect: {status: refused}}\n      - confirm:")
	if report, text := run(t, shopRunner(t), text); report.Passed != 1 {
		t.Error(text)
	}
}
