package server_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

var annsAgent = sign(jwt.MapClaims{"sub": "ann", "scope": "openid okaygate:propose", "client_id": "helper"})

func (r *rig) addAgent(name string) (key string) {
	return must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: name}))
}

type answer struct {
	okaygate.CallResult
	ConfirmURL string `json:"confirm_url"`
}

// call asks for a refund on Ann's order.
func (r *rig) call(token string, cents int, headers ...string) (a answer) {
	r.t.Helper()
	body := fmt.Sprintf(`{"tool":"refund","arguments":{"order":"ord_ann","cents":%d},"reason":"private reason"}`, cents)
	got := r.do("POST /v1/calls", token, body, append(headers, "Okaygate-Customer", "ann")...).is(200)
	assert.Equal(r.t, "decoding the answer", json.Unmarshal([]byte(got.body), &a), nil)
	return a
}

func TestAnAgentsRefundFromCallToOutcome(t *testing.T) {
	r := newRig(t, func(r *rig) { r.agentConfig.PublicURL = "https://support.shop.example/help/" })
	key := r.addAgent("bot")
	r.do("GET /v1/tools", key, "").is(200, `"name":"refund"`, `"effect":"write"`, `"input":{`)

	asked := r.call(key, confirmed)
	path := "/v1/actions/" + asked.Action.ID
	assert.Equal(t, "the answer", []any{asked.Status, asked.ConfirmURL}, []any{okaygate.CallPending, "https://support.shop.example/help/confirm/" + asked.Action.ID})
	approval := `{"verdict":"approve","digest":"` + asked.Action.Digest + `"}`
	r.do("POST "+path+"/decisions", key, approval, "Okaygate-Customer", "ann").is(403)
	r.do("POST "+path+"/decisions", annsAgent, approval).is(403)
	r.do("GET "+path, key, "", "Okaygate-Customer", "bob").is(404)
	r.do("GET "+path, key, "").is(422, "Okaygate-Customer")
	r.do("GET "+path, r.sam, "").is(200, `"caller":"agent:bot"`, `"caller_reason":"private reason"`)
	r.do("GET /v1/confirmations", bob, "").is(200, `"items":[]`)
	assert.Lacks(t, "the customer's list", r.do("GET /v1/confirmations", ann, "").is(200, asked.Action.ID).body, "private")

	waited := make(chan string)
	go func() { waited <- r.do("GET "+path+"?wait=true", key, "", "Okaygate-Customer", "ann").body }()
	r.do("POST "+path+"/decisions", ann, approval).is(200)
	outcome := <-waited
	assert.Contains(t, "the outcome", outcome, `"state":"succeeded"`, "private receipt")
	assert.Lacks(t, "the outcome", outcome, "private note")
	assert.Lacks(t, "the customer's view", r.do("GET "+path+"?wait=true", ann, "").is(200, "succeeded").body, "private")
	r.refunded(confirmed)
}

func TestAnAgentWithdrawsOnlyItsOwnAction(t *testing.T) {
	r := newRig(t)
	a := r.call(annsAgent, reviewed).Action
	assert.Equal(t, "the caller", a.Caller, "customer_agent:helper")
	route, body := "POST /v1/actions/"+a.ID+"/decisions", `{"verdict":"reject","digest":"`+a.Digest+`"}`
	r.do(route, r.addAgent("bot"), body, "Okaygate-Customer", "ann").is(404)
	r.do(route, annsAgent, body).is(200, `"state":"withdrawn"`, `"role":"agent"`)
}

func TestACallThatIsSentAgain(t *testing.T) {
	r := newRig(t)
	key := r.addAgent("bot")
	first, again := r.call(key, reviewed, "Idempotency-Key", "k"), r.call(key, reviewed, "Idempotency-Key", "k")
	assert.Equal(t, "the calls", []any{again.ID, again.Action.ID, first.Repeat, again.Repeat}, []any{first.ID, first.Action.ID, false, true})
	r.do("POST /v1/calls", key, `{"tool":"refund","arguments":{"order":"ord_ann","cents":1}}`, "Okaygate-Customer", "ann", "Idempotency-Key", "k").is(422, "other arguments")
}

func TestACallMustNameOneCustomer(t *testing.T) {
	r := newRig(t)
	key := r.addAgent("bot")
	r.do("POST /v1/calls", key, `{"tool":"refund"}`).is(422, "Okaygate-Customer")
	r.do("POST /v1/calls", key, `{"tool":"refund","customer":"bob"}`, "Okaygate-Customer", "ann").is(422, "another")
	r.do("POST /v1/calls", annsAgent, `{"tool":"refund","customer":"bob"}`).is(422, "another")
	r.do("POST /v1/calls", annsAgent, `{"tool":"refund"}`, "Okaygate-Customer", "bob").is(403, "another")
	r.do("POST /v1/calls", annsAgent, `{"tool":"refund","conversation":"conv_1"}`).is(422, "only a reviewer")
	r.do("POST /v1/calls", r.sam, `{"tool":"refund"}`).is(422, "must name")
	r.do("POST /v1/calls", r.sam, `{"tool":"refund","conversation":"conv_1"}`).is(404)
}

func TestEveryWayOfWritingTheScopeLimitsAToken(t *testing.T) {
	r := newRig(t)
	for _, claims := range []jwt.MapClaims{
		{"scope": "okaygate:propose"}, {"scope": []string{"a", "okaygate:propose"}}, {"scope": "a,okaygate:propose"},
		{"scp": "a okaygate:propose"}, {"scp": []string{"okaygate:propose"}},
	} {
		claims["sub"] = "ann"
		r.do("GET /v1/conversations", sign(claims), "").is(403)
		r.do("GET /v1/tools", sign(claims), "").is(200)
	}
	r.do("GET /v1/tools", sign(jwt.MapClaims{"sub": "ann", "scope": "okaygate:proposed"}), "").is(403, "okaygate:propose")
}

func TestAnAgentsCallsHaveARateLimit(t *testing.T) {
	r := newRig(t, func(r *rig) { r.agentConfig.Limits.CallsPerMinute = 1 })
	r.call(annsAgent, forbidden)
	got := r.do("POST /v1/calls", annsAgent, `{"tool":"refund"}`).is(429, "calls")
	assert.Equal(t, "it says how long to wait", got.header.Get("Retry-After") != "", true)
}
