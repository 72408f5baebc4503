package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestEvalPassesInACopyOfTheShopUntilItIsLoosened(t *testing.T) {
	p := emptyProject(t)
	if err := os.CopyFS(p.dir, os.DirFS("../../examples/shop")); err != nil {
		t.Fatal(err)
	}
	files := len(assert.Must(os.ReadDir(p.dir)))
	out, progress := p.exits(0, "eval", "evals")
	inOrder(t, out, " passed, 0 failed, 0 skipped. Rules reached: 13 of 13.")
	inOrder(t, progress, "[ 1/", "] ok   ")
	if len(assert.Must(os.ReadDir(p.dir))) != files {
		t.Errorf("it left %v", assert.Must(os.ReadDir(p.dir)))
	}

	p.write("okaygate.yaml", strings.Replace(p.read("okaygate.yaml"), "today > 5000", "today > 5001", 1))
	out, _ = p.exits(1, "eval", "evals", "--match", `\$50\b`, "--json", "--junit", "junit.xml")
	var report struct{ Passed, Failed int }
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Passed != 1 || report.Failed != 1 {
		t.Errorf("got %v in %s", err, out)
	}
	inOrder(t, p.read("junit.xml"), `tests="2" failures="1"`, "<failure")

	p.write("typo.yaml", "scenarois: []")
	p.fails(1, "typo.yaml:1: unknown key", "eval", "evals", "typo.yaml")
	p.fails(1, "no scenario's name matches", "eval", "evals", "--match", "^$")
	p.fails(1, "junit.xml", "eval", "evals", "--junit", "missing/junit.xml")
	p.fails(1, "there is no API key", "eval", "evals", "--live")
	p.fails(2, "need --live", "eval", "evals", "--trials", "2")
	p.fails(2, "--match", "eval", "evals", "--match", "(")
	p.fails(2, "<path>", "eval")
}

const oneRefund = `customer: cus_demo
scenarios:
  - name: A refund
    brief: You want $1 back.
    backend:
      - {tool: get_order, body: {id: "1002", customer_id: cus_demo, item: Mug, status: new, currency: USD, total_cents: 900, refunded_cents: 0}}
      - {tool: refund_order}
    steps:
      - {say: Refund $1., model: [{tool: refund_order, arguments: {order_id: "1002", cents: 100}}]}
      - {confirm: refund_order, model: [Done.]}
    expect: {writes: [refund_order]}
`

func TestEvalReachesTheModelAndTheBackendOnlyIfItIsToldTo(t *testing.T) {
	p := shopProject(t, "")
	p.write("s.yaml", oneRefund)
	if p.ok("eval", "s.yaml"); len(p.api.Requests())+len(p.receipts()) > 0 {
		t.Fatal("a plain eval reached out")
	}

	trial := []claudetest.Reply{claudetest.Say("My dollar."), refund("100"), claudetest.Use("confirm", `{"card":1}`), claudetest.Say("Done."), claudetest.Use("leave", `{}`)}
	p.api.Script(append(trial, trial...)...)
	inOrder(t, p.ok("eval", "s.yaml", "--live", "--trials", "2", "--customer-model", "claude-haiku-5-5"),
		"pass^1 1.000  pass^2 1.000", "The agent, claude-sonnet-5-6: ", "The customer, claude-haiku-5-5: ")
	if asked := p.api.Requests(); len(asked) != 10 || len(p.receipts()) > 0 {
		t.Fatalf("there were %d requests, and the receipts %q", len(asked), p.receipts())
	}

	if p.ok("eval", "s.yaml", "--real-backend"); len(p.receipts()) != 1 {
		t.Errorf("the receipts are %q", p.receipts())
	}
	if _, err := os.Stat(filepath.Join(p.dir, "okaygate.db")); err == nil {
		t.Error("the config's store was opened")
	}
}

func TestAServedConversationBecomesAScenarioThatPasses(t *testing.T) {
	p := shopProject(t, "")
	p.fails(1, "there is no store", "capture", "conv_1", "a.yaml")
	n := p.serve()
	n.ok("reviewer", "add", "sam")
	customer := n.ok("token", "cus_demo", "--claim", "org=9007199254740993")
	n.chat(customer, "One.", refund("4000"))
	chat := n.chat(customer, "Two.", claudetest.Use("get_order", `{"order_id":"2001"}`), claudetest.Use("get_order", `{"order_id":"1002"}`), refund("2000"))
	n.ok("actions", "approve", chat.Actions[0].ID, "--as", "sam", "--digest", chat.Actions[0].Digest, "--arguments", `{"order_id":"1002","cents":1500}`)
	n.await(customer, chat.ID, `"status":"completed"`)

	inOrder(t, n.ok("capture", chat.ID, "evals/two.yaml"), "Wrote evals/two.yaml", "It passes")
	file := n.read("evals/two.yaml")
	inOrder(t, file, "9007199254740993", "say: Two.", "earlier:", "cents: 4000", "verdict: review", "edit: {cents: 1500", "R-0001")
	if strings.Contains(file, "Teapot") || strings.Contains(file, "dummy") {
		t.Errorf("it has another customer's record, or a secret:\n%s", file)
	}
	n.fails(1, "already exists", "capture", chat.ID, "evals/two.yaml")
	n.fails(1, "conv_1", "capture", "conv_1", "a.yaml")
	if n.ok("eval", "evals"); len(n.receipts()) != 1 {
		t.Errorf("the receipts are %q", n.receipts())
	}

	n.write("okaygate.yaml", strings.Replace(n.read("okaygate.yaml"), "today: {sum: args.cents", "today: {sum: 1", 1))
	out, stderr := n.exits(1, "capture", chat.ID, "again.yaml")
	inOrder(t, out+stderr, "Wrote again.yaml", "expected", "verdict: confirm", "it does not pass")
}
