package chatwoot

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
)

func TestOnlyARecentSignatureOfTheBodyPasses(t *testing.T) {
	body, now := []byte(`{"event":"message_created"}`), time.Now()
	redated := chatwoottest.Sign("secret", body, now.Add(-time.Hour))
	redated.Set("X-Chatwoot-Timestamp", fmt.Sprint(now.Unix()))
	for name, c := range map[string]struct {
		header http.Header
		want   error
	}{
		"right":        {chatwoottest.Sign("secret", body, now.Add(-time.Minute)), nil},
		"unsigned":     {http.Header{}, errUnsigned},
		"other secret": {chatwoottest.Sign("other", body, now), errSignature},
		"other body":   {chatwoottest.Sign("secret", []byte("{}"), now), errSignature},
		"redated":      {redated, errSignature},
		"old":          {chatwoottest.Sign("secret", body, now.Add(-6*time.Minute)), errTimestamp},
		"early":        {chatwoottest.Sign("secret", body, now.Add(6*time.Minute)), errTimestamp},
	} {
		assert.Equal(t, name, checkSignature("secret", c.header, body, now), c.want)
	}
}

func TestFieldsThatVisitorsShapeDoNotSpoilAnEvent(t *testing.T) {
	for _, attributes := range []string{`null`, `"text"`, `[]`, `{"browser_language":{"a":1},"campaign_id":"x","items":3,"submitted_values":{"csat_survey_response":{}}}`} {
		e, err := parseEvent(fmt.Appendf(nil, `{"event":"message_created","id":5,"message_type":"incoming","content":"Hi","account":{"id":1},
			"content_attributes":%[1]s,"additional_attributes":%[1]s,"conversation":{"id":2,"status":"pending","additional_attributes":%[1]s}}`, attributes))
		if err != nil || !e.isFromContact() || e.address != (address{1, 2}) {
			t.Errorf("with %s, got %+v, %v", attributes, e, err)
		}
	}
}

func TestAButtonHoldsOnlyForWhatWasSigned(t *testing.T) {
	b, at := button{confirm, "act_1", "d1"}, address{1, 2}
	value := b.value("secret", at, "ann")
	holds := func(value, secret string, at address, customer string) bool {
		got, ok := parseButton(value, secret, at, customer)
		return ok && got.choice != ""
	}
	signature := value[len("confirm act_1 d1"):]
	assert.Equal(t, "as it was sent", holds(value, "secret", at, "ann"), true)
	for name, ok := range map[string]bool{
		"another customer":     holds(value, "secret", at, "bob"),
		"another conversation": holds(value, "secret", address{1, 3}, "ann"),
		"another secret":       holds(value, "other", at, "ann"),
		"another choice":       holds("cancel act_1 d1"+signature, "secret", at, "ann"),
		"another action":       holds("confirm act_2 d1"+signature, "secret", at, "ann"),
		"another digest":       holds("confirm act_1 d2"+signature, "secret", at, "ann"),
		"no signature":         holds("confirm act_1 d1", "secret", at, "ann"),
	} {
		assert.Equal(t, name, ok, false)
	}
}

func TestOnlyChatwootsOwnFilesAreFetched(t *testing.T) {
	c := newClient(assert.Must(url.Parse("https://chat.shop.example")), "")
	for link, want := range map[string]bool{
		"https://chat.shop.example/rails/active_storage/blobs/redirect/k/a.png": true,
		"http://chat.shop.example/rails/active_storage/blobs/redirect/k/a.png":  false,
		"https://chat.shop.example:8443/rails/active_storage/k":                 false,
		"https://chat.shop.example.other.example/rails/active_storage/k":        false,
		"https://chat.shop.example@other.example/rails/active_storage/k":        false,
		"https://chat.shop.example/rails/active_storage/../../api/v1/profile":   false,
		"": false,
	} {
		assert.Equal(t, link, c.stores(link), want)
	}
}
