package e2e_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// newPost returns a rig with a channel. Ann has signed in before, so her claims are known.
func newPost(t *testing.T, change ...func(*rig)) *post {
	p := &post{}
	newRig(t, append(change, p.install)...).chat(ann)
	return p
}

func TestAChannelIsSentEachTurnAsOneAndLaterMessagesByThemselves(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		p := newPost(t)
		c := p.receive(p.from(annsAddress, ann.ID, "Refund ord_1."), claudetest.Blocks(claudetest.Text("One moment."), refund("ord_1", 6000)))
		asked := p.letter()
		equal(t, "the first mail", asked.text, "One moment. | Please confirm: Pay back 6000 on ord_1.")

		a := c.last()
		must(p.service().DecideByCode(p.ctx, a.ID, asked.code, true))
		equal(t, "the second", p.letter().text, "Waiting for our team to review: Pay back 6000 on ord_1. | Noted.")
		c.approve(sam, a)
		equal(t, "the third", p.letter().text, "Done: Pay back 6000 on ord_1. | Noted.")
		p.paid(6000)

		p.must(p.TakeOver(p.ctx, sam, c.id))
		must(p.Agent.Send(p.ctx, sam, c.id, "Sam here."))
		equal(t, "the fourth", p.letter().text, "Sam here.")
		p.must(p.CloseConversation(p.ctx, sam, c.id))
		p.nothingSent()

		equal(t, "a reply to it is new", p.receive(p.from(annsAddress, ann.ID, "Thanks.", c.id)).id != c.id, true)
		p.letter()
		must(p.Erase(p.ctx, ann.ID))
		equal(t, "rows that are left", p.rows("arrivals")+p.rows("codes"), 0)
	})
}

func TestAnArrivalIsStoredOnceWhoeverItIsTakenFor(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		p := newPost(t, withGuests)
		a, ids := p.from(annsAddress, ann.ID, "Hello."), make([]string, 6)
		var wg sync.WaitGroup
		for i := range ids {
			wg.Go(func() {
				again := a
				if i%2 == 0 {
					again.Customer = ""
				}
				ids[i] = p.receive(again).id
			})
		}
		wg.Wait()
		equal(t, "conversations", strings.Join(ids, ""), strings.Repeat(ids[0], len(ids)))
		equal(t, "the reply", p.letter().text, "Noted.")
		p.nothingSent()
	})
}

func TestAThreadIsJoinedOnlyByItsOwnSender(t *testing.T) {
	p := newPost(t, withGuests)
	first := p.from(annsAddress, ann.ID, "Hello.")
	id, inChat := p.receive(first).id, p.chat(ann).id
	for name, c := range map[string]struct {
		address, customer, conversation string
		joins                           bool
	}{
		"the same sender":            {annsAddress, ann.ID, id, true},
		"by her own message's ID":    {annsAddress, ann.ID, "", true},
		"an unverified copy of her":  {annsAddress, "", id, false},
		"another customer":           {"bob@mail.example", bob.ID, id, false},
		"her address, now another's": {annsAddress, bob.ID, id, false},
		"her other address":          {"ann@work.example", ann.ID, id, false},
		"her chat":                   {"ann@work.example", ann.ID, inChat, false},
	} {
		a := p.from(c.address, c.customer, "Again.", c.conversation)
		a.Follows = []string{first.ID}
		got := p.receive(a).id
		equal(t, name, got == id || got == inChat, c.joins)
	}
}

func TestAWriteByMailAlwaysNeedsAConfirmation(t *testing.T) {
	p := newPost(t)
	c := p.receive(p.from(annsAddress, ann.ID, "Refund 1 cent."), claudetest.Blocks(refund("ord_1", 1)))
	code := p.letter().code
	equal(t, "a write that the rules allow", c.last().State, okaygate.AwaitingCustomer)

	p.receive(p.from(annsAddress, ann.ID, "Yes, I confirm: "+code, c.id))
	equal(t, "a reply gets a new code", p.letter().code != code, true)
	equal(t, "after a reply with the code", c.last().State, okaygate.AwaitingCustomer)
	equal(t, "the code is stored, or was sent to the model", p.stored(code) || p.everSent(code), false)

	c.sayRefund("ord_2", 1) // signed in, but the model has still read the mail
	equal(t, "in the same conversation after a sign-in", c.last().State, okaygate.AwaitingCustomer)
	p.paid()
}

func TestMailUsesTheClaimsThatTheCustomerLastPresented(t *testing.T) {
	p := newPost(t)
	c := p.receive(p.from("bob@mail.example", bob.ID, "Refund ord_bob."), claudetest.Blocks(refund("ord_bob", 500)), claudetest.Blocks(claudetest.Call("hand_over", `{"reason":"No claims."}`)))
	assert.Contains(t, "with no claims", p.letter().text, "Not done", "passed to our team")
	equal(t, "actions", len(c.forStaff().Actions), 0)

	p.chat(okaygate.Customer{ID: ann.ID, Claims: map[string]any{"plan": "gold"}})
	c = p.receive(p.from(annsAddress, ann.ID, "Refund ord_1."), claudetest.Blocks(refund("ord_1", 500)))
	must(p.service().DecideByCode(p.ctx, c.idle().Actions[0].ID, p.letter().code, true))
	equal(t, "the outcome", c.last().State, okaygate.Succeeded)
	equal(t, "her claims are still stored", p.stored("gold"), true)
	assert.Contains(t, "the audit record", p.auditText(), `"channel":"email"`)
}

func TestWhatTheModelCannotTakeGoesToStaff(t *testing.T) {
	p := newPost(t, func(r *rig) { r.cfg.Limits = okaygate.Limits{MessageChars: 20, MessagesPerMinute: 1} })
	p.receive(p.from(annsAddress, ann.ID, "Hello."))
	p.letter()
	long := strings.Repeat("é\n", 30)
	for reason, a := range map[string]channels.Arrival{
		"guests are not admitted": p.from("eve@mail.example", "", "Hello."),
		"more than 20 characters": p.from(annsAddress, ann.ID, long),
		"no text":                 p.from(annsAddress, ann.ID, " "),
		"too many messages":       p.from(annsAddress, ann.ID, "Hello again."),
	} {
		got := p.receive(a).forStaff()
		assert.Contains(t, "the reason", got.HandOverReason, reason)
		assert.Contains(t, "the mail", p.letter().text, "passed to our team")
		equal(t, "all of its text is kept", got.Messages[0].Text == a.Text || got.Messages[0].Original == a.Text, true)
	}
	equal(t, "requests to the model", len(p.api.Requests()), 1)
}

func TestRepliesAreCappedForEachSenderAndInAll(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		p := newPost(t, withGuests)
		answered := func(address, customer string) bool {
			a := p.from(address, customer, "Your ticket has been opened.")
			a.Caps = channels.Caps{SenderHour: 2, SenderWeek: 3, Hour: 4}
			if got := p.receive(a).forStaff(); got.State == okaygate.WithHuman {
				assert.Contains(t, "the reason", got.HandOverReason, "automatic responder")
				p.nothingSent()
				return false
			}
			return p.letter().to == address
		}
		run := func(n int, address func(int) string, customer string) (got string) {
			for i := range n {
				got += fmt.Sprintf("%.1s", fmt.Sprint(answered(address(i), customer)))
			}
			return got
		}
		same, each := func(int) string { return annsAddress }, func(i int) string { return fmt.Sprint(i, "@mail.example") }
		equal(t, "a forger of Ann", run(3, same, ""), "ttf")
		equal(t, "a responder that changes its address", run(3, each, ""), "ttf")
		equal(t, "Ann herself", run(3, same, ann.ID), "ttf")
		p.advance(61 * time.Minute)
		equal(t, "an hour later", run(2, same, ann.ID), "tf")
	})
}

func TestAMessageThatIsNotDeliveredShowsInTheInbox(t *testing.T) {
	p := newPost(t)
	p.failures.Store(annsAddress, &outbox.Refusal{Message: "550 no such mailbox"})
	c := p.receive(p.from(annsAddress, ann.ID, "Hello."))
	p.eventually("the hand-over", func() bool { return c.forStaff().State == okaygate.WithHuman })
	assert.Contains(t, "the reason", c.forStaff().HandOverReason, "550 no such mailbox")

	bounce := func(id string) okaygate.ConversationState {
		p.must(p.CloseConversation(p.ctx, sam, c.id))
		p.must(p.service().Undelivered(p.ctx, "email", id, c.id, "5.2.2 the mailbox is full"))
		return c.forStaff().State
	}
	equal(t, "after a bounce", bounce("1"), okaygate.WithHuman)
	equal(t, "after the same bounce again", bounce("1"), okaygate.Closed)
	isErr(t, "a bounce for a chat", p.service().Undelivered(p.ctx, "email", "2", p.chat(ann).id, "forged"), okaygate.ErrNotFound)
}
