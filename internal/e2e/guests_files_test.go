package e2e_test

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
)

func TestAGuestsPhotoGoesWithTheClaim(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		c, token := r.guest()
		var photo bytes.Buffer
		r.must(png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))))
		file := must(r.Upload(r.ctx, c.who, c.id, "kettle.png", &photo))
		r.api.Script(claudetest.Use("ask_to_sign_in", `{}`))
		must(r.SendDraft(r.ctx, c.who, c.id, okaygate.Draft{Text: "It is broken.", Attachments: []string{file.ID}}))
		c.idle()

		got := c.claim(ann, token).idle()
		equal(t, "the message's files", got.Messages[0].Attachments, []okaygate.Attachment{file})
		contains(t, "the prompt", r.latest().System, ann.ID)
		contains(t, "the history", string(r.latest().Body), `"type":"image"`)
		_, _, err := r.Download(r.ctx, ann, file.ID)
		r.must(err)
		_, _, err = r.Download(r.ctx, c.who, file.ID)
		isErr(t, "the guest's download", err, okaygate.ErrNotFound)
		must(r.Erase(r.ctx, ann.ID))
		_, _, err = r.Download(r.ctx, sam, file.ID)
		isErr(t, "after the erasure", err, okaygate.ErrNotFound)
	})
}
