package backtest_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestEachCallIsReplayedWithTheFilesThatItHad(t *testing.T) {
	h := newHistory(t)
	h.refund(100)
	f := assert.Must(h.agent.Upload(h.ctx, h.customer, h.chat, "dent", bytes.NewReader(media.Placeholder("image/png"))))
	assert.Must(h.agent.SendDraft(h.ctx, h.customer, h.chat, okaygate.Draft{Attachments: []string{f.ID}}))
	assert.Must(h.agent.Wait(h.ctx, staff, h.chat))
	h.refund(200)

	report := h.run(time.Time{}, "args.cents > subject.total_cents - subject.refunded_cents", "size(attachments) == 0")
	assert.Equal(t, "calls denied, and calls unchanged", []int{len(report.Denied), report.Unchanged}, []int{1, 1})
	assert.Contains(t, "the denied call", string(report.Denied[0].Arguments), `"cents":100,`)
}
