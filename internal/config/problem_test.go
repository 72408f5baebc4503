package config_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// shop is the config that the tests change. Tests name its lines by number.
const shop = `customers:
  secret: ${CUSTOMER_SECRET}
tools:
  - name: get_order
    description: Read an order.
    effect: read
    input:
      type: object
      properties: {order_id: {type: string}}
      required: [order_id]
    http:
      method: GET
      url: ${SHOP_URL}/orders/{order_id}
      headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
    authorize: result.customer_id == customer.id
    expose: [id, status]
  - name: refund_order
    description: Refund an order.
    effect: write
    input:
      type: object
      properties:
        order_id: {type: string}
        cents: {type: integer, minimum: 1}
        why: {enum: [damaged, late]}
      required: [order_id, cents]
    http:
      method: POST
      url: https://shop.example/orders/{order_id}/refunds
      body: '{"amount": args.cents, "reference": action.id}'
      error: 'status >= 400 ? body.error : ""'
    subject:
      tool: get_order
      arguments: {order_id: args.order_id}
      watch: [status]
    authorize: subject.customer_id == customer.id
    summary: Refund {{money .args.cents "USD"}} on order {{.args.order_id}}
    totals:
      today: {sum: args.cents, window: 24h}
    rules:
      - {when: args.cents > subject.total_cents, then: deny, reason: That is too much.}
      - {when: args.cents > 50000, then: review, role: finance, quorum: 2, confirm: true}
      - when: totals.today > 5000
        then: review
      - {then: confirm}
`

const (
	customerSecret = "0123456789abcdef0123456789abcdef"
	shopToken      = "shop-token-5b1e"
)

// env has the variables of shop, and more as pairs of a name and a value.
func env(more ...string) config.Env {
	variables := map[string]string{"CUSTOMER_SECRET": customerSecret, "SHOP_TOKEN": shopToken, "SHOP_URL": "https://shop.example"}
	for i := 0; i < len(more); i += 2 {
		variables[more[i]] = more[i+1]
	}
	return func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}
}

// edit replaces the first of each old text with the new one after it. An empty
// old text appends.
func edit(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		switch {
		case pairs[i] == "":
			text += pairs[i+1] + "\n"
		case !strings.Contains(text, pairs[i]):
			t.Fatalf("the config has no %q", pairs[i])
		default:
			text = strings.Replace(text, pairs[i], pairs[i+1], 1)
		}
	}
	return text
}

// problems returns the problems of a config, without the file's name.
func problems(t *testing.T, text string, env config.Env) string {
	t.Helper()
	c, err := config.Parse("okaygate.yaml", []byte(text), env)
	if err == nil {
		return ""
	}
	found, ok := errors.AsType[config.Problems](err)
	if !ok || c != nil {
		t.Fatalf("got %v and the error %v; want only Problems", c, err)
	}
	var lines []string
	for _, p := range found {
		lines = append(lines, fmt.Sprintf("%d: %s", p.Line, p.Message))
	}
	return strings.Join(lines, "\n")
}

// Each case has one problem, so the test also shows that it causes no other report.
func TestEachProblemIsReportedOnceAtItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		// YAML
		{"effect: read", "effect: read\n    effect: write", "7: effect is given twice; remove this one, or the one on line 6"},
		{"when: totals.today > 5000", "when: !has(args.why) && args.cents > 1", "43: when starts with !, which YAML takes for a tag; put the whole value in quotes"},
		{"when: totals.today > 5000", "when: ! has(args.why)", "43: when starts with !, which YAML takes for a tag; put the whole value in quotes"},
		{"when: totals.today > 5000", "when: !has(args.why)", "43: when starts with !, which YAML takes for a tag; put the whole value in quotes"},
		{"    effect: read", "\teffect: read", "6: this is not valid YAML (found a tab character that violates indentation, in what starts on line 5); indent with spaces, not tabs"},
		{"Read an order.", "Read: an order.", `5: this is not valid YAML (mapping values are not allowed in this context); check the indent, and quote a value that has ": " or starts with a symbol`},
		{"Read an order.", `"Read an order.`, `14: this is not valid YAML (did not find expected key, in what starts on line 4); check the indent, and quote a value that has ": " or starts with a symbol`},
		{`"Bearer ${SHOP_TOKEN}"`, "Bearer ${SHOP_TOKEN}", "14: this is not valid YAML (did not find expected ',' or '}'); check the commas and brackets, and inside { } or [ ] quote a value that has any of , [ ] { }"},
		{`'status >= 400 ? body.error : ""'`, `status >= 400 ? body.error : ""`, `31: this is not valid YAML (mapping values are not allowed in this context); check the indent, and quote a value that has ": " or starts with a symbol`},
		{`'{"amount": args.cents, "reference": action.id}'`, `{"amount": args.cents}`, "30: body must be one value, not a list or a mapping; if it is text that starts with [ or {, put it in quotes"},
		{`Refund {{money .args.cents "USD"}} on order {{.args.order_id}}`, "{{.args.order_id}}", "37: summary starts with a bracket, which YAML takes for a mapping; put the whole value in quotes"},
		{"on order {{", "on order #{{", "37: summary is cut short at #, which YAML takes for a comment; put the whole value in quotes"},
		{"That is too much.", "That is too much, sorry.", `41: unknown key "sorry."; inside { }, put text that has a comma in quotes`},
		{"[id, status]", "*fields", "16: this is not valid YAML (unknown anchor 'fields' referenced); define it above with &, or quote a value that starts with *"},
		{"", "---\nlisten: :80", "46: a second YAML document starts here; remove the ---"},
		{"", "x-loop: &loop [*loop]", "1: the file is too large or too deep once its aliases are written out; check for one that holds itself"},

		{"customers:", "```yaml\ncustomers:", "1: this is not valid YAML (found character that cannot start any token); remove the ``` lines around the config"},
		{"effect: read", "effect:\u00a0read", "6: this is not valid YAML (could not find expected ':'); replace the no-break spaces on this line or the one before with plain ones"},
		{"tools:", "// Ours\ntools:", "3: this is not valid YAML (could not find expected ':'); start a comment with #, not //"},

		// Keys and types
		{"", "lisen: :80", `46: unknown key "lisen"; did you mean listen?`},
		{"", "model: {maxSteps: 3}", `46: unknown key "maxSteps"; did you mean max_steps?`},
		{"", "model: {temperature: 1}", `46: unknown key "temperature"; use name, base_url, api_key, headers, max_steps, max_tokens, effort, claim_checker, idle_timeout, outage_limit, provider, region or project`},
		{"", "model: claude-sonnet-5-6", "46: model must be a mapping; write it as key: value"},
		{"authorize: result", "authorise: result", `15: unknown key "authorise"; did you mean authorize?`},
		{"tools:", "tool:", `3: unknown key "tool"; did you mean tools?`},
		{"- when: totals", "- if: totals", `43: unknown key "if"; use when, then, role, quorum, confirm or reason`},
		{"[id, status]", "id", "16: expose must be a list; put its items in [ ], or start each with -"},
		{"[id, status]", `["items[0]"]`, `16: expose can't have "items[0]"; use field names with dots between, such as items.sku`},
		{"quorum: 2", "quorum: two", `42: quorum can't be "two"; use a whole number from 1 to 100`},
		{"quorum: 2", "quorum: 0", `42: quorum can't be "0"; use a whole number from 1 to 100`},
		{"confirm: true", "confirm: yes", `42: confirm can't be "yes"; use true or false`},
		{"window: 24h", "window: 24", `39: window can't be "24"; use a number above 0 with a unit, such as 90s, 15m, 24h or 7d`},
		{"window: 24h", "window: -1d", `39: window can't be "-1d"; use a number above 0 with a unit, such as 90s, 15m, 24h or 7d`},
		{"", "drain:", "46: drain has no value; give it one, or remove it"},

		// Settings
		{"${CUSTOMER_SECRET}", "${CUSTOMER_SECRT}", "2: the variable CUSTOMER_SECRT is not set; set it, or give it a default with ${CUSTOMER_SECRT:-VALUE}"},
		{"${CUSTOMER_SECRET}", "${CUSTOMER SECRET}", "2: secret has a ${ that starts no variable; write ${NAME} or ${NAME:-default}, or $${ for the text itself"},
		{"${CUSTOMER_SECRET}", "${SHOP_TOKEN}", "2: secret is shorter than 32 bytes; make one with `openssl rand -hex 32`"},
		{"${SHOP_URL}", "${NO_URL}", "13: the variable NO_URL is not set; set it, or give it a default with ${NO_URL:-VALUE}"},
		{"customers:\n  secret: ${CUSTOMER_SECRET}\n", "", "1: the file has no customers; add customers with a secret, or with jwks_url, issuer and audience"},
		{"secret: ${CUSTOMER_SECRET}", `{jwks_url: "https://id.example/keys", audience: a}`, "1: customers has no issuer; with jwks_url, give the iss of your tokens"},
		{"secret: ${CUSTOMER_SECRET}", `{jwks_url: "https://id.example/keys", issuer: i}`, "1: customers has no audience; with jwks_url, give the aud of your tokens, or those meant for another service would pass"},
		{"secret: ${CUSTOMER_SECRET}", `{jwks_url: "http://id.example/keys", issuer: i, audience: a}`, "2: jwks_url is not an https:// URL; use one, since whoever can change the keys can be any customer"},
		{"tools:", "  jwks_url: https://id.example/keys\ntools:", "3: secret and jwks_url are both given; keep one"},
		{"", "listen: 8080", `46: listen can't be "8080"; use HOST:PORT, such as 127.0.0.1:8080`},
		{"", "metrics_listen: 127.0.0.1:8080", "46: metrics_listen is the same as listen; give it another port"},
		{"", "store: mysql://db/shop", "46: store is a URL of an unknown kind; use a file's path, or postgres://"},
		{"", "cors_origins: [https://bücher.example]", `46: "https://bücher.example" is not ASCII, so no browser sends it; write the name in its xn-- form`},
		{"watch: [status", "watch: [subject.status", `35: watch can't have "subject.status", since its paths start inside the subject; remove subject. from it`},
		{"", `cors_origins: ["*"]`, `46: "*" is not an origin; use a scheme and a host with no path or *, such as https://shop.example`},
		{"", "cors_origins: [https://shop.example/help]", `46: "https://shop.example/help" is not an origin; use a scheme and a host with no path or *, such as https://shop.example`},
		{"", "instructions_file: missing.md", "46: instructions_file can't be read: there is no missing.md; give its path from this file's folder"},
		{"", "model: {base_url: gateway.example}", "46: base_url is not a URL; start it with https:// or http://"},
		{"", "model: {effort: hihg}", `46: effort can't be "hihg"; did you mean high?`},
		{"", "limits: {json_depth: 501}", `46: json_depth can't be "501"; use a whole number from 1 to 500`},
		{"", "spend: {per_day: $5}", `46: per_day can't be "$5"; use a number of US dollars, such as 2.50`},
		{"", "spend: {per_day: 0}", "46: per_day can't be 0; give an amount, or remove it for the default"},
		{"", "timezone: Berlin", `46: timezone can't be "Berlin"; use a name from the IANA database, such as Europe/Berlin or UTC`},
		{"", "public_url: shop.example", "46: public_url must be the address at which people reach this server, with no password, query or fragment, such as https://support.shop.example"},
		{"  secret: ${CUSTOMER_SECRET}", "  secret: ${CUSTOMER_SECRET}\n  tell_model: [name, access_token]", `3: tell_model names "access_token", which looks like a credential; the model could repeat it to anyone, so remove it`},
		{"", "prices: {m: {input: 3}}", "46: m has no output; give its price in US dollars for a million tokens"},

		// Tools
		{"name: refund_order", "name: refund order", `17: name can't be "refund order"; a name has 1 to 64 letters, digits, _ or -`},
		{"name: refund_order", "name: hand_over", "17: hand_over is a built-in tool; use another name"},
		{"name: refund_order", "name: get_order", "17: the tool on line 4 is named get_order too; rename one"},
		{"name: get_order\n    description", "description", "4: this tool has no name; give it one, such as get_order"},
		{"    description: Read an order.\n", "", "4: get_order has no description; give it one, which is how the model knows when to use it"},
		{"    effect: write\n", "", "17: refund_order has no effect; say effect: read, or effect: write if it changes anything"},
		{"effect: read", "effect: raed", `6: effect can't be "raed"; did you mean read?`},
		{"    authorize: result.customer_id == customer.id\n", "", "4: get_order has no authorize; say who may call it, such as args.customer_id == customer.id, or anyone for a public tool"},
		{"result.customer_id == customer.id", "anyon", `15: authorize can't be "anyon"; did you mean anyone?`},
		{"result.customer_id == customer.id", `""`, "15: authorize is empty; give it a value"},
		{"expose: [id, status]", "rules: [{then: allow}]", "16: rules is only for a write, and get_order is a read; remove it, or say effect: write"},
		{"expose: [id, status]", "idempotent: true", "16: idempotent is only for a write, and get_order is a read; remove it, or say effect: write"},
		{"", "  - cancel_order", "46: a tool must be a mapping; write it as key: value"},

		// Input
		{"minimum: 1", "minimun: 1", `24: unknown key "minimun"; did you mean minimum?`},
		{"minimum: 1", "min: 1", `24: unknown key "min"; use minimum, minLength or minItems`},
		{"minimum: 1", "minimum: one", `24: minimum can't be "one"; write a number in plain digits, such as 0.5`},
		{"minimum: 1", "description: 1", "24: description is not valid JSON Schema (got number, want string); give it a value of that form"},
		{"minimum: 1", "enum: [010]", `24: enum can't be "010"; write a number in plain digits, such as 0.5, or put text in quotes`},
		{"minimum: 1", "maxLength: 5", "24: maxLength limits nothing here, since it is for the type string; remove it, or change the type"},
		{"minimum: 1", "required: true", "24: required can't be true or false; list the names under required, beside properties"},
		{"type: integer", "type: int", `24: type can't be "int"; use string, integer, number, boolean, array, object or null`},
		{"{type: integer, minimum: 1}", "integer", "24: cents must be a schema; write it as {type: string}, or the like"},
		{"properties:\n", "propertes:\n", `22: unknown key "propertes"; did you mean properties?`},
		{"      properties: {order_id: {type: string}}", "      order_id: {type: string}", `9: unknown key "order_id"; if it is an argument, put it under properties`},
		{"      type: object\n", "", "7: input does not describe an object; give it type: object, and the arguments under properties"},
		{"[order_id, cents]", "[order_id, cent]", `26: required has "cent", which properties does not; did you mean cents?`},
		{"[order_id, cents]", "[ordr_id, cents]", `26: required has "ordr_id", which properties does not; did you mean order_id?`},
		{"{enum: [damaged, late]}", "{type: string, enum: [1, late]}", "25: enum has a value of the type number, which type does not allow; change the type, or the quotes"},
		{"{enum: [damaged, late]}", "{type: string, format: datetime}", `25: format "datetime" is not checked; did you mean date-time?`},
		{"{enum: [damaged, late]}", `{type: string, pattern: "("}`, "25: pattern is not valid JSON Schema ('(' is not valid regex: error parsing regexp: missing closing ): `(`); give it a value of that form"},
		{"{enum: [damaged, late]}", `{$ref: "file:///why.json"}`, `20: input is not a valid JSON Schema (failing loading "file:///why.json": no URLLoader registered for "file:///why.json"); a $ref can name only a part of it, such as #/$defs/item`},

		// HTTP
		{"${SHOP_TOKEN}", "$SHOP_TOKEN", "14: Authorization has $SHOP_TOKEN, which would be sent as it is; write ${SHOP_TOKEN}"},
		{"method: POST", "method: PSOT", `28: method can't be "PSOT"; did you mean POST?`},
		{"method: POST", "method: GET", "30: a GET has no body; use query, or the method POST"},
		{"method: GET", "method: DELETE", "12: a DELETE changes something, but get_order is a read and so has no rules; say effect: write"},
		{"      method: GET\n", "", "11: http has no method; use GET, POST, PUT, PATCH or DELETE"},
		{"https://shop.example/orders", "shop.example/orders", "29: url: it must start with https:// or http://"},
		{"{order_id}/refunds", "{orderid}/refunds", "29: url has {orderid}, which is not an argument; did you mean order_id?"},
		{"{order_id}/refunds", "{args.order_id}/refunds", "29: url: {args.order_id} is no placeholder; use an argument's bare name, as in {order_id}, or {customer.id}, {customer.claims.NAME}, {subject.FIELD} or {action.id}"},
		{"{order_id}/refunds", "{why}/refunds", "29: url has {why}, which a call may leave out; list it under required"},
		{"Bearer ${SHOP_TOKEN}", "{action.id}", "14: Authorization has {action.id}, but a read has no action; remove it"},
		{"Authorization:", "Okaygate-Customer:", "14: okaygate sets the header Okaygate-Customer itself; remove it"},
		{"Authorization:", "Api Key:", `14: "Api Key" can't name a header; use letters, digits and -`},
		{`"amount": args.cents`, `"amount": args.cnets`, "30: body: args has no field cnets; did you mean cents?"},
		{`"amount": args.cents`, `"amount": totals.today`, "30: body: totals can't be used here; only rules and summary have them"},
		{`body: '{"amount": args.cents, "reference": action.id}'`, "query: args.cents", "30: query: it gives a number; make it give an object"},
		{`'status >= 400 ? body.error : ""'`, "status >= 400", "31: error: it gives true or false; make it give a string"},

		// Subjects, totals and summaries
		{"tool: get_order", "tool: get_ordr", "33: there is no read tool get_ordr; did you mean get_order?"},
		{"tool: get_order", "tool: refund_order", "33: refund_order is a write, so it can't fetch a record; name a read tool"},
		{"{order_id: args.order_id}", "{orderid: args.order_id}", "34: get_order has no argument orderid; did you mean order_id?"},
		{"{order_id: args.order_id}", "{order_id: args.ordr_id}", "34: order_id: args has no field ordr_id; did you mean order_id?"},
		{"{order_id: args.order_id}", "{order_id: args.cents}", "34: order_id: it gives a number; make it give a string"},
		{"{order_id: args.order_id}", "{order_id: order_id}", "34: order_id: order_id is not defined; did you mean args.order_id?"},
		{"{order_id: args.order_id}", "{}", "32: subject does not give get_order its argument order_id; add it under arguments"},
		{"authorize: subject.customer_id", "authorize: result.customer_id", "36: authorize: result can't be used here; only a read's authorize and a write's settle have it; for a write, fetch the record as its subject"},
		{"authorize: result.customer_id", "authorize: subject.customer_id", "15: authorize: subject can't be used here; it needs a write that has a subject, and is known only once that is fetched"},
		{"== customer.id", "== customer.ID", "15: authorize: customer has no field ID; did you mean id?"},
		{"sum: args.cents", "sum: args.order_id", "39: sum: it gives a string; make it give a number"},
		{", window: 24h", "", "39: today has no window; say how far back it counts, such as 24h"},
		{"totals.today", "totals.tdoay", "43: when: totals has no field tdoay; did you mean today?"},
		{"    totals:\n      today: {sum: args.cents, window: 24h}\n", "", "41: when: totals has no field today; none is declared"},
		{".args.order_id}}", ".args.order}}", "37: summary: args has no field order; did you mean order_id?"},
		{".args.order_id}}", ".arg.order_id}}", "37: summary: arg is not defined; did you mean args?"},
		{".args.order_id}}", "args.order_id}}", `37: summary: it is not a valid template (function "args" not defined); write a value as {{.args.NAME}}`},
		{`"USD"`, `"DOLLARS"`, `37: summary: "DOLLARS" is not a known currency; use a code such as USD, or give its decimal places after it`},
		{` "USD"`, "", `37: summary: money takes an amount and a currency; write {{money .args.cents "USD"}}`},

		// Rules
		{"totals.today > 5000", "args.why == “late”", "43: when: it is not valid CEL (token recognition error at: '“'); use straight quotes and plain spaces"},
		{"args.cents > 50000", "args.cnets > 50000", "42: when: args has no field cnets; did you mean cents?"},
		{"totals.today > 5000", "|\n          totals.today > 5000 &&\n          args.cnets > 1", "45: when: args has no field cnets; did you mean cents?"},
		{"totals.today > 5000", "totals.today", "43: when: it gives a number; make it give true or false"},
		{"totals.today > 5000", `totals.today > "5000"`, "43: when: > can't be applied to (number, string); convert one side with number() or string()"},
		{"totals.today > 5000", "totals.today = 5000", "43: when: it is not valid CEL (token recognition error at: '= '); compare with =="},
		{"totals.today > 5000", "totals.today > 5000 and args.cents > 1", "43: when: it is not valid CEL (mismatched input 'and' expecting <EOF>); write && for and, and || for or"},
		{"totals.today > 5000", "totals.today >", "43: when: it is not valid CEL (it ends too soon); finish it, and quote the whole of it in YAML"},
		{"totals.today > 5000", "len(args.order_id) > 1", "43: when: there is no function len; see the list under Expressions in docs/config.md"},
		{"totals.today > 5000", `args.why == "damagd"`, `43: when: the enum has no value "damagd"; did you mean damaged?`},
		{"totals.today > 5000", `args.why in ["late", "lost in the post"]`, `43: when: the enum has no value "lost in the post"; use damaged or late`},
		{"totals.today > 5000", `now - timestamp(subject.at) > duration("30d")`, `43: when: invalid duration argument; use h, m or s, such as duration("720h") for 30 days`},
		{"totals.today > 5000", "args.order_id == ${SHOP_TOKEN}", "43: when: ${SHOP_TOKEN} is not a number, true or false; to use it as a string, put it in quotes"},
		{"totals.today > 5000", "", "43: when is empty; give it a condition, or remove it to match every call"},
		{"totals.today > 5000", `""`, "43: when is empty; give it a condition, or remove it to match every call"},
		{"totals.today > 5000", "false", "43: this rule is never reached, since its when is false; remove it"},
		{"totals.today > 5000", "args.cents > 90000", "43: this rule is never reached, since the rule on line 42 matches every call that it would; put this one first, or remove it"},
		{"totals.today > 5000", "args.cents>subject.total_cents", "43: this rule is never reached, since the rule on line 41 matches every call that it would; put this one first, or remove it"},
		{"", "      - {when: args.cents < 5, then: allow}", "46: this rule is never reached, since the rule on line 45 matches every call; put that one last"},
		{"", "    remind: 3d", "46: remind is never reached, since the review expires first; shorten it, or lengthen expires"},
		{"", "    escalate: {after: 1h}", "46: escalate has no role; name the role that is told, and may then decide"},
		{"", "webhooks: [{url: 'https://a.example', secret: hunter2}]", "46: a webhook's secret is whsec_ and then 24 to 64 bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)"},
		{"", "webhooks: [{url: 'https://a.example', secret: x, name: slack}]", "46: the name slack is kept for the Slack app; choose another"},
		{"", "webhooks: [{url: a.example, secret: x}]", "46: url is not a URL; start it with https:// or http://"},
		{"", "webhooks: [{url: 'https://a.example', secret: x, events: []}]", "46: events is empty; name some, or remove it to send them all"},
		{"", "webhooks: [{url: 'https://a.example', secret: x, events: [action.suceeded]}]", `46: events can't be "action.suceeded"; did you mean action.succeeded?`},
		{"then: confirm", "then: confrim", `45: then can't be "confrim"; did you mean confirm?`},
		{"{then: confirm}", "{then: allow, role: finance}", "45: role is only for then: review; remove it, or change then"},
		{"{then: confirm}", "{reason: Why not.}", "45: this rule has no then; use allow, confirm, review or deny"},
	} {
		if got := problems(t, edit(t, shop, c.old, c.new), env()); got != c.want {
			t.Errorf("with %q:\n got %s\nwant %s", c.new, got, c.want)
		}
	}
}

func TestEveryProblemIsFoundInOneRun(t *testing.T) {
	text := edit(t, shop,
		"${SHOP_URL}/orders/{order_id}", "${NO_URL}/orders/{order}",
		"minimum", "minimun",
		"authorize: subject.customer_id", "authorise: subject.customer_id == args.owner && subject.id",
		"args.cents > subject.total_cents", "args.cnets > 1 || args.orderid == ''",
		"", "      - {then: allow}")
	_, err := config.Parse("conf/okaygate.yaml", []byte(text), env())
	want := `conf/okaygate.yaml:13: the variable NO_URL is not set; set it, or give it a default with ${NO_URL:-VALUE}
conf/okaygate.yaml:13: url has {order}, which is not an argument; did you mean order_id?
conf/okaygate.yaml:24: unknown key "minimun"; did you mean minimum?
conf/okaygate.yaml:36: authorize: args has no field owner; use cents, order_id or why
conf/okaygate.yaml:36: unknown key "authorise"; did you mean authorize?
conf/okaygate.yaml:41: when: args has no field cnets; did you mean cents?
conf/okaygate.yaml:41: when: args has no field orderid; did you mean order_id?
conf/okaygate.yaml:46: this rule is never reached, since the rule on line 45 matches every call; put that one last`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestAProblemInAnAnchorIsReportedOnce(t *testing.T) {
	text := edit(t, shop, "{order_id: {type: string}}", "{order_id: &id {type: string, minLenght: 1}}", "order_id: {type: string}", "order_id: *id")
	if got, want := problems(t, text, env()), `9: unknown key "minLenght"; did you mean minLength?`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestFilesThatAreNoConfigAreRefused(t *testing.T) {
	bomb := "x-0: &a0 [a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"":                            "1: the file is empty; `okaygate init` writes one to start from",
		"# nothing yet\n":             "1: the file is empty; `okaygate init` writes one to start from",
		"- a\n":                       "1: the file must be a mapping; write it as key: value",
		"\ninstructions: Caf\xe9":     "2: this is not UTF-8 text; save the file as UTF-8",
		"drain: 1s\n\nstore: \x1b[0m": "3: this line has a control character, which YAML does not allow; remove it",
		shop + `"\e[2J\n": 1`:         `46: unknown key "\x1b[2J\n"; use listen, metrics_listen, public_url, store, store_connections, cors_origins, drain, retention, timezone, locale, messages, instructions, instructions_file, model, customers, reviewers, backend_token, limits, review_all, spend, prices, credentials, mcp_servers, tools, help_centre, webhooks, slack, email, chatwoot or chat`,
		bomb:                          "1: the file is too large or too deep once its aliases are written out; check for one that holds itself",
	} {
		if got := problems(t, text, env()); got != want {
			t.Errorf("%.40q:\n got %s\nwant %s", text, got, want)
		}
	}
}

// The variable takes the place of each word of a config in turn, bare and in quotes.
func TestNoMessageShowsAVariablesValue(t *testing.T) {
	t.Parallel()
	text := edit(t, shop, "totals.today > 5000", `args.why == "lost"`, "{order_id: {type: string}}", "{order_id: {type: string, pattern: x, format: uuid}}",
		"", "listen: a\nstore: b\ncors_origins: [c]\ninstructions_file: d\nmodel: {base_url: e, effort: low, headers: {H: f}}\nspend: {per_day: 1}")
	var shown int
	for _, at := range regexp.MustCompile(`[\w.]+`).FindAllStringIndex(text, -1) {
		for _, reference := range []string{"${V}", `"${V}"`} {
			messages := problems(t, text[:at[0]]+reference+text[at[1]:], env("V", "hush(\"hush\\"))
			if strings.Contains(strings.ToLower(messages), "hush") {
				t.Errorf("in place of %q:\n%s", text[at[0]:at[1]], messages)
			}
			shown += strings.Count(messages, "${V}")
		}
	}
	if shown == 0 {
		t.Error("no message named the variable")
	}
}

func TestAnArgumentsNameThatClaudeRefusesIsReportedWithItsFix(t *testing.T) {
	assert.Contains(t, "the problem", problems(t, edit(t, shop, "why: {", `"filter[status]": {`), env()),
		`Claude refuses an argument named "filter[status]"`, "name it filter_status", `'{?"filter[status]": args.?filter_status}'`)
}
