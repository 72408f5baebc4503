package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

const (
	listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	publicURL = "https://support.shop.example/help"
)

func withPublicURL(r *rig) { r.agentConfig.PublicURL = publicURL + "/" }

// mcp posts a message, with the Accept header that the protocol asks for.
func (r *rig) mcp(token, message string, headers ...string) response {
	r.t.Helper()
	return r.do("POST /mcp", token, message, append(headers, "Accept", "application/json, text/event-stream")...)
}

type toolResult struct {
	Content    []struct{ Text string }
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool
}

func (result toolResult) answer() answer { return decode[answer](string(result.Structured)) }

func (result toolResult) is(t *testing.T, isError bool, parts ...string) toolResult {
	t.Helper()
	assert.Equal(t, "isError of "+result.Content[0].Text, result.IsError, isError)
	assert.Contains(t, "the text", result.Content[0].Text, parts...)
	return result
}

func toolCall(tool, arguments, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%s}}}`, tool, arguments, meta)
}

// callTool calls a tool for Ann.
func (r *rig) callTool(token, tool, arguments string, meta ...string) toolResult {
	r.t.Helper()
	got := r.mcp(token, toolCall(tool, arguments, strings.Join(meta, ",")), "Okaygate-Customer", "ann").is(200, `"result"`)
	return decode[struct{ Result toolResult }](got.body).Result
}

func cents(n int64) string          { return fmt.Sprintf(`{"order":"ord_ann","cents":%d}`, n) }
func idOf(a okaygate.Action) string { return `{"id":"` + a.ID + `"}` }

type echo struct {
	F json.Number `json:"f,omitempty"`
	N int64       `json:"n"`
}

// echoTool returns a read whose result is its arguments.
func echoTool(name string) okaygate.Tool {
	gate := okaygate.Read[echo]{Authorize: okaygate.Anyone[echo], IgnoresClaims: true}
	return okaygate.NewTool(name, "Say it back.", gate, func(_ context.Context, _ okaygate.Call, in echo) (echo, error) { return in, nil })
}

func withTools(tools ...okaygate.Tool) func(*rig) {
	return func(r *rig) { r.agentConfig.Tools = append(r.agentConfig.Tools, tools...) }
}

func TestARefundOverMCP(t *testing.T) {
	r := newRig(t, withPublicURL)
	key := r.addAgent("bot")
	const meta = `"okaygate/reason":"It broke.","okaygate/idempotency-key":"k"`
	asked := r.callTool(key, "refund", cents(confirmed), meta)
	a := *asked.answer().Action
	asked.is(t, false, "Nothing has happened yet", a.ID, "expires at "+a.ExpiresAt.UTC().Format("2006-01-02"), publicURL+"/confirm/"+a.ID, "get_action with "+idOf(a))
	r.do("GET /v1/actions/"+a.ID, r.sam, "").is(200, `"caller":"agent:bot"`, `"caller_reason":"It broke."`)

	overREST := r.do("POST /v1/calls", key, `{"tool":"refund","arguments":`+cents(confirmed)+`}`, "Okaygate-Customer", "ann", "Idempotency-Key", "k").is(200)
	again := r.callTool(key, "refund", cents(confirmed), meta).is(t, false, "repeat")
	assert.Equal(t, "the structured content", decode[any](string(again.Structured)), decode[any](overREST.body))
	assert.Equal(t, "the action of a call with no key", r.callTool(key, "refund", cents(confirmed)).is(t, false, "repeat").answer().Action.ID, a.ID)
	r.callTool(key, "refund", cents(1), meta).is(t, true, "other arguments")
	r.refunded()

	r.decide(a, ann, "approve").is(200)
	r.do("GET /v1/actions/"+a.ID+"?wait=true", ann, "").is(200, "succeeded")
	r.callTool(key, "get_action", idOf(a)).is(t, false, "It succeeded.", `Result: "private receipt"`)
	r.callTool(key, "withdraw_action", idOf(a)).is(t, true, "conflict")
	r.refunded(confirmed)
	r.waitForLog("method=POST route=/mcp status=200")
}

func TestWhichMCPResultsAreErrors(t *testing.T) {
	r := newRig(t)
	key := r.addAgent("bot")
	assert.Equal(t, "the status", r.callTool(key, "refund", cents(forbidden)).is(t, true, "Not that amount.").answer().Status, okaygate.CallDenied)
	assert.Equal(t, "the status", r.callTool(key, "refund", cents(0)).is(t, true, "cents").answer().Status, okaygate.CallInvalid)
	r.callTool(key, "refund", `{"order":"ord_\ud83d","cents":1}`).is(t, true, "surrogate")
	r.callTool(key, "refund", `null`).is(t, true, "order")
	r.callTool(key, "rebate", `{}`).is(t, true, "tool")
	r.callTool(key, "refund", cents(1), `"okaygate/idempotency-key":7`).is(t, true, "must be a string")
	r.mcp(key, toolCall("refund", cents(1), "")).is(200, `"isError":true`, "Okaygate-Customer")
	for _, arguments := range []string{`null`, `{}`, `{"id":7}`, `{"id":"act_1","more":1}`, `{"id":"` + strings.Repeat("a", 65) + `"}`} {
		r.callTool(key, "get_action", arguments).is(t, true, "the only argument is id")
	}

	a := *r.callTool(key, "refund", cents(reviewed)).is(t, false, "pending review").answer().Action
	for _, tool := range []string{"withdraw_action", "withdraw_action", "get_action"} {
		r.callTool(annsAgent, tool, idOf(a)).is(t, true, "not found")
		assert.Equal(t, "the status", r.callTool(key, tool, idOf(a)).is(t, false, "withdrawn").answer().Status, okaygate.CallDenied)
	}
	r.refunded()
}

func TestMCPSaysWhenToRetry(t *testing.T) {
	r := newRig(t, func(r *rig) { r.agentConfig.Limits.CallsPerMinute = 1 })
	r.callTool(annsAgent, "refund", cents(forbidden))
	r.callTool(annsAgent, "refund", cents(reviewed)).is(t, true, "too many calls", "Send the call again in")

	assert.Equal(t, "closing the agent", r.agent.Close(), nil)
	text := r.callTool(annsAgent, "refund", cents(reviewed)).is(t, true, "may or may not have taken effect", "in 2 seconds").Content[0].Text
	assert.Lacks(t, "the text", strings.ToLower(text), "sql", "database", "nothing")
}

func TestMCPKeepsNumbersExact(t *testing.T) {
	const big, fine = "9007199254740993", "0.1234567890123456789012345"
	r := newRig(t, withTools(echoTool("echo")))
	want := `{"f":` + fine + `,"n":` + big + `}`
	assert.Equal(t, "the result", string(r.callTool(annsAgent, "echo", want).is(t, false, want).answer().Result), want)
	assert.Contains(t, "the arguments", string(r.callTool(annsAgent, "refund", cents(1<<53+1)).answer().Action.Arguments), big)
}

func TestMCPRefusesAmbiguousAndOversizedMessages(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.MaxBody = 1000 })
	r.mcp(annsAgent, toolCall("refund", `{"order":"ord_ann","cents":1,"cents":2}`, "")).is(400, `"cents" is given twice`)
	r.mcp(annsAgent, toolCall("refund", cents(1)+`,"arguments":`+cents(2), "")).is(400, `"arguments" is given twice`)
	r.mcp(annsAgent, " ["+listTools+"]").is(400, "batches")
	r.mcp(annsAgent, "").is(400, "not valid JSON")
	r.mcp(annsAgent, listTools+strings.Repeat(" ", 1000)).is(413)
	for _, method := range []string{"GET", "DELETE"} {
		assert.Equal(t, "Allow", r.do(method+" /mcp", annsAgent, "", "Accept", "text/event-stream").is(405).header.Get("Allow"), "POST")
	}
	r.do("GET /v1/actions", r.sam, "").is(200, `"items":[]`)
}

func TestOnlyAgentsReachMCP(t *testing.T) {
	backend := strings.Repeat("b", 32)
	r := newRig(t, func(r *rig) { r.config.BackendToken = backend })
	key := r.addAgent("bot")
	r.mcp(key, listTools).is(200)
	r.mcp(annsAgent, listTools).is(200)
	r.mcp(annsAgent, listTools, "Okaygate-Customer", "bob").is(403, "another customer")
	r.mcp(ann, listTools).is(403, "must not be given to an agent")
	r.mcp(r.sam, listTools).is(403, "must not be given to an agent")
	assert.Equal(t, "removing the key", r.agent.RemoveAgentKey(r.ctx, "bot"), nil)
	for _, token := range []string{"", key, backend, r.sam + "x"} {
		r.mcp(token, listTools).is(401)
	}
}

func TestEachCallerHasItsOwnListOfTools(t *testing.T) {
	r := newRig(t, withTools(echoTool("get_action")))
	list := func(token string) (hints []string) {
		got := r.mcp(token, listTools).is(200, `"cacheScope":"private"`, `"ttlMs":0`)
		for _, tool := range decode[struct{ Result mcp.ListToolsResult }](got.body).Result.Tools {
			a := tool.Annotations
			hints = append(hints, fmt.Sprintf("%s read:%t destructive:%t idempotent:%t", tool.Name, a.ReadOnlyHint, *a.DestructiveHint, a.IdempotentHint))
		}
		return hints
	}
	all := []string{
		"refund read:false destructive:true idempotent:false",
		"get_action read:true destructive:false idempotent:true",
		"okaygate_get_action read:true destructive:false idempotent:true",
		"withdraw_action read:false destructive:true idempotent:true",
	}
	limited := must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: "reader", Tools: []string{"get_action"}}))
	assert.Equal(t, "all the tools", list(annsAgent), all)
	assert.Equal(t, "a limited key's tools", list(limited), all[1:])
	r.callTool(limited, "refund", cents(1)).is(t, true)
	r.callTool(limited, "get_action", `{"n":1}`).is(t, false, `Result: {"n":1}`)
	a := *r.callTool(annsAgent, "refund", cents(reviewed)).is(t, false, "call okaygate_get_action").answer().Action
	r.callTool(annsAgent, "okaygate_get_action", idOf(a)).is(t, false, "awaiting_review")
}

func TestMCPRefusesForeignPagesButNotProxies(t *testing.T) {
	r := newRig(t, withPublicURL, func(r *rig) { r.config.Origins = []string{"https://shop.example"} })
	r.serve(http.StripPrefix("/help", r.Handler), (*httptest.Server).Start)
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"support.shop.example", "", 200},
		{"okaygate.internal:8080", "", 200},
		{"okaygate.internal:8080", "https://support.shop.example", 200},
		{"support.shop.example", "https://shop.example", 200},
		{"localhost:8080", "http://localhost:8080", 200},
		{"[::1]:8080", "http://[::1]:8080", 200},
		{"localhost:8080", "http://localhost:3000", 403},
		{"support.shop.example", "https://other.example", 403},
		{"support.shop.example", "null", 403},
		{"rebound.example:8080", "http://rebound.example:8080", 403},
	} {
		req := r.request("POST /help/mcp", annsAgent, listTools, "Accept", "*/*", "Origin", c.origin)
		req.Host = c.host
		assert.Equal(t, fmt.Sprint("the status for ", c), r.send(req).status, c.status)
	}
}

type withToken struct {
	token string
	next  http.RoundTripper
}

func (w withToken) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+w.token)
	return w.next.RoundTrip(req)
}

func TestTheNewestRevisionOfMCP(t *testing.T) {
	r := newRig(t)
	transport := &mcp.StreamableClientTransport{Endpoint: r.web.URL + "/mcp", HTTPClient: &http.Client{Transport: withToken{annsAgent, r.web.Client().Transport}}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.ctx, transport, nil))
	assert.Equal(t, "the revision", session.InitializeResult().ProtocolVersion, "2026-07-28")
	assert.Equal(t, "the tools", len(must(session.ListTools(r.ctx, nil)).Tools), 3)
	result := must(session.CallTool(r.ctx, &mcp.CallToolParams{Name: "refund", Arguments: json.RawMessage(cents(reviewed))}))
	assert.Equal(t, "the status", result.StructuredContent.(map[string]any)["status"], "pending")
	assert.Equal(t, "closing the session", session.Close(), nil)

	// There is nothing to listen for, so the stream must end rather than keep its share of the capacity.
	const listen = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	resp, err := r.web.Client().Do(r.request("POST /mcp", annsAgent, listen, "Accept", "*/*", "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	assert.Contains(t, "the stream", string(must(io.ReadAll(resp.Body))), `"result"`)
}
