package chatwoot

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/chatwoottest"
	"github.com/okaygate/okaygate/internal/testutil/enginetest"
)

func TestTheTextIsStoredWhenThereIsNoTimeForItsFiles(t *testing.T) {
	cw := chatwoottest.New(t)
	bot := assert.Must(New(Config{URL: cw.URL, Token: chatwoottest.Token, Secret: chatwoottest.Secret}))
	n := enginetest.Open(t, func(cfg *engine.Config) { cfg.Channels = []channels.Channel{bot} })
	site := httptest.NewServer(receiver{bot, n.Channels})
	t.Cleanup(site.Close)
	cw.SendTo(site.URL)
	assert.Equal(t, "other messages have all the memory", bot.memory.TryAcquire(nodeFileBytes), true)

	c := cw.Start(chatwoottest.Widget, chatwoottest.Contact{Identifier: enginetest.Ann.ID, Verified: true})
	assert.Equal(t, "the answer", c.Say("It is broken.", chatwoottest.File{Name: "mug.png", Data: []byte("a photo")}), http.StatusOK)
	c.Await("mug.png")
	_, said, err := n.Channels.Find(n.Ctx, channels.Arrival{Channel: bot.Name(), Address: "7/1", ExternalID: "7/1", Customer: enginetest.Ann.ID})
	assert.Equal(t, "the error", err, nil)
	assert.Equal(t, "the message", []any{said[0].Role, said[0].Text.String(), len(said[0].Attachments)}, []any{record.Customer, "It is broken.", 0})
}
