package chat_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/web/chat"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
)

func get(h http.Handler, path, header, value string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set(header, value)
	h.ServeHTTP(w, r)
	return w
}

type settings struct {
	OnAccent string
	Words    map[string]string
}

func settingsOf(t *testing.T, appearance chat.Appearance) (s settings) {
	page := get(assert.Must(chat.Routes(appearance, shipped(), nil, "", chat.Visitors{}))["/chat"], "/chat", "Accept", "*/*").Body.String()
	text := regexp.MustCompile(`id="settings">(.*)</script>`).FindStringSubmatch(page)[1]
	assert.Equal(t, "decoding the settings", json.Unmarshal([]byte(text), &s), nil)
	return s
}

func TestWhatIsServed(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	agent := assert.Must(okaygate.Open(t.Context(), okaygate.Config{
		Model: claudetest.New().Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Logger: quiet,
	}))
	defer func() { assert.Equal(t, "closing the agent", agent.Close(), nil) }()
	h := assert.Must(server.New(server.Config{
		Agent: agent, Customers: assert.Must(server.NewVerifier(server.JWT{Secret: secret})), Origins: []string{"https://Shop.example"}, Logger: quiet,
	}))

	page := get(h, "/chat", "Accept", "*/*")
	policy := page.Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none';") || !strings.HasSuffix(policy, "frame-ancestors 'self' https://shop.example") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %s", policy)
	}
	assert.Equal(t, "an unchanged page", get(h, "/chat", "If-None-Match", page.Header().Get("ETag")).Code, http.StatusNotModified)
	assert.Equal(t, "a folder", get(h, "/chat/marked", "Accept", "*/*").Code, http.StatusNotFound)

	assert.Equal(t, "the policy of the dot's frame", get(h, "/chat/dot.html", "Accept", "*/*").Header().Get("Content-Security-Policy"), policy)

	confirm := get(h, "/confirm/any", "Accept", "*/*").Header()
	sources, _, _ := strings.Cut(policy, "frame-ancestors")
	assert.Equal(t, "the confirmation page's policy", confirm.Get("Content-Security-Policy"), sources+"frame-ancestors 'none'")
	assert.Equal(t, "its referrer policy", confirm.Get("Referrer-Policy"), "no-referrer")

	_, err := server.New(server.Config{Agent: agent, SignInURL: "javascript:alert(1)"})
	assert.Contains(t, "a bad sign-in URL", fmt.Sprint(err), "SignInURL is not an https:// URL")

	identify := func(token string) *httptest.ResponseRecorder {
		return get(h, "/chat/customer", "Authorization", "Bearer "+token)
	}
	assert.Equal(t, "a customer's token", strings.TrimSpace(identify(sign("ann")).Body.String()), `{"id":"ann"}`)
	assert.Equal(t, "a reviewer's token", identify(assert.Must(agent.AddReviewer(t.Context(), sam))).Code, http.StatusForbidden)
	assert.Equal(t, "a token that may only propose", identify(signToPropose("ann")).Code, http.StatusForbidden)
	assert.Equal(t, "a bad token", identify("nonsense").Code, http.StatusUnauthorized)
}

func TestAnInvalidAppearanceIsRefused(t *testing.T) {
	_, err := chat.Routes(chat.Appearance{Color: "red; }", Words: map[string]string{"confrim": "Yes", "send": " "}}, shipped(), nil, "", chat.Visitors{})
	for _, want := range []string{"six hex digits", `no words named "confrim"`, "confirm", "send are empty"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestTextOnTheAccentIsReadable(t *testing.T) {
	// White on #757575 has a contrast of 4.61, and black on #767676 of 4.62.
	for color, want := range map[string]string{"": "#ffffff", "#757575": "#ffffff", "#767676": "#000000", "#FF0000": "#000000", "#0000ff": "#ffffff"} {
		assert.Equal(t, "the text on "+color, settingsOf(t, chat.Appearance{Color: color}).OnAccent, want)
	}
}

func TestTheDocsListEveryWordKey(t *testing.T) {
	docs := string(assert.Must(os.ReadFile("../../../docs/chat.md")))
	for key, words := range settingsOf(t, chat.Appearance{}).Words {
		if row := fmt.Sprintf("| `%s` | %s |", key, words); !strings.Contains(docs, row) {
			t.Errorf("docs/chat.md lacks %s", row)
		}
	}
}
