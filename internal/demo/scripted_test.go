package demo

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/sqlite"
)

func TestTheScriptAsksAGuestToSignInAndThenTakesUpTheRequest(t *testing.T) {
	ctx := t.Context()
	stock := okaygate.NewTool("lookup_stock", "Count.", okaygate.Read[arguments]{Authorize: okaygate.Anyone[arguments]},
		func(context.Context, okaygate.Call, arguments) (int, error) { return 7, nil })
	agent := assert.Must(okaygate.Open(ctx, okaygate.Config{
		Model: scriptedAPI().Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Tools: []okaygate.Tool{stock},
		Guests: true, Logger: slog.New(slog.DiscardHandler),
	}))
	defer func() { _ = agent.Close() }()
	lastWords := func(who okaygate.Customer, id string) (text string) {
		for _, m := range assert.Must(agent.Wait(ctx, who, id)).Messages {
			if m.Role == okaygate.RoleAgent {
				text = m.Text
			}
		}
		return text
	}
	token := assert.Must(agent.NewGuest())
	guest, _, err := agent.AuthenticateGuest(ctx, token)
	id := assert.Must(agent.Start(ctx, assert.Must(guest, err))).ID
	assert.Must(agent.Send(ctx, guest, id, "Any mugs?"))
	assert.Equal(t, "the answer to the guest", lastWords(guest, id), "For that I need your account.")

	claimed := assert.Must(agent.Claim(ctx, english, id, token))
	assert.Equal(t, "the answer to the customer", lastWords(english, claimed.ID), "We have 7 in stock.")
}
