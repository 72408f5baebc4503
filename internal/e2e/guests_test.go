package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
)

func withGuests(r *rig) {
	read := func(name string, guests bool) okaygate.Tool {
		return okaygate.NewTool(name, "Reads.", okaygate.Read[struct{}]{Authorize: okaygate.Anyone[struct{}], Guests: guests},
			func(_ context.Context, call okaygate.Call, _ struct{}) (string, error) {
				return fmt.Sprintf("%s ran, guest=%t", name, call.Customer.IsGuest()), nil
			})
	}
	r.cfg.Guests, r.cfg.Tools = true, append(r.cfg.Tools, read("opening_hours", true), read("my_points", false))
}

// guest starts the chat of a new guest.
func (r *rig) guest() (c *chat, token string) {
	r.t.Helper()
	token = must(r.NewGuest())
	who, _, err := r.AuthenticateGuest(r.ctx, token)
	r.must(err)
	return r.chat(who), token
}

func (c *chat) claim(who okaygate.Customer, token string) *chat {
	c.t.Helper()
	claimed, err := c.Claim(c.ctx, who, c.id, token)
	c.must(err)
	return &chat{c.rig, who, claimed.ID}
}

func (r *rig) latest() claudetest.Request {
	all := r.api.Requests()
	return all[len(all)-1]
}

func toolNames(req claudetest.Request) (names string) {
	for _, tool := range req.Tools {
		names += " " + tool.Name
	}
	return strings.TrimSpace(names)
}

func (r *rig) auditText() (text string) {
	for e, err := range r.Audit(r.ctx, okaygate.AuditFilter{}) {
		r.must(err)
		text += fmt.Sprintf("%s %s %s %s\n", e.Event, e.Customer, e.ID, e.Detail)
	}
	return text
}

const signInNotice = "Please sign in to continue."

func TestAGuestReachesOnlyGuestTools(t *testing.T) {
	r := newRig(t, withGuests)
	c, _ := r.guest()
	got := c.say("Hello", claudetest.Blocks(claudetest.Call("opening_hours", `{}`), claudetest.Call("my_points", `{}`), refund("A-1", 500)))
	req := r.latest()
	equal(t, "tools", toolNames(req), "opening_hours hand_over ask_to_sign_in")
	equal(t, "is called verified", strings.Contains(req.System, "verified"), false)
	results := req.Last().Results()
	equal(t, "a guest tool", results[0].Text, "opening_hours ran, guest=true")
	contains(t, "a tool for anyone", results[1].Text, "needs a sign-in")
	contains(t, "a write", results[2].Text, "needs a sign-in")
	equal(t, "guest, actions, notices", []any{got.Guest, len(got.Actions), strings.Count(said(got, okaygate.RoleNotice), signInNotice)}, []any{true, 0, 1})
}

func TestNobodyPassesForAGuest(t *testing.T) {
	r := newRig(t, withGuests)
	c, token := r.guest()
	other, _ := r.guest()
	renamed := other.who
	renamed.ID = c.who.ID
	for _, who := range []okaygate.Customer{{ID: c.who.ID}, renamed} {
		_, err := r.Start(r.ctx, who)
		isErr(t, "start", err, okaygate.ErrInvalid)
		_, err = r.Conversation(r.ctx, who, c.id)
		isErr(t, "read", err, okaygate.ErrInvalid)
		isErr(t, "send", r.trySend(who, c.id, "Hi"), okaygate.ErrInvalid)
	}
	isErr(t, "another guest", r.trySend(other.who, c.id, "Hi"), okaygate.ErrNotFound)
	_, err := r.Claim(r.ctx, other.who, c.id, token)
	isErr(t, "a guest's claim", err, okaygate.ErrForbidden)

	for by, req := range map[okaygate.Caller]okaygate.CallRequest{
		&okaygate.OutsideAgent{Name: "bot", Customer: c.who.ID}: {},
		&okaygate.CustomerAgent{Customer: c.who}:                {},
		&okaygate.Reviewer{Name: "sam"}:                         {Customer: c.who.ID},
		&okaygate.Reviewer{Name: "kim"}:                         {Conversation: c.id},
	} {
		req.Tool = "opening_hours"
		_, err := r.Call(r.ctx, by, req)
		isErr(t, fmt.Sprint("a call by ", by), err, okaygate.ErrInvalid)
	}

	r.restart(func(r *rig) { r.cfg.Guests = false })
	_, err = r.NewGuest()
	isErr(t, "a new token", err, okaygate.ErrForbidden)
	_, _, err = r.AuthenticateGuest(r.ctx, token)
	isErr(t, "an old token", err, okaygate.ErrNotFound)
}

func TestACustomerCarriesOnFromAGuest(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		c, token := r.guest()
		c.say("Refund my zeppelin.", claudetest.Blocks(claudetest.Thinking("Needs an account."), claudetest.Call("ask_to_sign_in", `{}`), claudetest.Call("opening_hours", `{}`)))
		r.chat(c.who).say("Something else.", claudetest.Use("ask_to_sign_in", `{}`))
		stream := make(chan error)
		go func() {
			for _, err := range r.Events(r.ctx, c.who, c.id, 0) {
				if err != nil {
					stream <- err
				}
			}
		}()

		_, err := r.Claim(r.ctx, ann, c.id, must(r.NewGuest()))
		isErr(t, "another guest's token", err, okaygate.ErrNotFound)
		r.api.Script(claudetest.Use("my_points", `{}`))
		own := c.claim(ann, token)
		got := own.idle()
		equal(t, "customer, guest, words", []any{got.Customer, got.Guest, said(got, okaygate.RoleCustomer)}, []any{ann.ID, false, "Refund my zeppelin."})
		req := r.latest()
		equal(t, "the result", req.Last().Results()[0].Text, "my_points ran, guest=false")
		contains(t, "the history", string(req.Body), "zeppelin")
		contains(t, "the prompt", req.System, `The verified customer's ID is "cus_ann"`)
		contains(t, "the tools", toolNames(req), "refund_order")
		equal(t, "requests", len(r.api.Requests()), 6)

		isErr(t, "the guest's stream", <-stream, okaygate.ErrNotFound)
		_, _, err = r.AuthenticateGuest(r.ctx, token)
		isErr(t, "the token", err, okaygate.ErrNotFound)
		equal(t, "the guest's conversations", len(must(r.Conversations(r.ctx, c.who, okaygate.ConversationFilter{}))), 0)
		equal(t, "claimed again", c.claim(ann, token).id, own.id)
		found := must(r.Conversations(r.ctx, sam, okaygate.ConversationFilter{Query: "zeppelin cus_ann"}))
		equal(t, "found by staff", len(found), 1)
		contains(t, "the audit record", r.auditText(), "claim cus_ann "+c.id)
		contains(t, "the audit record", r.auditText(), "salt")

		equal(t, "erased", must(r.Erase(r.ctx, ann.ID)), 2)
		equal(t, "details are left", strings.Contains(r.auditText(), "salt"), false)
		_, err = r.VerifyAudit(r.ctx, "")
		r.must(err)
	})
}

func TestAClaimKeepsTheGuestsLanguage(t *testing.T) {
	r := newRig(t, withGuests)
	c, token := r.guest()
	started, _, err := r.StartWith(r.ctx, c.who, okaygate.StartOptions{Locale: "de"})
	c.id = must(started, err).ID
	c.say("Hallo", claudetest.Use("ask_to_sign_in", `{}`))
	got := must(r.Claim(r.ctx, okaygate.Customer{ID: ann.ID, Claims: map[string]any{"locale": "fr"}}, c.id, token))
	var codes []string
	for _, m := range got.Messages {
		if m.Role == okaygate.RoleNotice {
			codes = append(codes, m.Code)
		}
	}
	equal(t, "locale, notices", []any{got.Locale, codes}, []any{"de", []string{"sign_in_needed", "signed_in"}})
	contains(t, "the notices", said(got, okaygate.RoleNotice), "Sie sind jetzt angemeldet.")
}

func TestOneOfTwoClaimsWinsAndKeepsTheReviewersHold(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		c, token := r.guest()
		c.say("Hello")
		r.must(r.TakeOver(r.ctx, sam, c.id))
		must(r.AddNote(r.ctx, sam, c.id, okaygate.NewNote{Text: "Lost password."}))
		var claimed [2]okaygate.Conversation
		var errs [2]error
		var wg sync.WaitGroup
		for i, who := range []okaygate.Customer{ann, bob} {
			wg.Go(func() { claimed[i], errs[i] = r.Claim(r.ctx, who, c.id, token) })
		}
		wg.Wait()
		equal(t, "exactly one wins", errs[0] == nil, errs[1] != nil)
		isErr(t, "the other", errors.Join(errs[:]...), okaygate.ErrNotFound)
		got := must(r.Conversation(r.ctx, sam, claimed[0].ID+claimed[1].ID))
		equal(t, "state, holder, note", []any{got.State, got.TakenBy, got.Notes[0].Text}, []any{okaygate.WithHuman, "sam", "Lost password."})
		c.must(r.trySend(sam, c.id, "Sent from the page that I had open."))
		contains(t, "staff's reply", said(c.idle(), okaygate.RoleStaff), "Sent from")
		equal(t, "requests", len(r.api.Requests()), 1)
	})
}

func TestAClaimInMidTurnStartsTheTurnAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		started := make(chan struct{})
		slow := okaygate.NewTool("slow", "Reads.", okaygate.Read[struct{}]{Authorize: okaygate.Anyone[struct{}], Guests: true, Timeout: time.Hour},
			func(ctx context.Context, _ okaygate.Call, _ struct{}) (string, error) {
				close(started)
				<-ctx.Done()
				return "", ctx.Err()
			})
		r := newRig(t, withTools(slow), withGuests)
		c, token := r.guest()
		c.send("Hello", claudetest.Use("slow", `{}`), claudetest.Say("Welcome back."))
		<-started
		got := c.claim(ann, token).idle()
		equal(t, "state, reply", []any{got.State, said(got, okaygate.RoleAgent)}, []any{okaygate.Idle, "Welcome back."})
		r.must(r.Shutdown(r.ctx))
		equal(t, "an error was logged", strings.Contains(r.log.String(), "work stopped"), false)
	})
}

func TestAReplyThatAClaimCutsShortCountsForGuests(t *testing.T) {
	r := newRig(t, withGuests, func(r *rig) { r.cfg.Spend.GuestsDay = 0.000001 })
	c, token := r.guest()
	stalled := claudetest.Say("One moment.")
	stalled.StallAfter = 3
	c.send("Hello", stalled)
	c.until(isDelta)
	c.claim(ann, token).idle()
	r.must(r.Shutdown(r.ctx))
	r.open()
	next, _ := r.guest()
	contains(t, "the next guest", said(next.say("Hello"), okaygate.RoleNotice), signInNotice)
}

func TestGuestsCannotSpendTheCustomersDay(t *testing.T) {
	r := newRig(t, withGuests, func(r *rig) { r.cfg.Prices = map[string]okaygate.Price{"claude": {Output: 1e6}} })
	costly := claudetest.Say("Here you are.")
	each := r.chat(bob).say("One", costly).Cost
	r.restart(func(r *rig) { r.cfg.Spend.Day = 6 * each }) // of which guests get a quarter
	first, token := r.guest()
	first.say("One", costly)
	contains(t, "one guest's share", said(first.say("Two"), okaygate.RoleNotice), signInNotice)
	second, _ := r.guest()
	equal(t, "another guest", said(second.say("One", costly), okaygate.RoleAgent), "Here you are.")
	third, _ := r.guest()
	got := third.say("One")
	equal(t, "state, status, requests", []any{got.State, got.Result.Status, len(r.api.Requests())}, []any{okaygate.Idle, okaygate.StatusFailed, 3})
	contains(t, "all guests' share", said(got, okaygate.RoleNotice), "visitors who are not signed in")
	contains(t, "after signing in", said(first.claim(ann, token).idle(), okaygate.RoleAgent), "Noted.")
}

func TestGuestsCannotFloodStaffOrTheStore(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		limited := func(what string, err error) {
			t.Helper()
			_, ok := errors.AsType[*okaygate.RateLimitError](err)
			equal(t, fmt.Sprint(what, ": ", err), ok && strings.Contains(err.Error(), "sign in"), true)
		}
		c, _ := r.guest()
		r.must(r.HandOver(r.ctx, c.who, c.id))
		r.must(r.HandOver(r.ctx, c.who, r.chat(c.who).id))
		limited("one guest's hand-overs", r.HandOver(r.ctx, c.who, r.chat(c.who).id))
		for range 7 {
			r.chat(c.who)
		}
		_, err := r.Start(r.ctx, c.who)
		limited("one guest's conversations", err)
		for range 20 {
			c.send("Hello?")
		}
		limited("one guest's messages", r.trySend(c.who, c.id, "Hello?"))

		for range 98 {
			c, _ = r.guest()
			r.must(r.HandOver(r.ctx, c.who, c.id))
		}
		c, _ = r.guest()
		limited("all guests' hand-overs", r.HandOver(r.ctx, c.who, c.id))
		got := c.say("A person!", claudetest.Use("hand_over", `{"reason":"Asked."}`))
		equal(t, "state, failed", []any{got.State, r.lastModelInput().Results()[0].IsError}, []any{okaygate.Idle, true})
		r.must(r.HandOver(r.ctx, ann, r.chat(ann).id))

		r.restart(func(r *rig) { r.cfg.Gateway, r.cfg.Model = true, nil })
		contains(t, "with no model", said(c.say("Anyone?"), okaygate.RoleNotice), "can't take any more")
	})
}

func TestAGuestsConversationIsNotKeptForEver(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		r := newRig(t, withGuests)
		c, _ := r.guest()
		r.chat(okaygate.Customer{ID: strings.ToUpper(c.who.ID)})
		kept := func() int { return len(must(r.Conversations(r.ctx, sam, okaygate.ConversationFilter{}))) }
		r.advance(8 * 24 * time.Hour)
		r.advance(29 * 24 * time.Hour)
		equal(t, "kept after 29 days", kept(), 2)
		r.advance(2 * 24 * time.Hour)
		equal(t, "kept after 31 days", kept(), 1)
		_, err := r.Conversation(r.ctx, sam, c.id)
		isErr(t, "the guest's", err, okaygate.ErrNotFound)
	})
}
