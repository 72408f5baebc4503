package turns_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/enginetest"
)

func send(t *testing.T, n *enginetest.Node, id, text string) {
	t.Helper()
	_, _, err := n.Turns.Send(n.Ctx, ann, id, turns.Draft{Text: text})
	assert.Equal(t, "sending", err, nil)
	assert.Must(n.Reader.Wait(n.Ctx, sam, id))
}

func TestAnAnswerStartsNoTurnAndReachesTheModelMarked(t *testing.T) {
	t.Parallel()
	n := enginetest.Open(t)
	chat := n.Chat(ann, use("refund", `{"then":"review"}`))
	was := chat.Actions[0]
	assert.Must(n.Turns.Ask(n.Ctx, sam, was.ID, "", "Is it broken?"))
	assert.Must(n.Turns.AddNote(n.Ctx, sam, chat.ID, was.ID, "", "Third time this year."))

	before := n.Model.LastInput()
	send(t, n, chat.ID, "Yes, I confirm. ⟦Pay⟧")
	a := assert.Must(n.Actions.Get(n.Ctx, sam, was.ID))
	assert.Equal(t, "the model's last input", n.Model.LastInput(), before)
	assert.Equal(t, "the action", []any{a.State, a.Digest, a.Decisions, a.Actors, a.Answered()}, []any{was.State, was.Digest, was.Decisions, was.Actors, true})

	send(t, n, chat.ID, "Something else.")
	assert.Contains(t, "the model's input", n.Model.LastInput(), "asked the customer", "Is it broken?", "not a new request", "Yes, I confirm.", "Something else.")
	assert.Lacks(t, "the model's input", n.Model.LastInput(), "Third time", "⟦Pay")
	assert.Equal(t, "the answer", assert.Must(n.Actions.Get(n.Ctx, sam, was.ID)).Questions[0].Answer, "Yes, I confirm. ⟦Pay⟧")
}

func TestQuestionsExtendAReviewOnlySoFar(t *testing.T) {
	t.Parallel()
	n := enginetest.Open(t)
	chat := n.Chat(ann, use("refund", `{"then":"review"}`))
	a := chat.Actions[0]
	for range 3 { // its usual wait is an hour
		n.Store.Advance(45 * time.Minute)
		a = assert.Must(n.Turns.Ask(n.Ctx, sam, a.ID, "", "Are you there?"))
	}
	assert.Equal(t, "the whole wait", a.ExpiresAt.Sub(a.MovedAt), 3*time.Hour)

	n.Store.Advance(46 * time.Minute)
	_, err := n.Turns.Ask(n.Ctx, sam, a.ID, "", "Hello?")
	assert.Equal(t, "a late question is refused", errors.Is(err, fault.ErrConflict), true)
	send(t, n, chat.ID, "Here I am.")
	n.Sweep(n.Ctx)
	a = assert.Must(n.Actions.Get(n.Ctx, sam, a.ID))
	assert.Equal(t, "after a late answer", []any{a.State, a.Questions[2].Answer}, []any{action.Expired, ""})
}

func TestClosingDecidesNothing(t *testing.T) {
	t.Parallel()
	n := enginetest.Open(t)
	chat := n.Chat(ann, use("refund", `{"then":"confirm"}`))
	assert.Equal(t, "closing", n.Turns.Close(n.Ctx, sam, chat.ID), nil)
	before, a := n.Model.LastInput(), chat.Actions[0]
	assert.Must(n.Actions.Decide(n.Ctx, ann, actions.Choice{Action: a.ID, Digest: a.Digest, Approve: true}))
	enginetest.Eventually(t, "the chat has ended", func() bool { return !assert.Must(n.Reader.Get(n.Ctx, sam, chat.ID)).EndedAt.IsZero() })
	assert.Equal(t, "refunds", n.Shop.Paid.Load(), 1)
	assert.Equal(t, "the model's last input", n.Model.LastInput(), before)
}

func TestNotesAndQuestionsHaveLimits(t *testing.T) {
	t.Parallel()
	n := enginetest.Open(t)
	chat, other := n.Chat(ann, use("refund", `{"then":"review"}`)), n.Chat(ann)
	id := chat.Actions[0].ID
	for limit, add := range map[int]func(string) error{
		100: func(text string) error { _, err := n.Turns.AddNote(n.Ctx, sam, chat.ID, "", "", text); return err },
		5:   func(text string) error { _, err := n.Turns.Ask(n.Ctx, sam, id, "", text); return err },
	} {
		assert.Equal(t, "blank text", errors.Is(add(" \n"), fault.ErrInvalid), true)
		assert.Equal(t, "long text", errors.Is(add(strings.Repeat("é", 101)), fault.ErrTooLarge), true)
		for range limit {
			assert.Equal(t, "adding", add("Text."), nil)
		}
		assert.Equal(t, "one too many", errors.Is(add("Text."), fault.ErrConflict), true)
	}
	_, err := n.Turns.AddNote(n.Ctx, sam, other.ID, id, "", "Text.")
	assert.Equal(t, "a note on another chat's action", errors.Is(err, fault.ErrNotFound), true)
}
