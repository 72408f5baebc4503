package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

var photo, pdf = string(media.Placeholder(attachment.JPEG)), string(media.Placeholder(attachment.PDF))

func TestAFileIsUploadedSentAndServedSoThatItCannotRun(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Origins = []string{"https://shop.example"} })
	chat := r.start(ann)
	for content, want := range map[string][2]string{
		photo: {"image/jpeg", `inline; filename*=utf-8''t%C3%BCr.jpg`},
		pdf:   {"application/pdf", `attachment; filename*=utf-8''t%C3%BCr.pdf`},
	} {
		uploaded := r.do("POST "+chat+"/attachments?name=t%C3%BCr.html", ann, content, "Content-Type", "text/html", "Origin", "https://shop.example").is(201)
		assert.Equal(t, "the allowed origin", uploaded.header.Get("Access-Control-Allow-Origin"), "https://shop.example")
		f := decode[okaygate.Attachment](uploaded.body)
		body := fmt.Sprintf(`{"attachments":[%q]}`, f.ID)
		assert.Equal(t, "the document on a message with no text", r.spec().validate(body, "components", "schemas", "NewMessage"), nil)
		r.do("POST "+chat+"/messages?wait=true", ann, body).is(200, `"attachments":[`+strings.TrimSpace(uploaded.body)+`]`)

		r.do("GET /v1/attachments/"+f.ID, "", "").is(401)
		r.do("GET /v1/attachments/"+f.ID, bob, "").is(404)
		for _, token := range []string{ann, r.sam} {
			got := r.do("GET /v1/attachments/"+f.ID, token, "").is(200)
			assert.Equal(t, "the size", len(got.body), f.Size)
			assert.Equal(t, "how it is served", [2]string{got.header.Get("Content-Type"), got.header.Get("Content-Disposition")}, want)
			assert.Contains(t, "the headers", fmt.Sprint(got.header), "nosniff", "sandbox", "no-store")
		}
	}
}

func TestARefusedFileGetsACodeAndASentence(t *testing.T) {
	r := newRig(t)
	chat := r.start(ann)
	refused := r.do("POST "+chat+"/attachments?name=a.jpg", ann, "<html>").is(422)
	assert.Contains(t, "the problem", refused.body, `"code":"attachment_type"`, `"detail":"This kind of file can't be sent.`)
	german := "/v1/conversations/" + r.do("POST /v1/conversations", ann, `{"locale":"de"}`).is(201).conversation().ID
	r.do("POST "+german+"/attachments", ann, "<html>").is(422, "Diese Art von Datei")
	r.do("POST "+german+"/messages", ann, `{"attachments":["att_1"]}`).is(422, "nicht mehr verfügbar")
	refused = r.do("POST "+chat+"/messages", ann, `{"attachments":["att_1"]}`).is(422)
	assert.Contains(t, "the problem", refused.body, `"code":"attachment_missing"`)
	r.do("POST "+chat+"/attachments", r.sam, photo).is(403)

	req := httptest.NewRequest(http.MethodPost, chat+"/attachments", http.NoBody) // none of the body is read
	req.Header.Set("Authorization", "Bearer "+ann)
	req.ContentLength = attachment.MaxUploadBytes + 1
	w := httptest.NewRecorder()
	r.ServeHTTP(w, req)
	assert.Contains(t, "the problem", w.Body.String(), `"status":413`, `"code":"attachment_too_large"`, "16 MB")
}

// trickle starts an upload of unknown size, which sends a file in parts with a pause after each.
func (r *rig) trickle(token string, content string, pause time.Duration) *http.Request {
	body, sender := io.Pipe()
	go func() {
		for part := range slices.Chunk([]byte(content), 100) {
			_, _ = sender.Write(part)
			time.Sleep(pause)
		}
		_ = sender.Close()
	}()
	req := r.request("POST "+r.start(token)+"/attachments", token, "")
	req.Body, req.GetBody, req.ContentLength = body, nil, -1
	return req
}

func TestASlowUploadOutlastsTheServersTimeoutsButAStalledOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRig(t, func(r *rig) { r.pipes = true })
		r.serve(r.Handler, func(s *httptest.Server) {
			s.Config.ReadTimeout, s.Config.WriteTimeout = 15*time.Second, 15*time.Second
			s.Start()
		})
		token := sign(jwt.MapClaims{"sub": "ann"})
		r.send(r.trickle(token, pdf, 10*time.Second)).is(201)

		// A stalled upload of unknown size holds the customer's share of memory for files, and nothing else.
		stalled, done := r.trickle(token, "%PDF-", 40*time.Second), make(chan response)
		go func() { done <- r.send(stalled) }()
		synctest.Wait()
		r.send(r.trickle(token, "", 0)).is(429, "bytes in flight")
		r.say(r.start(token), token, strings.Repeat("é", 30_000))
		other := sign(jwt.MapClaims{"sub": "bob"})
		r.send(r.trickle(other, pdf, 0)).is(201)
		(<-done).is(408)
		time.Sleep(10 * time.Second) // for the sender to end
	})
}
