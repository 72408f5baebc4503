package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/core/stats"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

func TestGatesSeeAnActorWhoWritesInAChannelsConversation(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		seen := make(chan string, 10)
		r := newRig(t, withRefundGate(func(g *refundGate) {
			g.Authorize = func(_ context.Context, r refundRequest) (bool, error) {
				seen <- fmt.Sprint(r.Customer.Channel, " ", r.Customer.Actor, " ", r.Customer.Claims["scope"])
				return true, nil
			}
		}))
		r.chat(okaygate.Customer{ID: ann.ID, Claims: map[string]any{"scope": "all"}})
		c := r.chat(okaygate.Customer{ID: ann.ID, Channel: "sms"})
		bridge := c.who

		c.who = okaygate.Customer{ID: ann.ID, Actor: "pat", Claims: map[string]any{"scope": "some"}}
		c.sayRefund("ord_1", 1)
		equal(t, "at both checks", []string{<-seen, <-seen}, []string{"sms pat some", "sms pat some"})
		c.who = bridge
		c.sayRefund("ord_2", 1)
		equal(t, "once the bridge writes again", <-seen, "sms  all")
	})
}

func TestAMailedCodeShowsNoDotForOtherConversations(t *testing.T) {
	p := newPost(t, withGuests)
	own := p.chat(ann).say("Hello.")
	g, _ := p.guest()
	p.must(p.MailCode(p.ctx, g.who, g.id, annsAddress))
	carried, token, err := p.ProveAddress(p.ctx, g.who, g.id, p.letter().code)
	p.must(err)
	who, _, err := p.service().Authenticate(p.ctx, token)
	p.must(err)

	e := sealed.Unwrap(p.Agent)
	equal(t, "the unread chats", must(e.Reader.Unread(p.ctx, who)).Chats, []string{carried.ID})
	isErr(t, "marking another as read", e.Turns.MarkRead(p.ctx, who, own.ID, own.LastEvent), okaygate.ErrNotFound)
}

func TestGuestsOfAChannelAndOfTheChatDoNotKeepEachOtherFromStaff(t *testing.T) {
	p := newPost(t, withGuests)
	for i := range 100 {
		spam := p.from(fmt.Sprint(i%40, "@spam.example"), "", "Buy now.")
		spam.ForStaff, spam.Unanswered = messages.New(messages.TooManyArrivals), true
		p.receive(spam)
	}
	g, _ := p.guest()
	p.must(p.HandOver(p.ctx, g.who, g.id))

	c := p.receive(p.from("0@spam.example", "", "A person, please."), claudetest.Use("hand_over", `{"reason":"Asked."}`))
	equal(t, "a sender who has several with staff", c.forStaff().State, okaygate.WithHuman)
}

func TestAnArrivalWaitsItsTurnWhenTheNodeIsFull(t *testing.T) {
	p := newPost(t, withGuests, func(r *rig) { r.cfg.Limits.Turns = 1 })
	busy, resume := p.chat(bob), make(chan struct{})
	busy.send("Hello.", stalled(resume, claudetest.Text("One moment.")))
	busy.until(isDelta)
	p.receive(p.from("eve@mail.example", "", "Hello."))
	p.receive(p.from(annsAddress, ann.ID, "Hello."))
	p.receive(p.from(annsAddress, ann.ID, "And another thing."))
	close(resume)
	for range 3 {
		equal(t, "the reply", p.letter().text, "Noted.")
	}
}

func TestASenderWhoseIDCannotBeUsedIsAGuest(t *testing.T) {
	p := newPost(t)
	for _, id := range []string{"cus\n1", identity.GuestPrefix + "1"} {
		got := p.receive(p.from(annsAddress, id, "Hello.")).forStaff()
		equal(t, "guest, state", []any{got.Guest, got.State}, []any{true, okaygate.WithHuman})
	}
}

func TestNothingIsSentFromAConversationThatIsBeingErased(t *testing.T) {
	p := newPost(t)
	c := p.receive(p.from(annsAddress, ann.ID, "Hello."))
	p.letter()
	p.nothingSent()
	before := must(txn.Read(p.ctx, p.service().DB, func(tx *store.Tx) (*record.Conversation, error) { return tx.Conversation(c.id) }))
	p.must(p.service().DB.Update(p.ctx, ann.ID, func(tx *txn.Tx) error { // as the first portion of an erasure leaves it
		stored, err := tx.Conversation(c.id)
		if err == nil {
			*stored = record.Conversation{ID: c.id, Customer: identity.Customer{ID: ann.ID}, State: record.Closed, Closed: true}
			tx.SaveConversation(stored)
		}
		return err
	}))
	claimed := outbox.Delivery{Type: outbox.Reply, Conversation: c.id, Payload: outbox.Payload{Body: []byte(`{}`)}}
	p.must(p.service().Sinks()[0].Deliver(p.ctx, &outbox.Try{Delivery: claimed}))
	p.must(p.service().HandedOver(p.ctx, before, time.Now())) // by a try that was under way
	p.nothingSent()
}

func TestMessagesStayInOrderWhenAGuestSignsIn(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		var up atomic.Bool
		got := make(chan string, 10)
		r := newRig(t, withGuests, func(r *rig) {
			r.cfg.Notifiers = []okaygate.Notifier{must(okaygate.NewNotifier("bridge", func(_ context.Context, n okaygate.Notification) error {
				if !up.Load() {
					return errors.New("down")
				}
				got <- string(n.Message.Role)
				return nil
			}, "message.created"))}
		})
		g, token := r.guest()
		g.say("Hello.")
		r.pending(func(all []okaygate.Delivery) bool { return all[0].Tries > 0 })
		r.advance(-time.Hour) // so that the retry is not due by itself
		up.Store(true)
		g.claim(ann, token)
		r.advance(2 * time.Hour)
		equal(t, "the order", []string{<-got, <-got}, []string{"agent", "notice"})
	})
}

func TestCodesAreLimitedForAllGuestsTogether(t *testing.T) {
	p := newPost(t, withGuests)
	first, _ := p.guest()
	next, _ := p.guest()
	p.must(p.service().DB.Update(p.ctx, "", func(tx *txn.Tx) error { tx.AddStat(stats.GuestCodes, 9_999); return nil }))
	p.must(p.MailCode(p.ctx, first.who, first.id, "one@mail.example"))
	contains(t, "one more", fmt.Sprint(p.MailCode(p.ctx, next.who, next.id, "another@mail.example")), "codes from guests today")
}
