package main

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
	"github.com/okaygate/okaygate/webhook"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTheBridgeCarriesARequestInAndItsConfirmationOut(t *testing.T) {
	const secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="
	shown, screen, err := os.Pipe()
	defer func(was *os.File) { os.Stdout = was }(os.Stdout)
	os.Stdout = must(screen, err)
	bridge := httptest.NewServer(http.HandlerFunc(receive))
	defer bridge.Close()

	api := claudetest.New()
	api.Script(claudetest.Say("Hello, Bob."), claudetest.Blocks(claudetest.Text("Of course."), claudetest.Call("cancel", `{}`)))
	cancel := okaygate.NewTool("cancel", "Cancel the plan.", okaygate.Write[struct{}, struct{}]{
		Authorize:     func(context.Context, okaygate.Request[struct{}, struct{}]) (bool, error) { return true, nil },
		Rules:         func(okaygate.Request[struct{}, struct{}]) okaygate.Rule { return okaygate.Rule{Then: okaygate.Confirm} },
		IgnoresClaims: true,
	}, func(context.Context, okaygate.Call, struct{}) (string, error) { return "cancelled", nil })
	agent := must(okaygate.Open(t.Context(), okaygate.Config{
		Model: api.Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Tools: []okaygate.Tool{cancel}, PublicURL: "https://support.example",
		Notifiers: []okaygate.Notifier{must(webhook.New(webhook.Config{URL: bridge.URL, Secrets: []string{secret}, Events: []string{"message.created"}}))},
	}))
	defer func() { _ = agent.Close() }()
	web := httptest.NewServer(must(server.New(server.Config{Agent: agent, Customers: must(server.NewVerifier(server.JWT{Secret: secret}))})))
	defer web.Close()
	t.Setenv("OKAYGATE_URL", web.URL)
	t.Setenv("OKAYGATE_KEY", must(agent.AddAgentKey(t.Context(), okaygate.AgentKey{Name: "terminal", Bridge: true})))
	t.Setenv("HOOK_SECRET", secret)

	bob := okaygate.Customer{ID: "bob"} // his chat has the same external ID, and must not be shown
	chat, _, err := agent.StartWith(t.Context(), bob, okaygate.StartOptions{ExternalID: "7"})
	must(agent.Send(t.Context(), bob, must(chat, err).ID, "Hello."))
	must(agent.Wait(t.Context(), bob, chat.ID))
	for range 2 {
		must(0, send("ann", "7", "1", "Cancel my plan."))
	}
	lines := bufio.NewScanner(shown)
	for _, want := range []string{`[7] agent: "Of course."`, `[7] notice: "Please confirm: Cancel." https://support.example/confirm/act_`} {
		if lines.Scan(); !strings.HasPrefix(lines.Text(), want) {
			t.Errorf("the terminal shows %q; want %q", lines.Text(), want)
		}
	}
	if n := len(api.Requests()); n != 2 {
		t.Errorf("the model was asked %d times; want once for each customer", n)
	}
}
