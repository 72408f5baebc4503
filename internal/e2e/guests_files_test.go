package e2e_test

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/store"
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

func TestGuestsHaveSmallerQuotasAndOneBetweenThem(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		first, _ := r.guest()
		for range attachment.GuestQuota.Files {
			must(first.tryUpload(photo))
		}
		equal(t, "over one guest's quota", codeOf(second(first.tryUpload(photo))), "attachment_quota")
		next, _ := r.guest()
		must(next.tryUpload(photo))

		s := must(store.Open(r.ctx, sealed.Unwrap(r.store), r.cfg.Logger))
		r.must(s.Update(r.ctx, first.who.ID, func(tx *store.Tx) error { // this row stands for many guests' files
			tx.AddAttachment(must(tx.Conversation(first.id)), attachment.File{Info: attachment.Info{ID: "att_1", Size: attachment.AllGuestsQuota.Bytes}, Data: photo})
			return nil
		}))
		r.must(s.Close())
		equal(t, "over all guests' quota", codeOf(second(next.tryUpload(photo))), "attachment_quota")
		must(r.chat(ann).tryUpload(photo))
	})
}
