package inbox_test

import (
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAGuestIsShownAsUnverifiedUntilTheySignIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	chats, guest := sealed.Unwrap(r.Agent).Turns, identity.Guest(identity.GuestPrefix+"3fa9c1d2")
	id := assert.Must(chats.Start(t.Context(), guest, turns.Opening{})).ID
	assert.Equal(t, "the hand-over", chats.HandOver(t.Context(), guest, id), nil)
	_, _, err := chats.Send(t.Context(), guest, id, turns.Draft{Text: "I am cus_1."})
	assert.Equal(t, "the message", err, nil)

	sam, page := r.signIn("sam"), "/conversations/"+id
	sam.get("", 200).has("Guest 3fa9c1", "not signed in")
	sam.get(page, 200).has("Guest 3fa9c1", "not signed in", "Nobody has verified", "Guest ·", "I am cus_1.").lacks("New action")
	sam.get("/customers/"+guest.ID, 200).has("Guest 3fa9c1", "not verified", id).lacks("New action")
	sam.get("/new?conversation="+id, 422).has("must sign in first")

	claimed := assert.Must(chats.Claim(t.Context(), guest.ID, id, identity.Customer{ID: "cus_1"}, turns.Opening{}))
	assert.Must(r.Send(t.Context(), okaygate.Customer{ID: "cus_1"}, claimed.ID, "Here I am."))
	sam.get(page, 200).has(claimed.ID, "Guest ·", "I am cus_1.", "You are now signed in.", "Customer ·", "Here I am.", "New action").lacks("Nobody has verified")
}
