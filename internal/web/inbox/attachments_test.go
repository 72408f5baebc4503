package inbox_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestReviewersSeeTheCustomersFilesBesideTheRequest(t *testing.T) {
	t.Parallel()
	r, who := newRig(t), okaygate.Customer{ID: "cus_1"}
	id := assert.Must(r.Start(t.Context(), who)).ID
	send := func(mediaType string) string {
		f := assert.Must(r.Upload(t.Context(), who, id, "tank", bytes.NewReader(media.Placeholder(mediaType))))
		assert.Must(r.SendDraft(t.Context(), who, id, okaygate.Draft{Attachments: []string{f.ID}}))
		r.waitIdle(id)
		return f.ID
	}
	r.api.Script(claudetest.Use("refund_order", `{"order_id":"1002","cents":100}`))
	photo, bill := send("image/jpeg"), send("application/pdf")

	c := r.signIn("sam")
	c.get("/actions/"+r.waitIdle(id).Actions[0].ID, 200).has(`id="seen-`+photo, `id="later-`+bill, `<img src="../../inbox/attachments/`+photo).lacks(`id="seen-`+bill, `id="later-`+photo)
	c.get("/conversations/"+id, 200).has(`id="line-`+photo, "PDF, 1 page")
	c.get("/conversations", 200).has("tank.jpg")
	c.get("/attachments/"+bill, 200).has("%PDF")
	assert.Contains(t, "the headers", fmt.Sprint(c.last.Header), "attachment; filename=tank.pdf", "sandbox", "nosniff")
	r.client().get("/attachments/"+bill, 200).has("Sign in").lacks("%PDF")
}
