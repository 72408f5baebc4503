package slack

import (
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/channeltest"
)

func TestCardsNameTheChannelAndWhetherTheSenderIsVerified(t *testing.T) {
	r := newRig(t, false)
	assert.Must(r.agent.Start(t.Context(), okaygate.Customer{ID: "cus_1"})) // so that their claims are known
	r.model.Script(claudetest.Use("refund", `{"cents":900}`))
	mail := channeltest.From("cus_1", "A refund, please.")
	a := channeltest.Receive(t, r.agent, mail).Actions[0]
	assert.Must(sealed.Unwrap(r.agent).Channels.DecideByCode(t.Context(), a.ID, r.mail.Code(t), true))
	r.Await(finance, "Through: email", "Sender: verified by DMARC", "Confirmed by: the customer with a mailed code")
	a = assert.Must(r.agent.Action(t.Context(), public(fay), a.ID))
	assert.Equal(t, "the channels in the API", []string{a.Channel, a.Decisions[0].Channel}, []string{"email", "email"})

	mail.ID, mail.Customer = "forged", ""
	r.model.Script(claudetest.Use("hand_over", `{"reason":"They asked."}`))
	channeltest.Receive(t, r.agent, mail)
	r.Await(general, "A guest is waiting", "Through: email", "the address may be forged", "Replies go to: cus_1@mail.example")
}
