package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestBadBodiesAreRefusedAndNotStored(t *testing.T) {
	r := newRig(t)
	chat := r.start(ann)
	long := strings.Repeat("x", 100_000)
	var manyKeys strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&manyKeys, `"k%d":0,`, i)
	}
	for _, c := range []struct {
		body   string
		status int
		detail string
	}{
		{``, 400, "body is required"},
		{` `, 400, "not valid JSON"},
		{`text=Hello`, 400, "not valid JSON at byte 1"},
		{`{"text":"` + long, 400, "not valid JSON"},
		{`{"text":"a"} {"text":"b"}`, 400, "not valid JSON at byte 13"},
		{`{"text":"a","text":"b"}`, 400, `the key "text" is given twice`},
		{`{"text":"a","t\u0065xt":"b"}`, 400, `the key "text" is given twice`},
		{"{\"text\":\"caf\xe9\"}", 400, "invalid UTF-8"},
		{`{"text":"\ud800 alone"}`, 400, "surrogate"},
		{`{"text":1e999999999}`, 400, "out of range"},
		{`{"text":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, 400, "nested more than 64 deep"},
		{strings.Repeat("[", 1<<20), 400, "nested more than 64 deep"},
		{`{"text":` + strings.Repeat("[", 63) + strings.Repeat("]", 63) + `}`, 422, "body.text: expected string"},
		{`null`, 422, "expected object"},
		{`["` + long + `"]`, 422, "expected object"},
		{`{}`, 422, "empty"},
		{`{"text":null,"attachments":[]}`, 422, "empty"},
		{`{"text":7}`, 422, "body.text: expected string"},
		{`{"Text":"a"}`, 422, `the key "Text" is unknown`},
		{`{"text":"a","TEXT":"b"}`, 422, `the key "TEXT" is unknown`},
		{`{"text":"` + long + `","customer":"bob"}`, 422, "body.customer: unexpected property"},
		{`{"text":"a","` + long + `":1}`, 422, "unexpected property"},
		{`{` + manyKeys.String() + `"text":"a"}`, 422, "unexpected property"},
		{`{"text":""}`, 422, "empty"},
		{`{"text":" \n\t\u00a0"}`, 422, "empty"},
		{message(strings.Repeat("é", 32_001)), 413, "the limit is 32000"},
		{message(strings.Repeat("x", 1<<20)), 413, "limit of 1048576 bytes"},
	} {
		got := r.do("POST "+chat+"/messages", ann, c.body).is(c.status, c.detail)
		assert.Lacks(t, "the problem", got.body, "server.", "Go ", "jsontext")
		if len(got.body) > 400 {
			t.Errorf("the problem with %.40q has %d bytes", c.body, len(got.body))
		}
	}
	r.do("GET "+chat, ann, "").is(200, `"messages":[]`)
	r.say(chat, ann, strings.Repeat("🙂", 32_000))

	r.do("POST /v1/conversations", ann, `{"customer":"bob"}`).is(422, "body.customer")
	r.do("POST "+chat+"/takeover", r.sam, `{"as":"kim"}`).is(422, "body.as")
	r.do("POST "+chat+"/release", r.sam, `{`).is(400)
	assert.Equal(t, "conversations", len(r.allPages("/v1/conversations", r.sam)[0]), 1)
}

func TestAVerdictCannotBypassValidation(t *testing.T) {
	r := newRig(t)
	_, a := r.ask(ann, reviewed)
	r.decide(a, r.sam, "reject", `"Verdict":"approve"`).is(422, `"Verdict" is unknown`)
	r.decide(a, r.sam, "reject", `"verdict":"approve"`).is(400, "given twice")
	r.decide(a, r.sam, "approve", `"Arguments":{"order":"ord_ann","cents":40}`).is(422, `"Arguments" is unknown`)
	r.decide(a, r.sam, "approve", `"args":{"order":"ord_ann","cents":40}`).is(422, "body.args")
	r.decide(a, r.sam, "Approve").is(422, "body.verdict", "approve, reject")
	r.decide(okaygate.Action{ID: a.ID}, r.sam, "approve").is(422, "digest")
	r.do("GET /v1/actions/"+a.ID, r.sam, "").is(200, `"state":"awaiting_review"`, `"decisions":[]`)
}

func TestABodyIsJSONWhateverItsContentType(t *testing.T) {
	r := newRig(t)
	chat := r.start(ann)
	for _, kind := range []string{"", "application/x-www-form-urlencoded", "text/plain;charset=UTF-8", "application/json; charset=utf-8", ";+"} {
		got := r.do("POST "+chat+"/messages", ann, `{"text":"a&b=c%20"}`, "Content-Type", kind, "Accept", kind).is(202)
		assert.Equal(t, kind, got.conversation().Messages[0].Text, "a&b=c%20")
	}
	r.do("POST "+chat+"/messages", ann, "\uFEFF{\r\n\"text\": \"From a file\"\r\n}\r\n").is(202, "From a file")
}

func TestBadQueriesAreRefused(t *testing.T) {
	r := newRig(t)
	for _, list := range []string{"GET /v1/actions?", "GET /v1/conversations?"} {
		for query, detail := range map[string]string{
			"limit=0": "query.limit", "limit=-1": "query.limit", "limit=1001": "query.limit", "limit=ten": "query.limit",
			"state=open": "query.state", "state=%ff": "query.state", "stat=idle": "query.stat: unknown",
			"cursor=nonsense": "the next of the page before", "cursor=%00": "query.cursor",
			"state=%zz": "query", "customer=ann;limit=1": "query", "customer=ann&customer=bob": "customer",
		} {
			r.do(list+query, r.sam, "").is(422, detail)
		}
		r.do(list+"customer=%00%ff'--", r.sam, "").is(200, `"items":[]`)
	}
	chat := r.start(ann)
	r.do("POST "+chat+"/messages?wait=soon", ann, message("Hello")).is(422, "query.wait")
	r.do("GET "+chat, ann, "").is(200, `"messages":[]`)
}

func TestOddIDsAreNotFound(t *testing.T) {
	r := newRig(t)
	for _, route := range []string{"GET /v1/conversations/", "GET /v1/actions/", "GET /v1/calls/"} {
		for _, id := range []string{"%00", "%ff", "%2F", "%2e%2e", "'%20OR%201=1", strings.Repeat("x", 50_000)} {
			if got := r.do(route+id, r.sam, "").is(404); len(got.body) > 400 {
				t.Errorf("the problem has %d bytes", len(got.body))
			}
		}
	}
}

func TestUnknownRoutesAndMethodsAreProblems(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Metrics = nil })
	for _, path := range []string{"/", "/v2/actions", "/v1/actions/", "//v1/actions", "/v1/x/../actions", "/metrics"} {
		r.do("GET "+path, r.sam, "").is(404, "there is no route")
	}
	for line, allowed := range map[string]string{
		"DELETE /v1/conversations": "GET, HEAD, POST", "POST /v1/pause": "GET, HEAD, PUT",
		"GET /v1/actions/x/decisions": "POST", "OPTIONS /healthz": "GET, HEAD",
	} {
		assert.Equal(t, line, r.do(line, r.sam, "").is(405, allowed).header.Get("Allow"), allowed)
	}
}

func TestTheLimitsCanBeSet(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.MaxBody, r.agentConfig.Limits.JSONDepth = 2<<20, 2 })
	line := "POST " + r.start(ann) + "/messages"
	padded := func(size int) string { return `{"text":"a"}` + strings.Repeat(" ", size-12) }
	r.do(line, ann, padded(2<<20)).is(202)
	r.receive(r.dial(line, "Authorization: Bearer "+ann, "Content-Length: 2097153")).is(413, "2097152")
	r.do(line, ann, `{"text":[[]]}`).is(400, "more than 2 deep")
}

// dial sends the head of a request, and leaves the rest to the caller.
func (r *rig) dial(line string, headers ...string) *net.TCPConn {
	conn := must(new(net.Dialer).DialContext(r.ctx, "tcp", r.web.Listener.Addr().String()))
	r.t.Cleanup(func() { _ = conn.Close() })
	deadline, _ := r.ctx.Deadline()
	assert.Equal(r.t, "setting a deadline", conn.SetDeadline(deadline), nil)
	must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: test\r\n%s\r\n\r\n", line, strings.Join(headers, "\r\n")))
	return conn.(*net.TCPConn)
}

func (r *rig) receive(conn net.Conn) response {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	return response{t: r.t, what: "the reply", status: resp.StatusCode, header: resp.Header, body: string(must(io.ReadAll(resp.Body)))}
}

// None of these bodies is ever sent completely, so a server that waited for one would hang.
func TestARefusalDoesNotWaitForTheBody(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.MaxBody = 100 })
	line, asAnn := "POST "+r.start(ann)+"/messages", "Authorization: Bearer "+ann
	r.receive(r.dial(line, "Content-Length: 50")).is(401)
	r.receive(r.dial(line, "Content-Length: 5000")).is(401)
	r.receive(r.dial("PUT /v1/pause", asAnn, "Content-Length: 50")).is(403)
	r.receive(r.dial("POST /nowhere", "Content-Length: 50")).is(404)
	r.receive(r.dial(line, asAnn, "Content-Length: 101")).is(413)
	r.receive(r.dial(line, asAnn, "Content-Length: 101", "Expect: 100-continue")).is(413)

	chunked := r.dial(line, asAnn, "Transfer-Encoding: chunked")
	must(fmt.Fprintf(chunked, "65\r\n%101s\r\n", ""))
	r.receive(chunked).is(413)
}

func TestABodyThatNeverEndsIsNotActedOn(t *testing.T) {
	r := newRig(t)
	chat := r.start(ann)
	begin := func() *net.TCPConn {
		conn := r.dial("POST "+chat+"/messages", "Authorization: Bearer "+ann, "Content-Length: 50")
		must(io.WriteString(conn, message("Hello")))
		return conn
	}
	cut := begin()
	assert.Equal(t, "hanging up", cut.CloseWrite(), nil)
	r.receive(cut).is(400, "ended before it was complete")

	r.serve(r.Handler, func(s *httptest.Server) {
		s.Config.ReadHeaderTimeout, s.Config.ReadTimeout = time.Minute, time.Nanosecond
		s.Start()
	})
	r.receive(begin()).is(408)
	c := must(r.agent.Conversation(r.ctx, okaygate.Customer{ID: "ann"}, strings.TrimPrefix(chat, "/v1/conversations/")))
	assert.Equal(t, "the messages", len(c.Messages), 0)
}
