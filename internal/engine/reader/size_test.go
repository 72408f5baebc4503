package reader_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/engine/reader"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/enginetest"
)

// A meter has room only for those who wait.
type meter struct{ granted, most int }

func (m *meter) Hold(bytes int) bool { return bytes <= m.granted }

func (m *meter) Await(_ context.Context, bytes int) error {
	m.granted, m.most = bytes, max(m.most, bytes)
	return nil
}

// onEachFormat runs a test with conversations that have a size, and with those of an earlier
// release. Its fill starts a conversation of Ann's with some messages of one length.
func onEachFormat(t *testing.T, test func(t *testing.T, n *enginetest.Node, fill func(count, length int) string)) {
	for name, sized := range map[string]bool{"with a size": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			n := enginetest.Open(t)
			db := n.Store.OpenDB(t)
			test(t, n, func(count, length int) string {
				id := assert.Must(n.Turns.Start(n.Ctx, ann, turns.Opening{})).ID
				assert.Equal(t, "filling", db.Update(n.Ctx, ann.ID, func(tx *txn.Tx) error {
					c := assert.Must(tx.ConversationForUpdate(id))
					for i := range count {
						tx.Append(c, record.KindMessage, record.Message{ID: record.NewID("msg"), Role: record.Staff, Text: messages.Literal(strings.Repeat("x", length))})
						if !sized && i == count/2 { // the rest arrive after the upgrade
							c.Size = 0
						}
					}
					return nil
				}), nil)
				return id
			})
		})
	}
}

func TestAPageEndsAtItsSizeOrItsLimit(t *testing.T) {
	onEachFormat(t, func(t *testing.T, n *enginetest.Node, fill func(int, int) string) {
		ids := []string{fill(4, 200<<10), fill(4, 200<<10), fill(4, 200<<10), fill(4, 600<<10), fill(1, 1), fill(1, 1), fill(1, 1), fill(1, 1)}
		var pages [][]string
		for f := (store.Filter{Limit: 3}); len(pages) == 0 || f.After != ""; {
			page := assert.Must(n.Reader.ConversationPage(n.Ctx, ann, f))
			var got []string
			for _, s := range page.Items {
				got = append(got, s.ID)
			}
			pages, f.After = append(pages, got), page.Next
		}
		assert.Equal(t, "the pages", pages, [][]string{ids[:2], ids[2:3], ids[3:4], ids[4:7], ids[7:]})
		assert.Equal(t, "a list with no limit in bytes", len(assert.Must(n.Reader.List(n.Ctx, ann, store.Filter{}))), len(ids))
	})
}

func TestAReadAsksForRoomAndAReplayNeedsLittle(t *testing.T) {
	onEachFormat(t, func(t *testing.T, n *enginetest.Node, fill func(int, int) string) {
		const count, length = 300, 5000
		id := fill(count, length)

		var whole, replay meter
		assert.Equal(t, "messages", len(assert.Must(n.Reader.Get(reader.WithMeter(n.Ctx, &whole), ann, id)).Events), count)
		assert.Equal(t, "bytes asked for, in messages", whole.most/(count*length), 1)

		var last int64
		for item, err := range n.Reader.Follow(reader.WithMeter(n.Ctx, &replay), ann, id, 0) {
			assert.Equal(t, "the next event", assert.Must(item, err).Event.Seq, last+1)
			if last++; last == count {
				break
			}
		}
		if replay.most < length || replay.most > 64<<10 {
			t.Errorf("the replay held %d bytes", replay.most)
		}
	})
}

func TestAFullConversationTakesNoMoreMessages(t *testing.T) {
	onEachFormat(t, func(t *testing.T, n *enginetest.Node, fill func(int, int) string) {
		id := fill(4, record.MaxSize/4)
		_, _, err := n.Turns.Send(n.Ctx, ann, id, turns.Draft{Text: "One more."})
		assert.Equal(t, "a conflict", errors.Is(err, fault.ErrConflict), true)
		assert.Equal(t, "asking for a person", n.Turns.HandOver(n.Ctx, ann, id), nil)
	})
}

func TestAFullConversationOfCallsGivesWayToANewOne(t *testing.T) {
	n := enginetest.Open(t, func(c *engine.Config) { c.Callers = callers.Config{PerMinute: 2, Wait: time.Minute} })
	by := callers.Caller{Caller: identity.Caller{Kind: identity.CustomerAgent}, Customer: ann}
	call := func() (callers.Answer, error) { return n.Callers.Call(n.Ctx, by, callers.Request{Tool: "none"}) }
	first := assert.Must(call()).Call.Conversation
	assert.Equal(t, "filling", n.Store.OpenDB(t).Update(n.Ctx, ann.ID, func(tx *txn.Tx) error {
		assert.Must(tx.ConversationForUpdate(first)).Size = record.MaxSize
		return nil
	}), nil)
	assert.Equal(t, "the next call is in a new one", assert.Must(call()).Call.Conversation != first, true)
	_, err := call()
	assert.Equal(t, "the rate limit carries over", errors.As(err, new(*fault.RateLimit)), true)
}
