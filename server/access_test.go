package server_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestWhoMayDoWhat(t *testing.T) {
	r := newRig(t)
	chat, a := r.ask(ann, reviewed)
	call := r.do("GET /v1/actions/"+a.ID, r.sam, "").is(200).action().Call
	file := decode[okaygate.Attachment](r.do("POST "+chat+"/attachments", ann, photo).is(201).body).ID
	r.do("POST "+chat+"/messages?wait=true", ann, `{"attachments":["`+file+`"]}`).is(200)
	fill := strings.NewReplacer("/v1/attachments/{id}", "/v1/attachments/"+file, "/v1/conversations/{id}", chat, "/v1/actions/{id}", "/v1/actions/"+a.ID, "/v1/calls/{id}", "/v1/calls/"+call)

	removed := must(r.agent.AddReviewer(r.ctx, okaygate.Reviewer{Name: "rob"}))
	assert.Equal(t, "removing a reviewer", r.agent.RemoveReviewer(r.ctx, "rob"), nil)
	key, revoked := r.addAgent("bot"), r.addAgent("old")
	bridge := must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: "sms", Bridge: true}))
	assert.Equal(t, "removing an agent", r.agent.RemoveAgentKey(r.ctx, "old"), nil)
	badTokens := []string{"", "nonsense", "okr_nonsense", "oka_nonsense", removed, revoked, ann + "x", sign(jwt.MapClaims{"sub": "ann", "exp": 1})}

	tested := map[string]bool{}
	for _, c := range []struct {
		route, body                              string
		anonymous, other, owner, reviewer, agent int
	}{
		{"POST /v1/conversations", `{}`, 401, 201, 201, 403, 403},
		{"GET /v1/conversations", "", 401, 200, 200, 200, 403},
		{"GET /v1/conversations/{id}", "", 401, 404, 200, 200, 403},
		{"GET /v1/conversations/{id}/events", "", 401, 404, 200, 200, 403},
		{"POST /v1/conversations/{id}/messages", `{"text":"Hello"}`, 401, 404, 202, 409, 403},
		{"POST /v1/conversations/{id}/attachments", photo, 401, 404, 201, 403, 403},
		{"GET /v1/attachments/{id}", "", 401, 404, 200, 200, 403},
		{"POST /v1/conversations/{id}/handover", `{}`, 401, 404, 200, 403, 403},
		{"POST /v1/conversations/{id}/takeover", `{}`, 401, 403, 403, 200, 403},
		{"POST /v1/conversations/{id}/release", "", 401, 403, 403, 200, 403},
		{"POST /v1/conversations/{id}/notes", `{"text":"Looked."}`, 401, 403, 403, 201, 403},
		{"POST /v1/actions/{id}/questions", `{"text":"Why?"}`, 401, 403, 403, 200, 403},
		{"POST /v1/conversations/{id}/close", "", 401, 403, 403, 200, 403},
		{"POST /v1/guests", "", 403, 403, 403, 403, 403},
		{"POST /v1/conversations/{id}/claim", `{"guest_token":"none"}`, 401, 404, 404, 403, 403},
		{"POST /v1/conversations/{id}/code", `{"email":"ann@mail.example"}`, 401, 403, 403, 403, 403},
		{"POST /v1/conversations/{id}/proof", `{"code":"none"}`, 401, 403, 403, 403, 403},
		{"GET /v1/tools", "", 401, 403, 403, 200, 200},
		{"POST /v1/calls", `{"tool":"none","customer":"ann"}`, 401, 403, 403, 200, 200},
		{"GET /v1/confirmations", "", 401, 200, 200, 403, 403},
		{"GET /v1/actions", "", 401, 403, 403, 200, 403},
		{"GET /v1/actions/{id}", "", 401, 404, 200, 200, 404},
		{"POST /v1/actions/{id}/resolution", `{"outcome":"failed","note":"Looked."}`, 401, 403, 403, 409, 403},
		{"POST /v1/actions/{id}/decisions", `{"verdict":"approve","digest":"` + a.Digest + `"}`, 401, 404, 409, 200, 403},
		{"GET /v1/calls/{id}", "", 401, 403, 403, 200, 403},
		{"GET /v1/pause", "", 401, 403, 403, 200, 403},
		{"PUT /v1/pause", `{"paused":false}`, 401, 403, 403, 200, 403},
		{"GET /metrics", "", 401, 403, 403, 200, 403},
		{"GET /healthz", "", 200, 200, 200, 200, 200},
		{"GET /readyz", "", 200, 200, 200, 200, 200},
		{"GET /openapi.json", "", 200, 200, 200, 200, 200},
	} {
		tested[c.route] = true
		line := fill.Replace(c.route)
		for _, token := range badTokens {
			got := r.do(line, token, c.body).is(c.anonymous)
			assert.Equal(t, line+" asks for a bearer", strings.HasPrefix(got.header.Get("WWW-Authenticate"), "Bearer"), c.anonymous == 401)
		}
		r.do(line, bob, c.body).is(c.other)
		r.do(line, ann, c.body).is(c.owner)
		r.do(line, r.sam, c.body).is(c.reviewer)
		r.do(line, key, c.body, "Okaygate-Customer", "ann").is(c.agent)
		r.do(line, annsAgent, c.body).is(c.agent)

		var admitted, listed []string
		if r.do(line, bridge, c.body, "Okaygate-Customer", "ann").status != c.agent {
			admitted = append(admitted, "agent")
		}
		if strings.HasSuffix(c.route, "/code") || strings.HasSuffix(c.route, "/proof") { // for a guest
			admitted = append(admitted, "customer")
		}
		for kind, status := range map[string]int{"customer": c.owner, "reviewer": c.reviewer, "agent": c.agent, "customerAgent": c.agent} {
			if c.anonymous == 401 && (status != 403 || strings.HasSuffix(c.route, "/decisions")) { // where an agent may withdraw
				admitted = append(admitted, kind)
			}
		}
		if strings.HasSuffix(c.route, "/resolution") {
			admitted = append(admitted, "backend")
		}
		method, path, _ := strings.Cut(c.route, " ")
		for _, scheme := range r.spec().Paths[path][strings.ToLower(method)].Security {
			listed = slices.AppendSeq(listed, maps.Keys(scheme))
		}
		slices.Sort(admitted)
		slices.Sort(listed)
		assert.Equal(t, "the documented security of "+c.route, listed, admitted)
	}

	for path, operations := range r.spec().Paths {
		for method := range operations {
			route := strings.ToUpper(method) + " " + path
			assert.Equal(t, route+" is in the table", tested[route], true)
		}
	}
}

func TestSomeoneElsesRecordReadsAsAMissingOne(t *testing.T) {
	r := newRig(t)
	_, a := r.ask(ann, confirmed)
	for prefix, id := range map[string]string{"GET /v1/conversations/": a.Conversation, "GET /v1/actions/": a.ID} {
		hidden, missing := r.do(prefix+id, bob, "").is(404), r.do(prefix+"none", bob, "").is(404)
		assert.Equal(t, prefix, strings.ReplaceAll(hidden.body, id, "none"), missing.body)
	}
	r.do("GET /v1/conversations?customer=ann", bob, "").is(200, `"items":[]`)
}

func TestACustomerIsShownNothingOfTheReview(t *testing.T) {
	r := newRig(t)
	chat, a := r.ask(ann, reviewed)
	events := r.follow(chat, ann)
	r.decide(a, r.kim, "approve", `"reason":"private remark"`).is(200)
	events.until("result", "completed")

	hidden := []string{"private note", "private rule", "private remark", "private receipt", `"kim"`, `"request_id"`}
	assert.Contains(t, "the reviewer's view", r.waitIdle(chat, r.sam).body, hidden...)
	for what, text := range map[string]string{
		"the conversation": r.waitIdle(chat, ann).body,
		"the list":         r.do("GET /v1/conversations", ann, "").is(200, a.ID).body,
		"the action":       r.do("GET /v1/actions/"+a.ID, ann, "").is(200).body,
		"the stream":       fmt.Sprint(events.seen),
	} {
		assert.Lacks(t, what, text, append(hidden, "cost_usd")...)
	}
}

func TestTheAuthorizationHeader(t *testing.T) {
	r := newRig(t)
	for header, status := range map[string]int{
		"bearer " + ann: 200, "Bearer   " + ann: 200,
		ann: 401, "Bearer": 401, "Basic " + ann: 401, "Bearer " + ann + " " + bob: 401,
	} {
		r.do("GET /v1/conversations", "", "", "Authorization", header).is(status)
	}
	r.do("GET /v1/conversations?access_token="+ann, "", "").is(401, "Authorization: Bearer")
	r.do("GET /v1/conversations", sign(jwt.MapClaims{"sub": "ann", "exp": 1}), "").is(401, "the token has expired")
}

type verifierFunc func(token string) (okaygate.Customer, time.Time, error)

func (f verifierFunc) Verify(_ context.Context, token string) (okaygate.Customer, time.Time, error) {
	return f(token)
}

func TestAProgramsOwnVerifier(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.config.Customers = verifierFunc(func(token string) (c okaygate.Customer, expires time.Time, err error) {
			c.ID = "ann"
			switch token {
			case "old":
				expires = time.Unix(1, 0)
			case "bad":
				err = errors.New("no row in db01.internal")
			case "down":
				err = fmt.Errorf("%w: db01.internal is down", okaygate.ErrUnavailable)
			}
			return c, expires, err
		})
	})
	chat := r.start("good")
	r.say(chat, "good", "Hello")
	r.follow(chat, "good").until("result")
	r.do("GET "+chat, "old", "").is(401, "expired")
	assert.Lacks(t, "a refusal", r.do("GET "+chat, "bad", "").is(401).body, "db01.internal")
	assert.Lacks(t, "an outage", r.do("GET "+chat, "down", "").is(503).body, "db01.internal")
	r.waitForLog("db01.internal is down")
}
