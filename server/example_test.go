package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
)

func newServer(agent *okaygate.Agent, secret string) (*http.Server, error) {
	customers, err := server.NewVerifier(server.JWT{Secret: secret})
	if err != nil {
		return nil, err
	}
	support, err := server.New(server.Config{Agent: agent, Customers: customers, Origins: []string{"https://shop.example"}})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/support/", http.StripPrefix("/support", support))

	srv := &http.Server{Handler: mux, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute}
	srv.RegisterOnShutdown(support.Drain)
	return srv, nil
}

// A program mounts the API under /support, and a customer chats through it. The
// model's reply is scripted.
func Example() {
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	agent := must(okaygate.Open(context.Background(), okaygate.Config{
		Model: claudetest.New(claudetest.Say("We ship to Norway.")).Model(),
		Store: sqlite.File(filepath.Join(dir, "test.db")),
	}))
	defer agent.Close()

	const secret = "in production, 32 random bytes or more"
	site := httptest.NewUnstartedServer(nil)
	site.Config = must(newServer(agent, secret))
	site.Start()
	defer site.Close()
	site.Client().Timeout = time.Minute

	// Your own sign-in gives the customer a token.
	claims := jwt.MapClaims{"sub": "cus_1", "exp": time.Now().Add(time.Hour).Unix()}
	token := must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret)))

	post := func(path, body string) (chat okaygate.Conversation) {
		req := must(http.NewRequest(http.MethodPost, site.URL+"/support"+path, strings.NewReader(body)))
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := site.Client().Do(req)
		if err != nil {
			panic(err)
		}
		defer resp.Body.Close()
		if err := json.NewDecoder(resp.Body).Decode(&chat); err != nil {
			panic(err)
		}
		fmt.Println(resp.Status)
		return chat
	}
	chat := post("/v1/conversations", "")
	chat = post("/v1/conversations/"+chat.ID+"/messages?wait=true", `{"text":"Do you ship to Norway?"}`)
	fmt.Printf("%s: %s\n", chat.Result.Status, chat.Result.Summary)

	// Output:
	// 201 Created
	// 200 OK
	// completed: We ship to Norway.
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Your site's page at [server.Config.SignInURL] gives the token only to the confirmation page.
func ExampleConfig_signInURL() {
	site := http.NewServeMux()
	tokenFor := func(*http.Request) string { return "TOKEN" } // yours signs one for whoever is signed in

	okaygatePage := regexp.MustCompile(`^https://support\.shop\.example/(chat|confirm/\w+)$`)
	site.HandleFunc("GET /support-sign-in", func(w http.ResponseWriter, r *http.Request) { // behind your own sign-in
		back := r.URL.Query().Get("return_to")
		if !okaygatePage.MatchString(back) {
			http.Error(w, "return_to is not the chat or the confirmation page", http.StatusBadRequest)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		http.Redirect(w, r, back+"#token="+tokenFor(r), http.StatusSeeOther)
	})

	for _, back := range []string{"https://support.shop.example/confirm/act_1", "https://other.example/confirm/act_1"} {
		w := httptest.NewRecorder()
		site.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/support-sign-in?return_to="+url.QueryEscape(back), nil))
		fmt.Printf("%d %q\n", w.Code, w.Header().Get("Location"))
	}

	// Output:
	// 303 "https://support.shop.example/confirm/act_1#token=TOKEN"
	// 400 ""
}
