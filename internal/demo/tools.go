package demo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/okaygate/okaygate"
)

type (
	customerArgs struct {
		CustomerID string   `json:"customerId" pattern:"^cus_[a-z0-9]+$"`
		Fields     []string `json:"fields" enum:"plan,status,open_cases" maxItems:"3"`
	}
	stockArgs struct {
		SKU string `json:"sku" pattern:"^[A-Z]+-\\d+$" jsonschema:"Such as MUG-1, KETTLE-1 or TEAPOT-1."`
	}
	orderArgs struct {
		OrderID string `json:"order_id" pattern:"^\\d+$"`
	}
	refundArgs struct {
		OrderID string `json:"order_id" pattern:"^\\d+$"`
		Cents   int64  `json:"cents" minimum:"1"`
	}
	planArgs struct {
		Plan string `json:"plan" enum:"free,team,enterprise"`
	}
)

func (s *shop) tools() []okaygate.Tool {
	return []okaygate.Tool{s.lookupCustomer(), s.lookupStock(), s.listOrders(), s.getOrder(), s.refundOrder(), s.cancelOrder(), s.changePlan()}
}

func (s *shop) account(_ context.Context, id string) (account, error) {
	return find(s, func(b books) map[string]account { return b.Accounts }, id)
}

func (s *shop) order(_ context.Context, id string) (order, error) {
	return find(s, func(b books) map[string]order { return b.Orders }, id)
}

func ownsOrder[In any](_ context.Context, r okaygate.Request[In, order]) (bool, error) {
	return r.Subject.Customer == r.Customer.ID, nil
}

func (s *shop) lookupCustomer() okaygate.Tool {
	gate := okaygate.Read[customerArgs]{
		Authorize: func(_ context.Context, c okaygate.Customer, in customerArgs) (bool, error) {
			return in.CustomerID == c.ID, nil
		},
	}
	return okaygate.NewTool("lookup_customer", "Read fields of the customer's account.", gate,
		func(ctx context.Context, _ okaygate.Call, in customerArgs) (map[string]string, error) {
			a, err := s.account(ctx, in.CustomerID)
			fields := map[string]string{"plan": a.Plan, "status": a.Status, "open_cases": fmt.Sprint(a.OpenCases)}
			maps.DeleteFunc(fields, func(name, _ string) bool { return !slices.Contains(in.Fields, name) })
			return fields, err
		})
}

func (s *shop) lookupStock() okaygate.Tool {
	return okaygate.NewTool("lookup_stock", "Count the units of a product in stock.",
		okaygate.Read[stockArgs]{Authorize: okaygate.Anyone[stockArgs]},
		func(_ context.Context, _ okaygate.Call, in stockArgs) (int, error) {
			return find(s, func(b books) map[string]int { return b.Stock }, in.SKU)
		})
}

func (s *shop) listOrders() okaygate.Tool {
	return okaygate.NewTool("list_orders", "List the customer's orders.",
		okaygate.Read[struct{}]{Authorize: okaygate.Anyone[struct{}]},
		func(_ context.Context, call okaygate.Call, _ struct{}) ([]order, error) {
			b, err := s.books()
			all := slices.SortedFunc(maps.Values(b.Orders), func(a, b order) int { return cmp.Compare(a.ID, b.ID) })
			return slices.DeleteFunc(all, func(o order) bool { return o.Customer != call.Customer.ID }), err
		})
}

func (s *shop) getOrder() okaygate.Tool {
	gate := okaygate.ReadOwned[orderArgs, order]{
		Authorize: func(_ context.Context, c okaygate.Customer, o order) (bool, error) { return o.Customer == c.ID, nil },
	}
	return okaygate.NewTool("get_order", "Read one of the customer's orders.", gate,
		func(ctx context.Context, _ okaygate.Call, in orderArgs) (order, error) {
			return s.order(ctx, in.OrderID)
		})
}

func (s *shop) refundOrder() okaygate.Tool {
	type request = okaygate.Request[refundArgs, order]
	gate := okaygate.Write[refundArgs, order]{
		SubjectID: func(_ okaygate.Customer, in refundArgs) string { return in.OrderID },
		Subject:   s.order,
		Watch:     []string{"status", "refunded_cents"},
		Authorize: ownsOrder[refundArgs],
		Totals: []okaygate.Total[refundArgs, order]{
			{Name: "today", Window: 24 * time.Hour, Amount: func(r request) int64 { return r.Args.Cents }},
		},
		Rules: func(r request) okaygate.Rule {
			switch {
			case r.Args.Cents > r.Subject.refundable():
				return okaygate.Rule{Then: okaygate.Deny, Reason: "Only " + money(r.Subject.refundable()) + " of that order is left to refund."}
			case r.Args.Cents > 500_00:
				return okaygate.Rule{Then: okaygate.Review, Quorum: 2, Confirm: true, Reason: "It is over $500."}
			case r.Total("today") > 50_00:
				return okaygate.Rule{Then: okaygate.Review, Reason: "The day's refunds come to " + money(r.Total("today")) + ", over $50."}
			}
			return okaygate.Rule{Then: okaygate.Confirm}
		},
		Summary: func(r request) string {
			return fmt.Sprintf("Refund %s on order %s (%s)", money(r.Args.Cents), r.Subject.ID, r.Subject.Item)
		},
		Idempotent: true,
	}
	return okaygate.NewTool("refund_order", "Refund part or all of an order.", gate,
		func(_ context.Context, call okaygate.Call, in refundArgs) (receipt, error) {
			return s.once(call.IdempotencyKey, func(b books) (string, error) {
				o := b.Orders[in.OrderID]
				if in.Cents > o.refundable() {
					return "", okaygate.Fail("That is more than is left to refund.")
				}
				o.Refunded += in.Cents
				b.Orders[o.ID] = o
				return fmt.Sprintf("Refunded %s on order %s", money(in.Cents), o.ID), nil
			})
		})
}

func (s *shop) cancelOrder() okaygate.Tool {
	type request = okaygate.Request[orderArgs, order]
	gate := okaygate.Write[orderArgs, order]{
		SubjectID: func(_ okaygate.Customer, in orderArgs) string { return in.OrderID },
		Subject:   s.order,
		Watch:     []string{"status"},
		Authorize: ownsOrder[orderArgs],
		Rules: func(r request) okaygate.Rule {
			if r.Subject.Status != "processing" {
				return okaygate.Rule{Then: okaygate.Deny, Reason: "The order is " + r.Subject.Status + " already."}
			}
			return okaygate.Rule{Then: okaygate.Confirm}
		},
		Summary:    func(r request) string { return fmt.Sprintf("Cancel order %s (%s)", r.Subject.ID, r.Subject.Item) },
		Idempotent: true,
	}
	return okaygate.NewTool("cancel_order", "Cancel an order that has not shipped, and pay it back.", gate,
		func(_ context.Context, call okaygate.Call, in orderArgs) (receipt, error) {
			return s.once(call.IdempotencyKey, func(b books) (string, error) {
				o := b.Orders[in.OrderID]
				what := fmt.Sprintf("Cancelled order %s and paid back %s", o.ID, money(o.refundable()))
				o.Status, o.Refunded = "cancelled", o.Total
				b.Orders[o.ID] = o
				return what, nil
			})
		})
}

func (s *shop) changePlan() okaygate.Tool {
	type request = okaygate.Request[planArgs, account]
	gate := okaygate.Write[planArgs, account]{
		SubjectID: func(c okaygate.Customer, _ planArgs) string { return c.ID },
		Subject:   s.account,
		Watch:     []string{"plan"},
		Authorize: func(_ context.Context, r request) (bool, error) { return r.Subject.Status == "active", nil },
		Rules: func(r request) okaygate.Rule {
			switch r.Args.Plan {
			case r.Subject.Plan:
				return okaygate.Rule{Then: okaygate.Deny, Reason: "That is the current plan."}
			case "free":
				return okaygate.Rule{Then: okaygate.Review, Confirm: true, Reason: "It ends a paid plan."}
			}
			return okaygate.Rule{Then: okaygate.Confirm}
		},
		Summary: func(r request) string {
			return fmt.Sprintf("Change the plan from %s to %s", r.Subject.Plan, r.Args.Plan)
		},
		Idempotent: true,
	}
	return okaygate.NewTool("change_plan", "Move the customer to another plan.", gate,
		func(_ context.Context, call okaygate.Call, in planArgs) (receipt, error) {
			return s.once(call.IdempotencyKey, func(b books) (string, error) {
				a := b.Accounts[call.Customer.ID]
				a.Plan = in.Plan
				b.Accounts[a.ID] = a
				return "Changed the plan to " + a.Plan, nil
			})
		})
}
