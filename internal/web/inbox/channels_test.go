package inbox_test

import (
	"path/filepath"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
	"github.com/okaygate/okaygate/internal/testutil/channeltest"
	"github.com/okaygate/okaygate/sqlite"
)

func newMailRig(t *testing.T) (*rig, *channeltest.Mail) {
	t.Parallel()
	cfg := okaygate.Config{Store: sqlite.File(filepath.Join(t.TempDir(), "test.db"))}
	mail := channeltest.Add(&cfg)
	r := newRigFrom(t, cfg)
	assert.Must(r.Start(t.Context(), okaygate.Customer{ID: "cus_1"})) // so that their claims are known
	return r, mail
}

func (r *rig) bounce(id string) {
	assert.Equal(r.t, "the bounce", sealed.Unwrap(r.Agent).Channels.Undelivered(r.t.Context(), "email", "report", id, "550 no such mailbox"), nil)
}

func TestARequestByMailShowsItsChannelAndItsCode(t *testing.T) {
	r, mail := newMailRig(t)
	r.api.Script(claudetest.Use("refund_order", `{"order_id":"1002","cents":900}`))
	c := channeltest.Receive(t, r.Agent, channeltest.From("cus_1", "A refund, please."))
	a := c.Actions[0]
	assert.Must(sealed.Unwrap(r.Agent).Channels.DecideByCode(t.Context(), a.ID, mail.Code(t), true))

	sam := r.signIn("sam")
	sam.get("", 200).has(a.ID, "through <bdi>email")
	sam.get("/actions/"+a.ID, 200).has("through <bdi>email", "Confirmed", "with a mailed code", "It goes out by email to <bdi>cus_1@mail.example", "Replies go to", "verified by DMARC")
	sam.get("/search?q=cus_1@mail.example", 200).has(c.ID, a.ID)

	bridged := assert.Must(r.Start(t.Context(), okaygate.Customer{ID: "cus_1", Channel: "agent:sms"}))
	sam.get("/conversations/"+bridged.ID, 200).has("the bridge sms", "vouched for by the bridge", "It goes out through <bdi>the bridge sms")
}

func TestAnUnverifiedSenderIsFoundByAddressAndNeverLooksVerified(t *testing.T) {
	r, _ := newMailRig(t)
	forged := channeltest.From("cus_1", "Out of office.")
	forged.Customer, forged.ForStaff, forged.Unanswered = "", messages.New(messages.TooManyArrivals), true
	c := channeltest.Receive(t, r.Agent, forged)

	sam := r.signIn("sam")
	for _, path := range []string{"", "/conversations", "/search?q=cus_1@mail.example", "/conversations/" + c.ID} {
		sam.get(path, 200).has("Guest ", "cus_1@mail.example", "not verified", "left unanswered").lacks("verified by")
	}
	sam.get("/conversations/"+c.ID, 200).has("may be forged", "automatic responder", "which is not verified", "The customer is not told")
	sam.get("/customers/"+c.Customer, 200).has("not verified", "cus_1@mail.example")
}

func TestABounceIsShownToTheReviewerWhoHasTheConversationUntilTheyReply(t *testing.T) {
	r, _ := newMailRig(t)
	first := channeltest.From("cus_1", "Hello.")
	id, sam := channeltest.Receive(t, r.Agent, first).ID, r.signIn("sam")
	page := "/conversations/" + id
	sam.post(page+"/takeover", 200)
	sam.post(page+"/reply", 200, "text", "Sam here.")
	r.bounce(id)
	sam.get("", 200).has("sam</bdi> has it", "550 no such mailbox", ">not delivered<").lacks("wrote again")
	sam.get(page, 200).has(`id="alert"`, "550 no such mailbox")

	sam.post(page+"/reply", 200, "text", "Once more.").lacks(`id="alert"`)
	next := channeltest.From("cus_1", "Got it.")
	next.Follows = []string{first.ID}
	channeltest.Receive(t, r.Agent, next)
	sam.get("", 200).has("wrote again").lacks("not delivered")
}

func TestAMailsOriginalStaysUnfoldedAsThePageRefreshes(t *testing.T) {
	r, _ := newMailRig(t)
	a := channeltest.From("cus_1", "It is still broken.")
	a.Customer, a.Original = "", "It is still broken.\n\n> <b>Have you tried descaling it?</b>"
	id, p := channeltest.Receive(t, r.Agent, a).ID, browsertest.New(t)
	p.Go(r.inbox + "/conversations/" + id)
	p.Fill("#token", r.token("sam"))
	p.Press("\r")
	p.Click("#take-over")
	p.Click(".original summary:is(body:has(#send) *)")
	r.bounce(id)
	p.WaitText("#alert", "550")
	p.WaitText(".original[open]", "<b>Have you tried")
	p.Shot("inbox-mail")
	assert.Equal(t, "faults", p.AccessibilityFaults(), "")
}
