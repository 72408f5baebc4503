package demo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/gate"
)

// scriptedAPI returns a stub of Claude's API, for the real client to call. It matches phrases to tool
// calls, and turns the calls' results into sentences.
func scriptedAPI() *claudetest.API {
	api := claudetest.New()
	api.Respond(func(req claudetest.Request) claudetest.Reply {
		put, fallback := describe, "How can I help?"
		inGerman := speaksGerman(req)
		if inGerman {
			put, fallback = describeInGerman, "Wie kann ich helfen?"
		}
		var request string
		var sentences []string
		var hasFile bool
		for _, block := range req.Last().Content {
			switch {
			case block.Type == "tool_result":
				sentences = append(sentences, put(toolName(req, block.ID), block))
			case strings.HasPrefix(block.Text, "⟦") && strings.Contains(block.Text, "asked for as a guest is still waiting"):
				request = lastRequest(req)
			case strings.HasPrefix(block.Text, "⟦okaygate: Update"):
				sentences = append(sentences, put("", block))
			case block.Type == "image", block.Type == "document":
				hasFile = true
			case isRequest(block):
				request = lastRequest(req)
			}
		}
		switch {
		case inGerman && (request != "" || hasFile):
			return requireTool(req, answerInGerman(request, hasFile))
		case hasFile:
			reply := answer(customerOf(req), request)
			if in, ok := refundIn(request); ok && damage.MatchString(request) {
				in.Damaged = true
				reply = use("refund_order", in)
			}
			reply = requireTool(req, reply)
			reply.Content = slices.Insert(reply.Content, 0, claudetest.Text("I am only a script, so I can't see your file. Claude would, and our team can. "))
			return reply
		case request != "":
			return requireTool(req, answer(customerOf(req), request))
		}
		return claudetest.Say(cmp.Or(strings.TrimSpace(strings.Join(sentences, " ")), fallback))
	})
	return api
}

var (
	customerID  = regexp.MustCompile(`customer's ID is "(.*)"`)
	orderNumber = regexp.MustCompile(`(?i)(?:order\s*#?|#)(\d+)\b`)
	amount      = regexp.MustCompile(`(?:^|[\s$])(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.(\d{1,2}))?(?:$|\s|[.,!?](?:$|\s))`)
	sku         = regexp.MustCompile(`(?i)\b([a-z]+-\d+)\b|\b(mug|kettle|teapot)s?\b`)
	damage      = regexp.MustCompile(`(?i)\b(crack|damag|broke|dent|chip)`)
	newPlan     = regexp.MustCompile(`(?i)\bto (?:the )?(free|team|enterprise)\b`)
)

// isRequest reports whether a block of a user's message is what the customer wrote.
func isRequest(block claudetest.Block) bool {
	return block.Type == "text" && !strings.HasPrefix(block.Text, "⟦")
}

// lastRequest returns what the customer wrote last, on one line.
func lastRequest(req claudetest.Request) (text string) {
	for _, m := range req.Messages {
		for _, block := range m.Content {
			if m.Role == "user" && isRequest(block) {
				text = block.Text
			}
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

func customerOf(req claudetest.Request) string {
	if found := customerID.FindStringSubmatch(req.System); found != nil {
		return found[1]
	}
	return ""
}

// requireTool returns the reply unchanged, unless it calls a tool that is not offered. A guest is then asked to sign in.
func requireTool(req claudetest.Request, reply claudetest.Reply) claudetest.Reply {
	call := reply.Content[len(reply.Content)-1]
	offers := func(name string) bool {
		return slices.ContainsFunc(req.Tools, func(t claudetest.Tool) bool { return t.Name == name })
	}
	switch {
	case call.Type != "tool_use" || offers(call.Name):
		return reply
	case offers(gate.SignIn):
		return claudetest.Use(gate.SignIn, "{}")
	}
	return claudetest.Say("I am only a script. For that I would call " + call.Name + ", and this config has no such tool.")
}

func answer(customer, request string) claudetest.Reply {
	mentions := func(pattern string) bool { return regexp.MustCompile(`(?i)\b(` + pattern + `)`).MatchString(request) }
	id, plan, product := orderNumber.FindStringSubmatch(request), newPlan.FindStringSubmatch(request), sku.FindStringSubmatch(request)
	switch {
	case id == nil && mentions("polic|return|warrant|guarantee|shipping|descal|how long"):
		return use(help.ToolName, arguments{Query: request})
	case mentions("refund"):
		if in, ok := refundIn(request); ok {
			return use("refund_order", in)
		}
		return claudetest.Say("Tell me the amount and the order, like this: Refund $12 on order 1001")
	case mentions("cancel") && id != nil:
		return use("cancel_order", arguments{OrderID: id[1]})
	case plan != nil:
		return use("change_plan", arguments{Plan: strings.ToLower(plan[1])})
	case mentions("plan|account"):
		return use("lookup_customer", arguments{CustomerID: customer, Fields: []string{"plan"}})
	case id != nil:
		return use("get_order", arguments{OrderID: id[1]})
	case mentions("order"):
		return use("list_orders", arguments{})
	case product != nil:
		return use("lookup_stock", arguments{SKU: strings.ToUpper(cmp.Or(product[1], product[2]+"-1"))})
	case mentions("person|human|staff|manager"):
		return claudetest.Use("hand_over", `{"reason":"The customer asked for a person."}`)
	}
	return claudetest.Say("I am only a script, and I know a few phrases: about your plan, orders, stock, refunds, cancelling and our policies. Try: Refund $12 on order 1001")
}

// refundIn returns the amount and the order that a request names, if it names both.
func refundIn(request string) (arguments, bool) {
	id, sum := orderNumber.FindStringSubmatch(request), amount.FindStringSubmatch(orderNumber.ReplaceAllString(request, " "))
	if id == nil || sum == nil {
		return arguments{}, false
	}
	cents, _ := strconv.ParseInt(strings.ReplaceAll(sum[1], ",", "")+(sum[2] + "00")[:2], 10, 64) // at most 14 digits
	return arguments{OrderID: id[1], Cents: cents}, true
}

// arguments holds the arguments of all the shop's tools.
type arguments struct {
	CustomerID string   `json:"customerId,omitzero"`
	Fields     []string `json:"fields,omitzero"`
	OrderID    string   `json:"order_id,omitzero"`
	Cents      int64    `json:"cents,omitzero"`
	Damaged    bool     `json:"damaged,omitzero"`
	Plan       string   `json:"plan,omitzero"`
	SKU        string   `json:"sku,omitzero"`
	Query      string   `json:"query,omitzero"`
}

func use(tool string, in arguments) claudetest.Reply {
	input, _ := json.Marshal(in) // strings and numbers always encode
	return claudetest.Use(tool, string(input))
}

func toolName(req claudetest.Request, callID string) string {
	for _, m := range req.Messages {
		for _, block := range m.Content {
			if block.Type == "tool_use" && block.ID == callID {
				return block.Name
			}
		}
	}
	return ""
}

// resultIn returns what the tool answered, without what okaygate says around it.
func resultIn(block claudetest.Block) string {
	if _, result, ok := strings.Cut(block.Text, "\nResult: "); ok {
		return strings.TrimSuffix(result, "\n⟦end⟧")
	}
	return block.Text
}

func receiptIn(block claudetest.Block) (done shop.Receipt, ok bool) {
	err := json.Unmarshal([]byte(resultIn(block)), &done)
	return done, err == nil && done.ID != ""
}

// noticeSaysAll reports whether a text is an update that needs no answer: its action has not ended, or
// a later request replaced it. An answer would seem to be about that later request.
func noticeSaysAll(tool, text string) bool {
	return tool == "" && (strings.Contains(text, "pending") || strings.Contains(text, "A later request replaced it"))
}

// describe puts a call's result, or a late update, into a sentence.
func describe(tool string, block claudetest.Block) string {
	text := resultIn(block)
	done, isReceipt := receiptIn(block)
	var orders []shop.Order
	var fields map[string]string
	var found help.Result
	switch {
	case tool == help.ToolName && json.Unmarshal([]byte(text), &found) == nil:
		return quote(found)
	case tool == gate.SignIn:
		return "For that I need your account."
	case isReceipt:
		return fmt.Sprintf("%s. Your receipt is %s.", cmp.Or(done.What, "That is done"), done.ID) // a config may expose only the ID
	case noticeSaysAll(tool, text):
		return ""
	case strings.Contains(text, "pending review"):
		return "That needs a review by our team. I will tell you here when they have decided."
	case strings.Contains(text, "pending"), strings.Contains(text, "unknown"):
		return "That request is still open."
	case strings.Contains(text, "It succeeded"):
		return "That went through."
	case strings.HasPrefix(text, "⟦"):
		return "That was not done."
	case block.IsError:
		return "Sorry, I can't do that. " + text
	case tool == "lookup_stock":
		return fmt.Sprintf("We have %s in stock.", strings.TrimSpace(text))
	case tool == "lookup_customer" && json.Unmarshal([]byte(text), &fields) == nil:
		return fmt.Sprintf("You are on the %s plan.", fields["plan"])
	case tool == "get_order" && json.Unmarshal([]byte("["+text+"]"), &orders) == nil,
		tool == "list_orders" && json.Unmarshal([]byte(text), &orders) == nil:
		lines := make([]string, len(orders))
		for i, o := range orders {
			lines[i] = fmt.Sprintf("Order %s: %s, %s, %s, %s refunded.", o.ID, o.Item, shop.Money(o.Total), o.Status, shop.Money(o.Refunded))
		}
		return strings.Join(lines, "\n")
	}
	return text
}

// quote answers with the start of the best article.
func quote(found help.Result) string {
	if len(found.Articles) == 0 {
		return "I found nothing about that in our help centre."
	}
	return found.Articles[0].Sections[0].Text
}
