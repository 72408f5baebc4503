package okaygate_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/sqlite"
)

type Order struct {
	ID       string `json:"id"`
	Owner    string `json:"owner"`
	Status   string `json:"status"`
	Currency string `json:"currency"`
	Total    int64  `json:"total"`
	Refunded int64  `json:"refunded"`
}

type Refund struct {
	OrderID string `json:"order_id" pattern:"^ord_[a-z0-9]+$"`
	Cents   int64  `json:"cents" minimum:"1" jsonschema:"In cents of the order's currency."`
}

func fetchOrder(_ context.Context, id string) (Order, error) {
	if id != "ord_1" {
		return Order{}, okaygate.ErrNotFound
	}
	return Order{ID: id, Owner: "cus_1", Status: "delivered", Currency: "USD", Total: 900_00}, nil
}

func refundTool() okaygate.Tool {
	type Request = okaygate.Request[Refund, Order]

	cents := func(r Request) int64 { return r.Args.Cents }
	gate := okaygate.Write[Refund, Order]{
		SubjectID: func(_ okaygate.Customer, in Refund) string { return in.OrderID },
		Subject:   fetchOrder,
		Watch:     []string{"status", "refunded"},
		Authorize: func(_ context.Context, r Request) (bool, error) { return r.Subject.Owner == r.Customer.ID, nil },
		Totals: []okaygate.Total[Refund, Order]{
			{Name: "order", Window: 90 * 24 * time.Hour, Amount: cents, Per: func(r Request) string { return r.Subject.ID }},
			{Name: "today", Window: 24 * time.Hour, Amount: cents},
		},
		Rules: func(r Request) okaygate.Rule {
			switch {
			case r.Args.Cents > r.Subject.Total-r.Subject.Refunded, r.Total("order") > r.Subject.Total:
				return okaygate.Rule{Then: okaygate.Deny, Reason: "That is more than is left to refund."}
			case r.Args.Cents > 500_00:
				return okaygate.Rule{Then: okaygate.Review, Role: "finance", Quorum: 2, Confirm: true}
			case r.Total("order") > r.Subject.Total-r.Subject.Refunded:
				return okaygate.Rule{Then: okaygate.Review, Reason: "The order may not show a recent refund."}
			case r.Total("today") > 50_00:
				return okaygate.Rule{Then: okaygate.Review, Reason: "Over the daily limit."}
			}
			return okaygate.Rule{Then: okaygate.Confirm}
		},
		Summary: func(r Request) string {
			return fmt.Sprintf("Refund %d cents (%s) on %s", r.Args.Cents, r.Subject.Currency, r.Subject.ID)
		},
		Idempotent: true,
	}
	return okaygate.NewTool("refund_order", "Refund part or all of an order.", gate,
		func(_ context.Context, call okaygate.Call, _ Refund) (string, error) {
			return "receipt " + call.IdempotencyKey, nil
		})
}

// The customer confirms a small refund. The model's replies are scripted.
func Example() {
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)

	api := claudetest.New(
		claudetest.Use("refund_order", `{"order_id":"ord_1","cents":1200}`),
		claudetest.Say("Your refund is on its way."),
	)
	ctx, customer := context.Background(), okaygate.Customer{ID: "cus_1"}
	agent := must(okaygate.Open(ctx, okaygate.Config{
		Model: api.Model(),
		Store: sqlite.File(filepath.Join(dir, "test.db")),
		Tools: []okaygate.Tool{refundTool()},
	}))
	defer agent.Close()

	chat := must(agent.Start(ctx, customer))
	must(agent.Send(ctx, customer, chat.ID, "One mug came broken. Can I have $12 back?"))
	for event, err := range agent.Events(ctx, customer, chat.ID, chat.LastEvent) {
		if err != nil {
			panic(err)
		}
		if event.Type == okaygate.EventMessage {
			fmt.Printf("%s: %s\n", event.Message.Role, event.Message.Text)
		}
		if event.Type == okaygate.EventResult {
			break
		}
	}

	action := must(agent.Wait(ctx, customer, chat.ID)).Actions[0]
	must(agent.Decide(ctx, customer, action.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: action.Digest}))
	result := must(agent.Wait(ctx, customer, chat.ID)).Result
	fmt.Printf("%s: %s\n", result.Status, result.Evidence[0].Note)

	// Output:
	// customer: One mug came broken. Can I have $12 back?
	// notice: Please confirm: Refund 1200 cents (USD) on ord_1.
	// completed: Refund 1200 cents (USD) on ord_1
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// An agent of your own proposes a refund. okaygate runs it once a reviewer has approved.
func ExampleAgent_Call() {
	agent, _, done := converse(refundTool()) // the customer's chat has presented their claims
	defer done()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	helper := okaygate.OutsideAgent{Name: "helper", Customer: "cus_1"}
	answer, err := agent.Call(ctx, helper, okaygate.CallRequest{
		Tool: "refund_order", Arguments: []byte(`{"order_id": "ord_1", "cents": 9000}`), IdempotencyKey: "ticket-7",
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(answer.Status)

	must(agent.Decide(ctx, okaygate.Reviewer{Name: "support"}, answer.Action.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: answer.Action.Digest}))
	fmt.Println(must(agent.Await(ctx, helper, answer.Action.ID)).Status)

	// Output:
	// pending
	// succeeded
}

func ExampleRequest_Translated() {
	type refund struct {
		Cents int64 `json:"cents"`
	}
	summary := func(r okaygate.Request[refund, struct{}]) string {
		sum := r.Money(r.Args.Cents, "EUR")
		return r.Translated(map[string]string{"en": "Refund " + sum, "de": "Erstattung von " + sum})
	}
	// As a gate's Summary, it gives a German customer "Erstattung von 12,50 €". Staff read this:
	fmt.Println(summary(okaygate.Request[refund, struct{}]{Args: refund{Cents: 1250}}))
	// Output: Refund 12.50 EUR
}
