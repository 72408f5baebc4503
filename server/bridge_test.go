package server_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAnExternalIDGivesTheSameOpenConversation(t *testing.T) {
	r := newRig(t)
	const start, body = "POST /v1/conversations", `{"external_id":"ticket 7"}`
	first := r.do(start, ann, body).is(201, `"external_id":"ticket 7"`).conversation().ID
	r.say("/v1/conversations/"+first, ann, "Hello")
	r.do(start, ann, body).is(200, first, "Hello")
	bobs := r.do(start, bob, body).is(201).conversation().ID
	r.start(ann)

	r.do("POST /v1/conversations/"+first+"/close", r.sam, "").is(200)
	second := r.do(start, ann, body).is(201).conversation().ID
	listed := r.do("GET /v1/conversations?external_id=ticket+7", r.sam, "").is(200, first, bobs, second)
	assert.Equal(t, "conversations", strings.Count(listed.body, `"last_event"`), 3)
	assert.Lacks(t, "Ann's list", r.do("GET /v1/conversations?external_id=ticket+7", ann, "").is(200, second).body, bobs)
	r.do(start, ann, `{"external_id":"a\nb"}`).is(422, "control character")
	r.do(start, ann, `{"external_id":"`+strings.Repeat("é", 200)+`"}`).is(422, "255 bytes")
}

func TestABridgeCarriesMessagesOnlyInItsOwnConversationsAndCannotConfirm(t *testing.T) {
	r := newRig(t, withPublicURL)
	key := must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: "sms", Bridge: true}))
	other := must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: "fax", Bridge: true}))
	as := func(customer string) []string { return []string{"Okaygate-Customer", customer} }
	const body = `{"external_id":"+15550100"}`
	own := "/v1/conversations/" + r.do("POST /v1/conversations", ann, body).is(201).conversation().ID
	file := decode[okaygate.Attachment](r.do("POST "+own+"/attachments", ann, photo).is(201).body).ID

	r.do("POST /v1/conversations", key, body).is(422, "Okaygate-Customer")
	r.do("POST /v1/conversations", r.addAgent("bot"), body, as("ann")...).is(403, "--bridge")
	id := r.do("POST /v1/conversations", key, body, as("ann")...).is(201, `"channel":"agent:sms"`).conversation().ID
	chat := "/v1/conversations/" + id
	r.do("POST /v1/conversations", key, body, as("ann")...).is(200, id)
	r.api.Script(useRefund(confirmed))
	a := r.do("POST "+chat+"/messages?wait=true", key, message("A refund, please."), as("ann")...).is(200, `"confirm_url":"`+publicURL+"/confirm/act_").conversation().Actions[0]

	for _, c := range []struct{ key, customer, chat string }{{key, "ann", own}, {key, "bob", chat}, {other, "ann", chat}} {
		for _, route := range []string{"GET %", "GET %/events", "POST %/handover"} {
			r.do(strings.Replace(route, "%", c.chat, 1), c.key, "", as(c.customer)...).is(404)
		}
		r.do("POST "+c.chat+"/messages", c.key, message("Hi"), as(c.customer)...).is(404)
		r.do("POST "+c.chat+"/attachments", c.key, photo, as(c.customer)...).is(404)
		assert.Lacks(t, "the list", r.do("GET /v1/conversations", c.key, "", as(c.customer)...).is(200).body, strings.TrimPrefix(c.chat, "/v1/conversations/"))
	}
	r.do("GET /v1/attachments/"+file, key, "", as("ann")...).is(404)
	r.do("GET /v1/confirmations", key, "", as("ann")...).is(403)
	r.do("POST /v1/actions/"+a.ID+"/decisions", key, `{"verdict":"approve","digest":"`+a.Digest+`"}`, as("ann")...).is(403)
	_, err := r.agent.Decide(r.ctx, okaygate.Customer{ID: "ann", Channel: "agent:sms"}, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest})
	assert.Equal(t, "confirming in Go is forbidden", errors.Is(err, okaygate.ErrForbidden), true)

	r.decide(a, ann, "approve").is(200)
	r.waitIdle(chat, ann)
	r.refunded(confirmed)
	r.do("GET "+chat, key, "", as("ann")...).is(200, `"state":"succeeded"`)
}

func TestMessagesAreAnnouncedInOrderToThoseWhoAskForThem(t *testing.T) {
	got, others, failed := make(chan okaygate.Notification, 20), make(chan string, 20), false
	r := newRig(t, withPublicURL, func(r *rig) {
		r.agentConfig.Notifiers = []okaygate.Notifier{
			must(okaygate.NewNotifier("messages", func(_ context.Context, n okaygate.Notification) error {
				if !failed { // the later ones must wait for this one
					failed = true
					return okaygate.TryLater(1, errors.New("busy"))
				}
				got <- n
				return nil
			}, "message.created")),
			must(okaygate.NewNotifier("all", func(_ context.Context, n okaygate.Notification) error { others <- n.Type; return nil })),
		}
	})
	chat := "/v1/conversations/" + r.do("POST /v1/conversations", ann, `{"external_id":"7","locale":"de"}`).is(201).conversation().ID
	r.say(chat, ann, "Hallo", claudetest.Say("Guten Tag."))
	a := r.say(chat, ann, "Erstattung", useRefund(confirmed)).Actions[0]
	r.do("POST "+chat+"/takeover", r.sam, "").is(200)
	r.do("POST "+chat+"/messages", r.sam, message("Hier ist Sam.")).is(202)

	var seen []string
	for range 4 {
		n := <-got
		seen = append(seen, strings.Join([]string{n.ExternalID, n.Customer, string(n.Message.Role), strings.Fields(n.Message.Text)[0], n.Message.ConfirmURL + n.Message.Author}, " "))
	}
	assert.Equal(t, "the messages", seen, []string{"7 ann agent Guten ", "7 ann notice Bitte " + publicURL + "/confirm/" + a.ID, "7 ann notice Jemand ", "7 ann staff Hier "})
	assert.Equal(t, "what a notifier gets by default", []any{<-others, len(others)}, []any{"action.awaiting_customer", 0})
}
