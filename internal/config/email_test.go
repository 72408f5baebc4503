package config_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/mailtest"
)

const withEmail = `public_url: https://support.example
customers:
  secret: a-dummy-secret-of-at-least-32-bytes
  by_email:
    http: {method: GET, url: "https://shop.example/by-email/{email}"}
    id: result.id
email:
  address: Acme <help@shop.example>
  smtp: {url: "smtps://mail.shop.example", username: help, password: dummy}
  imap: {url: "imaps://mail.shop.example", username: help, password: dummy}
  authserv_id: mx.shop.example
`

func noVariables(string) (string, bool) { return "", false }

func TestMistakesInEmail(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"public_url: https://support.example", "", "7: email needs public_url"},
		{"Acme <help@shop.example>", "help", "8: address: it must look like"},
		{"smtps://", "https://", "9: smtp: the URL must look like smtps://"},
		{"password: dummy}\n  auth", "credential: mail}\n  auth", "10: there is no credential mail"},
		{"  imap:", "  #", "7: email has no imap"},
		{"  imap:", "  inbound_secret: short #", "10: inbound_secret: it is shorter than 32 bytes"},
		{"authserv_id:", "inbound_secret:", "11: inbound_secret: mail comes either by IMAP or"},
		{"mx.shop.example", "mx.shop.example; dmarc=pass", "11: authserv_id: it must be only the name"},
		{"{email}", "{customer.id}", "4: by_email uses the customer"},
		{"{email}", "{mail}", "5: url has {mail}, which is not an argument"},
		{`{email}"`, `", query: '{"limit": 1}'`, "4: by_email does not send the address"},
		{"method: GET", "method: DELETE", "5: a DELETE changes something"},
		{"    id: result.id\n", "", "4: by_email has no id"},
		{"\nemail:", "\nx-email:", "4: by_email is only for mail"},
	} {
		_, err := config.Parse("f", []byte(strings.Replace(withEmail, c[0], c[1], 1)), noVariables)
		assert.Contains(t, c[1], fmt.Sprint(err), "f:"+c[2])
	}
}

func TestAnEvalHasNoEmail(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "okaygate.yaml")
	text := strings.NewReplacer("password: dummy", `password: "${UNSET}"`, "https://shop.example", "${UNSET}").Replace(withEmail)
	assert.Equal(t, "writing", os.WriteFile(path, []byte(text), 0o600), nil)
	assert.Equal(t, "channels", len(assert.Must(config.LoadForEval(path, noVariables, config.EvalOptions{})).Agent.Channels), 0)
}

func TestByEmailAndACredentialForMail(t *testing.T) {
	t.Parallel()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch answer := map[string]string{
			"/token":                               `{"access_token":"` + mailtest.Token + `","token_type":"Bearer"}`,
			"/by-email/a%2F%3F%23%2Bb%40x.example": `{"id":"cus_1"}`, "/by-email/number": `{"id":12345678901234567890}`,
			"/by-email/null": `{"id":null}`, "/by-email/other": `{"name":"Ann"}`, "/by-email/list": `{"id":[1,2]}`,
		}[r.URL.EscapedPath()]; {
		case answer != "":
			_, _ = io.WriteString(w, answer)
		default:
			w.WriteHeader(map[string]int{"/by-email/404": 404, "/by-email/403": 403, "/by-email/500": 500}[r.URL.Path])
		}
	}))
	defer backend.Close()
	servers := mailtest.New(t, mailtest.Options{})
	cfg := assert.Must(config.Parse("f", []byte(strings.NewReplacer(
		"https://shop.example", backend.URL, "smtps://mail.shop.example", servers.SMTPURL, "imaps://mail.shop.example", servers.IMAPURL,
		"username: help, password: dummy", "username: "+mailtest.Username+", credential: mail",
	).Replace(withEmail)+"credentials: {mail: {oauth2: {token_url: '"+backend.URL+"/token', client_id: a, client_secret: b}}}"), noVariables))

	assert.Equal(t, "logging in", cfg.Email.CheckLogins(t.Context()), nil)
	for address, want := range map[string]string{
		"a/?#+b@x.example": "cus_1", "number": "12345678901234567890", "404": "", "null": "",
		"403": "an error", "500": "an error", "other": "an error", "list": "an error",
	} {
		got, err := cfg.Email.FindCustomer(t.Context(), address)
		if err != nil {
			got = "an error"
		}
		assert.Equal(t, address, got, want)
	}
}
