package slack

import (
	"bytes"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAGuestIsAnnouncedAsNotSignedIn(t *testing.T) {
	r := newRig(t, false)
	guest, _, err := r.agent.AuthenticateGuest(t.Context(), assert.Must(r.agent.NewGuest()))
	assert.Equal(t, "authenticating", err, nil)
	c := r.chat(guest, claudetest.Use("hand_over", `{"reason":"They asked."}`))
	alert := r.Await(general, "A guest is waiting for a person", identity.GuestName(guest.ID)+" (not signed in")
	assert.Equal(t, "the links", alert.Links, []string{inboxURL + "/conversations/" + c.ID})
}

func TestACardCountsTheCustomersFiles(t *testing.T) {
	r := newRig(t, false)
	id := assert.Must(r.agent.Start(t.Context(), customer)).ID
	f := assert.Must(r.agent.Upload(t.Context(), customer, id, "dent", bytes.NewReader(media.Placeholder(attachment.PNG))))
	r.model.Script(claudetest.Use("refund", `{"cents":900}`))
	assert.Must(r.agent.SendDraft(t.Context(), customer, id, okaygate.Draft{Attachments: []string{f.ID}}))
	assert.Equal(t, "the buttons", r.Await(finance, "1 from the customer, to see in the inbox").Buttons(), []string{"Approve", "Reject"})
}
