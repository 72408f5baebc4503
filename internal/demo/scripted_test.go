package demo

import (
	"bytes"
	"context"
	"log/slog"
	"path/filepath"
	"strings"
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

func TestTheScriptDoesNotSayThatAWaitingRequestWasNotDone(t *testing.T) {
	var out bytes.Buffer
	in := strings.NewReader("Refund $510 on order 1002\nRefund $240 on order 1002\n")
	assert.Equal(t, "the demo's error", Run(t.Context(), Config{In: in, Out: &out, Log: slog.New(slog.DiscardHandler)}), nil)
	assert.Contains(t, "the screen", out.String(), "A later request replaced it.", "when they have decided.\n")
}

func TestTheScriptAnswersAGermanCustomersPhotoInGerman(t *testing.T) {
	ctx := t.Context()
	var asked arguments
	refund := okaygate.NewTool("refund_order", "Note the request.", okaygate.Read[arguments]{Authorize: okaygate.Anyone[arguments]},
		func(_ context.Context, _ okaygate.Call, in arguments) (bool, error) { asked = in; return true, nil })
	agent := assert.Must(okaygate.Open(ctx, okaygate.Config{
		Model: scriptedAPI().Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Tools: []okaygate.Tool{refund}, Logger: slog.New(slog.DiscardHandler),
	}))
	defer func() { _ = agent.Close() }()
	id := assert.Must(agent.Start(ctx, german)).ID
	for _, text := range []string{"Beschädigt. Erstatte $12 für Bestellung 2001", ""} {
		file := assert.Must(agent.Upload(ctx, german, id, photoName, bytes.NewReader(samplePhoto())))
		assert.Must(agent.SendDraft(ctx, german, id, okaygate.Draft{Text: text, Attachments: []string{file.ID}}))
		assert.Must(agent.Wait(ctx, german, id))
	}
	all := assert.Must(agent.Wait(ctx, german, id)).Messages
	assert.Contains(t, "the answer to a photo alone", all[len(all)-1].Text, "Ihre Datei kann ich nicht sehen")
	assert.Equal(t, "the request", asked, arguments{OrderID: "2001", Cents: 1200, Damaged: true})
}
