package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/store"
)

// update runs a transaction on the rig's store, behind the agent's back.
func (r *rig) update(customer string, f func(*store.Tx)) {
	r.t.Helper()
	s := must(store.Open(r.ctx, sealed.Unwrap(r.store), r.cfg.Logger))
	defer func() { r.must(s.Close()) }()
	r.must(s.Update(r.ctx, customer, func(tx *store.Tx) error { f(tx); return nil }))
}

// halfErased erases Ann, who has one action that waits for a reviewer, and fails before reaching that.
func halfErased(t *testing.T) (*rig, okaygate.Action) {
	r := newRig(t, withSharedTotal)
	r.chat(ann).ask("ord_1", 50)
	r.update(ann.ID, func(tx *store.Tx) {
		for range 60 {
			tx.SaveConversation(&record.Conversation{ID: record.NewID("conv"), Customer: identity.Customer{ID: ann.ID}, State: record.Idle, Preamble: "private-to-ann"})
		}
	})
	waiting := r.chat(ann).ask("ord_2", 9000)
	r.refuse("conversations", "DELETE", "OLD.id = '"+waiting.Conversation+"'")
	n, err := r.Erase(r.ctx, ann.ID)
	contains(t, "the error", fmt.Sprint(err), "only partly erased")
	equal(t, "conversations erased", n, 50)
	must(r.VerifyAudit(r.ctx, ""))
	return r, waiting
}

func TestNoWriteStartsWhileACustomerIsPartlyErased(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r, waiting := halfErased(t)
		r.must(r.MarkRestored(r.ctx)) // which ends all other leases
		waiting = must(r.Action(r.ctx, sam, waiting.ID))
		r.must(r.try(sam, waiting, okaygate.Approve))
		r.advance(time.Minute)
		equal(t, "another customer's total, with the amounts that count", r.chat(bob).ask("ord_bob", 1).Summary, "9051")
		equal(t, "the approved action", must(r.Action(r.ctx, sam, waiting.ID)).State, okaygate.Approved)

		r.restart(func(r *rig) { r.cfg.Passive = true }) // so that no sweep takes a part
		r.stopRefusing()
		equal(t, "erasing again", must(r.Erase(r.ctx, ann.ID)), 12)
		r.restart(func(r *rig) { r.cfg.Passive = false })
		equal(t, "a new write", r.chat(ann).ask("ord_3", 60).State, okaygate.Succeeded)
		r.paid(50, 1, 60)
	})
}

func TestASweepFinishesAnErasure(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r, waiting := halfErased(t)
		r.stopRefusing()
		r.advance(store.DefaultTimers.Lease)
		isErr(t, "the action", second(r.Action(r.ctx, sam, waiting.ID)), okaygate.ErrNotFound)
		equal(t, "its text is stored", r.stored("private-to-ann"), false)
		equal(t, "a new write", r.chat(ann).ask("ord_3", 60).State, okaygate.Succeeded)
		must(r.VerifyAudit(r.ctx, ""))
	})
}

// enlarge adds 5 MB to each of a conversation's events, actions and audit entries, which is more than one transaction erases.
func (c *chat) enlarge(like okaygate.Action) {
	text := strings.Repeat("private-to-ann ", 1<<20/15)
	for range 5 { // each in its own transaction, since PostgreSQL ends one that is idle for long
		c.update(ann.ID, func(tx *store.Tx) {
			conv := must(tx.Conversation(c.id))
			tx.Append(conv, record.KindAttempt, map[string]string{"model": text})
			tx.Audit(audit.Entry{Event: audit.Outcome, Customer: ann.ID, Conversation: c.id}.With(audit.Detail{Reason: text}))
			a := new(action.Action)
			*a = *must(tx.Action(like.ID))
			a.ID, a.Summary = record.NewID("act"), text
			tx.SaveAction(a)
			tx.SaveConversation(conv)
		})
	}
}

func TestALargeConversationIsClosedAndErasedInPortions(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withSharedTotal)
		c := r.chat(ann)
		c.enlarge(c.ask("ord_1", 50))
		r.refuse("conversations", "DELETE", "true")
		contains(t, "the error", fmt.Sprint(second(r.Erase(r.ctx, ann.ID))), "only partly erased")
		equal(t, "what is left", must(r.Conversation(r.ctx, sam, c.id)).State, okaygate.Closed)
		must(r.VerifyAudit(r.ctx, ""))

		r.stopRefusing()
		must(r.Erase(r.ctx, ann.ID))
		equal(t, "its text is stored", r.stored("private-to-ann"), false)
		equal(t, "the shared total", r.chat(bob).ask("ord_bob", 1).Summary, "301")
		must(r.VerifyAudit(r.ctx, ""))
	})
}

func TestRetentionErasesAndOverwritesALargeConversation(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.cfg.Retention = time.Hour })
		c := r.chat(ann)
		c.enlarge(c.ask("ord_1", 50))
		r.advance(8 * 24 * time.Hour)
		r.advance(2 * 24 * time.Hour)
		r.eventually("it is erased", func() bool { return second(r.Conversation(r.ctx, sam, c.id)) != nil })
		r.Sweep(r.ctx)
		equal(t, "its text is stored", r.stored("private-to-ann"), false)
		must(r.VerifyAudit(r.ctx, ""))
	})
}
