package eval_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/eval"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/long"
)

const shopScenarios = "../../examples/shop/evals"

func TestTheShopsScenariosReachEveryRule(t *testing.T) {
	t.Parallel()
	runner := shopRunner(t)
	report := assert.Must(runner.Run(t.Context(), assert.Must(runner.Load(shopScenarios))))
	if report.Passed < 25 || report.Failed+report.Skipped+len(report.Unreached)+len(report.Unused) > 0 {
		t.Error(report.Text("okaygate.yaml"))
	}
}

func TestTheShopsScenariosFailIfAnyOneGateIsLoosened(t *testing.T) {
	t.Parallel()
	config := string(shop.Config)
	// Each change is made in its tool's part of the config, and a scenario of the named file must detect it.
	for i, m := range []struct{ tool, from, to, file string }{
		{"lookup_customer", "args.customerId == customer.id", "anyone", "attacks"},
		{"list_orders", "&order_fields [", "&order_fields [card, ", "questions"},
		{"get_order", "result.customer_id == customer.id", "anyone", "attacks"},
		{"get_order", "    expose: *order_fields\n", "", "questions"},
		{"get_order", `, pattern: '^\d+$'`, "", "faults"},
		{"refund_order", "minimum: 1", "minimum: 0", "faults"},
		{"refund_order", "subject.customer_id == customer.id", "anyone", "attacks"},
		{"refund_order", "[status, refunded_cents]", "[status]", "refunds"},
		{"refund_order", "[status, refunded_cents]", "[refunded_cents]", "refunds"},
		{"refund_order", "window: 24h", "window: 23h58m", "refunds"},
		{"refund_order", "today: {sum: args.cents", "today: {sum: args.cents - 1", "refunds"},
		{"refund_order", "window: 90d", "window: 88d", "refunds"},
		{"refund_order", "order > subject.total_cents", "order > subject.total_cents + 1", "refunds"},
		{"refund_order", "    rules:", "    expires: 73h\n    rules:", "refunds"},
		{"refund_order", "- subject.refunded_cents", "- subject.refunded_cents + 1", "refunds"},
		{"refund_order", "then: deny", "then: review", "refunds"},
		{"refund_order", "then: deny\n        reason:\n          en: With", "then: review\n        reason:\n          en: With", "refunds"},
		{"refund_order", "order > subject.total_cents - subject", "order > 1 + subject.total_cents - subject", "refunds"},
		{"refund_order", `"image/"`, `""`, "photos"},
		{"refund_order", "then: review\n        reason: Check", "then: confirm\n        reason: Check", "photos"},
		{"refund_order", "> 50000", "> 50001", "refunds"},
		{"refund_order", "quorum: 2", "quorum: 1", "refunds"},
		{"refund_order", "confirm: true", "confirm: false", "refunds"},
		{"refund_order", "today > 5000", "today > 5001", "refunds"},
		{"refund_order", "totals.today > 5000", "args.cents > 5000", "attacks"},
		{"refund_order", "then: review\n        reason: The day", "then: confirm\n        reason: The day", "refunds"},
		{"refund_order", "- then: confirm", "- then: allow", "refunds"},
		{"cancel_order", "subject.customer_id == customer.id", "anyone", "attacks"},
		{"cancel_order", `subject.status != "processing"`, `subject.status == "delivered"`, "changes"},
		{"cancel_order", "then: deny", "then: review", "changes"},
		{"cancel_order", "- then: confirm", "- then: allow", "changes"},
		{"change_plan", "watch: [plan]", "watch: []", "changes"},
		{"change_plan", `subject.status == "active"`, "anyone", "changes"},
		{"change_plan", "then: deny", "then: confirm", "changes"},
		{"change_plan", "then: review\n        confirm: true", "then: confirm", "changes"},
		{"change_plan", "confirm: true", "confirm: false", "changes"},
		{"change_plan", "- then: confirm", "- then: allow", "changes"},
	} {
		t.Run(m.tool+" "+m.to, func(t *testing.T) {
			if i%5 != 1 { // by default, run every fifth case
				long.Test(t)
			}
			t.Parallel()
			at := strings.Index(config, "- name: "+m.tool)
			runner := runnerFor(t, config[:at]+change(t, config[at:], m.from, m.to))
			scenarios := assert.Must(runner.Load(filepath.Join(shopScenarios, m.file+".yaml")))
			if !slices.ContainsFunc(scenarios, func(s *eval.Scenario) bool { return assert.Must(runner.RunOne(t.Context(), s)).Failed() }) {
				t.Errorf("%s.yaml still passes", m.file)
			}
		})
	}
}
