package okaygate_test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/sqlite"
)

// A switchboard sends requests to the current script, so that no one script
// piles up a record of every case.
type switchboard struct{ atomic.Pointer[claudetest.API] }

func (s *switchboard) RoundTrip(r *http.Request) (*http.Response, error) {
	return s.Load().RoundTrip(r)
}

// BenchmarkCase runs one whole case on a fully synced store: a message, a read,
// a confirmed refund, and a reply of 200 deltas. The scripted API runs in the
// same process, and its time counts.
func BenchmarkCase(b *testing.B) {
	ctx, shop, api := context.Background(), newShop(), new(switchboard)
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	agent, err := okaygate.Open(ctx, okaygate.Config{
		Model: claude.New(claude.Config{APIKey: "dummy", BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: api}, IgnoreEnvironment: true}),
		Store: sqlite.File(filepath.Join(b.TempDir(), "bench.db")),
		Tools: shop.tools(),
	})
	must(err)
	defer func() { must(agent.Close()) }()
	answer := strings.Repeat("word ", 199) + "end."

	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		id := fmt.Sprint("case_", i)
		customer := okaygate.Customer{ID: id}
		shop.with(func() { shop.orders, shop.ledger = map[string]order{id: {ID: id, Customer: id, Total: 100_000}}, nil })
		api.Store(claudetest.New(claudetest.Use("get_order", `{"order_id":"`+id+`"}`), claudetest.Blocks(refund(id, 1000)), claudetest.Say(answer)))

		conv, err := agent.Start(ctx, customer)
		must(err)
		_, err = agent.Send(ctx, customer, conv.ID, "My mug came broken.")
		must(err)
		conv, err = agent.Wait(ctx, customer, conv.ID)
		must(err)
		_, err = agent.Decide(ctx, customer, conv.Actions[0].ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: conv.Actions[0].Digest})
		must(err)
		conv, err = agent.Wait(ctx, customer, conv.ID)
		must(err)
		if conv.Result.Summary != answer || len(shop.ledger) != 1 {
			b.Fatalf("the case ended with %+v and %d refunds", conv.Result, len(shop.ledger))
		}
	}
}
