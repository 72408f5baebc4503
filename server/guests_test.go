package server_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func withGuests(r *rig) { r.agentConfig.Guests = true }

func (r *rig) newGuest() string {
	return decode[struct{ Token string }](r.do("POST /v1/guests", "", "").is(201).body).Token
}

func TestGuestsAreOffByDefault(t *testing.T) {
	newRig(t).do("POST /v1/guests", "", "").is(403, "sign in")
}

func TestAGuestIsAddressedInTheirBrowsersLanguage(t *testing.T) {
	r := newRig(t, withGuests)
	r.do("POST /v1/conversations", r.newGuest(), "", "Accept-Language", "de").is(201, `"locale":"de"`)
}

func TestAGuestSignsInOverHTTP(t *testing.T) {
	r := newRig(t, withGuests)
	guest := r.newGuest()
	r.do("GET /chat/customer", guest, "").is(200, `"guest":true`)
	r.do("GET /widget.js", "", "").is(200, `"guests":true`)
	chat := r.start(guest)
	asked := r.say(chat, guest, "A refund, please.", useRefund(confirmed))
	assert.Equal(t, "guest, actions", []any{asked.Guest, len(asked.Actions)}, []any{true, 0})
	r.do("GET "+chat, r.newGuest(), "").is(404)
	r.do("GET "+chat, ann, "").is(404)
	r.do("POST /v1/calls", guest, `{"tool":"refund"}`).is(403)
	r.do("GET "+chat, sign(jwt.MapClaims{"sub": asked.Customer}), "").is(401)
	key := must(r.agent.AddAgentKey(r.ctx, okaygate.AgentKey{Name: "bot"}))
	r.do("POST /v1/calls", key, `{"tool":"refund"}`, "Okaygate-Customer", asked.Customer).is(422, "guest")
	stream, err := r.web.Client().Do(r.request("GET "+chat+"/events", guest, ""))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Body.Close() }()

	proof := fmt.Sprintf(`{"guest_token":%q}`, guest)
	r.do("POST "+chat+"/claim", ann, `{"guest_token":"no"}`).is(404)
	r.do("POST "+chat+"/claim", r.sam, proof).is(403)
	r.api.Script(useRefund(confirmed))
	id := r.do("POST "+chat+"/claim", ann, proof).is(200).conversation().ID
	own := r.waitIdle("/v1/conversations/"+id, ann).conversation()
	assert.Equal(t, "guest, the refund", []any{own.Guest, own.Actions[0].State}, []any{false, okaygate.AwaitingCustomer})

	assert.Lacks(t, "the guest's stream, which has ended", string(must(io.ReadAll(stream.Body))), own.Actions[0].ID)
	r.do("GET /v1/conversations/"+id, guest, "").is(401)
	r.do("POST "+chat+"/claim", ann, proof).is(200, id)
	r.do("POST "+chat+"/claim", bob, proof).is(404)
	r.do("GET "+chat, r.sam, "").is(200, id)
}

type fixedVerifier struct{ who *okaygate.Customer }

func (v fixedVerifier) Verify(context.Context, string) (okaygate.Customer, time.Time, error) {
	return *v.who, time.Time{}, nil
}

func TestAVerifierCannotVouchForAGuest(t *testing.T) {
	var who okaygate.Customer
	r := newRig(t, withGuests, func(r *rig) { r.config.Customers = fixedVerifier{&who} })
	who, _, _ = r.agent.AuthenticateGuest(r.ctx, must(r.agent.NewGuest()))
	r.do("POST /v1/conversations", "anything", "").is(401)
}

func TestGuestsStreamsLeaveRoomForCustomers(t *testing.T) {
	r := newRig(t, withGuests, func(r *rig) { r.config.MaxRequests = 100 })
	var guest, chat string
	for i := range 11 {
		guest = r.newGuest()
		who, _, _ := r.agent.AuthenticateGuest(r.ctx, guest)
		if chat = "/v1/conversations/" + must(r.agent.Start(r.ctx, who)).ID; i < 10 {
			stream, err := r.web.Client().Do(r.request("GET "+chat+"/events", guest, ""))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = stream.Body.Close() })
			assert.Equal(t, "a stream's status", stream.StatusCode, 200)
		}
	}
	r.do("GET "+chat+"/events", guest, "").is(429, "sign in")
	r.do("GET "+r.start(ann)+"/events", ann, "").is(200)
}
