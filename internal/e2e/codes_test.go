package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/text/shortcode"
)

// askByMail asks for a refund, and returns its action and its code.
func (p *post) askByMail(order string, cents int64) (*chat, okaygate.Action, string) {
	c := p.receive(p.from(annsAddress, ann.ID, "Refund it."), claudetest.Blocks(refund(order, cents)))
	code := p.letter().code
	return c, c.last(), code
}

func (p *post) opens(a okaygate.Action, code string) bool {
	p.t.Helper()
	_, err := p.service().ActionForCode(p.ctx, a.ID, code)
	if err != nil {
		equal(p.t, "the error", err, channels.ErrWrongCode)
	}
	return err == nil
}

func (p *post) guess(a okaygate.Action, times int) {
	for range times {
		equal(p.t, "a guess opens it", p.opens(a, shortcode.New()), false)
	}
}

func TestACodeIsForOneRevisionOfOneAction(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		p := newPost(t)
		_, other, othersCode := p.askByMail("ord_2", 500)
		c, a, code := p.askByMail("ord_1", 6000)
		equal(t, "another action's code", p.opens(a, othersCode) || p.opens(other, code) || p.opens(okaygate.Action{ID: "act_none"}, code), false)
		equal(t, "its own code", p.opens(a, code), true)
		equal(t, "after it is only opened", c.now(a).State, okaygate.AwaitingCustomer)

		must(p.service().DecideByCode(p.ctx, a.ID, code, true))
		p.letter()
		_, err := p.service().DecideByCode(p.ctx, a.ID, code, true)
		isErr(t, "a second click", err, okaygate.ErrConflict)
		equal(t, "after an edit", c.edit(sam, a, "ord_1", 5900).State, okaygate.AwaitingCustomer)
		next := p.letter().code
		equal(t, "the old code and the new", []bool{p.opens(a, code), p.opens(a, next)}, []bool{false, true})

		p.advance(25 * time.Hour)
		equal(t, "a day later", p.opens(a, next), false)
		p.paid()
	})
}

func TestWrongCodesAreLimitedForEachCodeAndEachAddress(t *testing.T) {
	p := newPost(t)
	c, a, code := p.askByMail("ord_1", 500)
	again := func() string {
		p.receive(p.from(annsAddress, ann.ID, "Another code, please.", c.id))
		return p.letter().code
	}
	for range 10 {
		p.opens(a, code[1:]) // a slip is not counted
	}
	p.guess(a, 4)
	equal(t, "after four wrong codes", p.opens(a, code), true)
	p.guess(a, 1)
	equal(t, "after five", p.opens(a, code), false)
	for range 3 {
		equal(t, "a new code", p.opens(a, again()), true)
		p.guess(a, 5)
	}
	equal(t, "a new code after twenty", p.opens(a, again()), false)
	for range 15 {
		code = again()
	}
	equal(t, "the 20th code, and the 21st", []bool{code != "", again() != ""}, []bool{true, false})
	p.advance(25 * time.Hour)
	equal(t, "the next day", p.opens(a, again()), true)
}

func TestAGuestWhoProvesAnAddressCarriesOnInThatConversationOnly(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		p := newPost(t, withGuests)
		own := p.chat(ann)
		elsewhere := own.ask("ord_2", 500)
		_, byMail, confirmationCode := p.askByMail("ord_2", 700)
		g, guestToken := p.guest()
		g.say("Refund 1 cent of ord_1.", claudetest.Blocks(claudetest.Call("ask_to_sign_in", `{}`)))

		p.must(p.MailCode(p.ctx, g.who, g.id, "Ann@mail.example"))
		code := p.letter().code
		_, _, err := p.ProveAddress(p.ctx, g.who, g.id, confirmationCode)
		isErr(t, "a confirmation's code", err, okaygate.ErrInvalid)
		equal(t, "the proof's code confirms", p.opens(byMail, code), false)
		stranger, _ := p.guest()
		_, _, err = p.ProveAddress(p.ctx, stranger.who, stranger.id, code)
		isErr(t, "the code in another guest's chat", err, okaygate.ErrInvalid)

		p.api.Script(claudetest.Blocks(refund("ord_1", 1)))
		carried, token, err := p.ProveAddress(p.ctx, g.who, g.id, code)
		p.must(err)
		who, _, err := p.AuthenticateGuest(p.ctx, token)
		p.must(err)
		c := &chat{p.rig, who, carried.ID}
		a := c.last()
		equal(t, "a write that the rules allow", a.State, okaygate.AwaitingCustomer)
		equal(t, "what the token lists", []int{len(must(p.Conversations(p.ctx, who, okaygate.ConversationFilter{}))), len(must(p.Confirmations(p.ctx, who))),
			len(must(p.ConfirmationPage(p.ctx, who, "")).Items)}, []int{1, 1, 1})
		equal(t, "once confirmed", c.approve(who, a).State, okaygate.Succeeded)

		_, readErr := p.Conversation(p.ctx, who, own.id)
		_, actionErr := p.Action(p.ctx, who, elsewhere.ID)
		_, _, guestErr := p.AuthenticateGuest(p.ctx, guestToken)
		_, _, forgedErr := p.AuthenticateGuest(p.ctx, token[:len(token)-len(c.id)]+own.id)
		for i, err := range []error{readErr, actionErr, guestErr, forgedErr, p.trySend(who, own.id, "Hi."), p.try(who, elsewhere, okaygate.Approve)} {
			isErr(t, fmt.Sprint("attempt ", i), err, okaygate.ErrNotFound)
		}
		_, err = p.Start(p.ctx, who)
		isErr(t, "starting another", err, okaygate.ErrForbidden)
		p.advance(25 * time.Hour)
		_, _, err = p.AuthenticateGuest(p.ctx, token)
		isErr(t, "a day later", err, okaygate.ErrNotFound)
	})
}

func TestAGuestCannotTellWhichAddressesHaveAccounts(t *testing.T) {
	p := newPost(t, withGuests)
	try := func(address string) (seen []string) {
		for range 3 {
			g, _ := p.guest()
			for range 4 {
				asked := p.MailCode(p.ctx, g.who, g.id, address)
				_, _, err := p.ProveAddress(p.ctx, g.who, g.id, shortcode.New())
				answer, _, _ := strings.Cut(fmt.Sprint(asked), " in 86") // the seconds left of a day depend on the test's speed
				seen = append(seen, fmt.Sprint(answer, err, g.idle().LastEvent))
			}
			p.pending(func(all []okaygate.Delivery) bool { return len(all) == 0 })
		}
		return seen
	}
	unknown := try("nobody@mail.example")
	equal(t, "mails to an unknown address", len(p.sent), 0)
	equal(t, "what the guest sees", try(annsAddress), unknown)
	equal(t, "mails to Ann, and look-ups", []int{len(p.sent), int(p.lookups.Load())}, []int{5, 10})
}
