package eval_test

import (
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestCallsThatWereDeniedToAGuestReplayOnceCaptured(t *testing.T) {
	t.Parallel()
	runner := shopRunner(t)
	scenarios := assert.Must(runner.Load(save(t, "s.yaml", `
customer: cus_demo
scenarios:
  - name: A guest asks for a refund
    guest: true
    steps:
      - say: Refund my mug.
        model:
          - {tool: get_order, arguments: {order_id: "1001"}}
          - {tool: refund_order, arguments: {order_id: "1001", cents: 500}}
          - Please sign in first.
    expect: {writes: []}
`)))
	checkPasses(t, runner, assert.Must(runner.PlayAndCapture(t.Context(), scenarios[0]))[0])
}
