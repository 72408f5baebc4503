package server_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestWhatACustomerHasNotRead(t *testing.T) { checkUnread(newRig(t)) }

func checkUnread(r *rig) {
	t := r.t
	type unread struct {
		Chats            []string
		Request, Pending bool
	}
	check := func(when string, want unread) {
		t.Helper()
		assert.Equal(t, when, decode[unread](r.do("GET /chat/unread", ann, "").is(200).body), want)
	}
	read := func(token string, c okaygate.Conversation) response {
		return r.do(fmt.Sprintf("POST /chat/read/%s/%d", c.ID, c.LastEvent), token, "")
	}

	chat := r.start(ann)
	ids := []string{path.Base(chat)}
	check("at first", unread{})
	first := r.say(chat, ann, "Hello", claudetest.Say("Hi."))
	second := r.say(chat, ann, "Again", claudetest.Say("Hi again."))
	read(ann, first).is(200)
	read(sign(jwt.MapClaims{"sub": "ann", "act": map[string]string{"sub": "sam"}}), second).is(200)
	read(bob, second).is(404)
	read(r.sam, second).is(403)
	r.do("POST /chat/read/"+second.ID+"/latest", ann, "").is(422)
	check("after an older reply, an actor and others", unread{Chats: ids})
	assert.Lacks(t, "Bob's", r.do("GET /chat/unread", bob, "").is(200).body, second.ID)
	read(ann, second).is(200)
	check("once it is read", unread{})

	waiting := r.do("POST "+chat+"/handover", ann, "").is(200).conversation()
	check("after a hand-over", unread{Chats: ids, Pending: true})
	r.do("POST "+chat+"/takeover", r.sam, "").is(200)
	joined := r.do("POST "+chat+"/messages", ann, message("Hello?")).is(202).conversation()
	assert.Equal(t, "staff have joined", []bool{waiting.StaffJoined, joined.StaffJoined}, []bool{false, true})
	check("after her own message", unread{Pending: true})

	bridged := r.do("POST /v1/conversations", ann, `{"external_id":"sms-1"}`).is(201).conversation()
	r.say("/v1/conversations/"+bridged.ID, ann, "Hello", claudetest.Say("Hi."))
	check("after a reply that went elsewhere", unread{Pending: true})
	asking := r.say("/v1/conversations/"+bridged.ID, ann, "A refund, please.", useRefund(confirmed))
	check("with a request from elsewhere", unread{Request: true, Pending: true})
	read(ann, asking).is(200)
	check("once she has seen it", unread{Pending: true})
}

func TestWhatAGuestHasNotRead(t *testing.T) {
	r := newRig(t, withGuests)
	guest := r.newGuest()
	c := r.say(r.start(guest), guest, "Hello", claudetest.Say("Hi."))
	r.do("GET /chat/unread", guest, "").is(200, c.ID)
	r.do(fmt.Sprintf("POST /chat/read/%s/%d", c.ID, c.LastEvent), guest, "").is(200)
	assert.Lacks(t, "once it is read", r.do("GET /chat/unread", guest, "").is(200).body, c.ID)
}
