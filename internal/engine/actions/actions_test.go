package actions_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/delivery"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/enginetest"
	"github.com/okaygate/okaygate/internal/testutil/storetest"
)

var ann, bob, sam = enginetest.Ann, enginetest.Bob, enginetest.Sam

// A rig is the actions service with no turns and no model. It is a caller, and a subscriber.
type rig struct {
	*actions.Service
	t    *testing.T
	ctx  context.Context
	file *storetest.File
	db   *txn.DB
	shop enginetest.Shop

	mu       sync.Mutex
	moves    []action.State
	restores int
	refusal  error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, ctx: enginetest.Context(t), file: storetest.New(t)}
	r.db = r.file.OpenDB(t)
	tel, tools := enginetest.Telemetry, assert.Must(gate.NewTools(enginetest.Policy, r.shop.Tool()))
	r.Service = actions.New(r.db, worker.NewPool(r.db, 10, false, tel.Log), delivery.New(r.db, nil, tel), tel, actions.Config{Tools: tools, MessageChars: 20})
	r.Subscribe(r)
	for _, customer := range []identity.Customer{ann, bob} {
		r.ok(r.db.Update(r.ctx, customer.ID, func(tx *txn.Tx) error {
			c := &record.Conversation{ID: "conv of " + customer.ID}
			if err := tx.SetCustomer(c, customer); err != nil {
				return err
			}
			tx.MarkChanged(c)
			return nil
		}))
	}
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) ActionChanged(_ *txn.Tx, change actions.Change) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if change.Moved && r.refusal == nil {
		r.moves = append(r.moves, change.Action.State)
	}
	return r.refusal
}

func (r *rig) StoreRestored(*txn.Tx) error { r.restores++; return nil }

func (r *rig) submitIn(conversation string, customer identity.Customer, tool, arguments string) (result actions.Result, err error) {
	sub := r.Submit(r.ctx, record.Origin{ID: record.NewID("call"), Conversation: conversation, Customer: customer}, tool, []byte(arguments))
	err = r.db.Update(r.ctx, customer.ID, func(tx *txn.Tx) (err error) {
		result, err = sub.Save(tx)
		return err
	})
	return result, err
}

// refund submits one for Ann, and returns its action.
func (r *rig) refund(arguments string) *action.Action {
	result := assert.Must(r.submitIn("conv of "+ann.ID, ann, "refund", arguments))
	return assert.Must(r.Get(r.ctx, sam, result.Call.Action))
}

func (r *rig) approve(who identity.Person, a *action.Action) error {
	_, err := r.Decide(r.ctx, who, actions.Choice{Action: a.ID, Digest: a.Digest, Approve: true})
	return err
}

func (r *rig) await(a *action.Action, state action.State) {
	r.t.Helper()
	enginetest.Eventually(r.t, "the action is "+string(state), func() bool { return assert.Must(r.Get(r.ctx, sam, a.ID)).State == state })
}

func TestAWriteRunsOnceWithNoChat(t *testing.T) {
	r := newRig(t)
	a := r.refund(`{"then":"review"}`)
	assert.Equal(t, "payments before the approval", r.shop.Paid.Load(), 0)
	r.ok(r.approve(sam, a))
	r.await(a, action.Succeeded)
	assert.Equal(t, "a second click is a conflict", errors.Is(r.approve(sam, a), fault.ErrConflict), true)
	assert.Equal(t, "payments", r.shop.Paid.Load(), 1)
	assert.Equal(t, "what the subscriber saw", r.moves, []action.State{action.AwaitingReview, action.Approved, action.Running, action.Succeeded})
}

func TestACallThatMakesNoActionIsStoredWithItsReason(t *testing.T) {
	r := newRig(t)
	r.refund(`{"then":"review"}`)
	for _, c := range []struct {
		customer        identity.Customer
		tool, arguments string
		status          record.Status
		code            messages.Code
	}{
		{ann, "pay", `{}`, record.Invalid, messages.UnknownTool},
		{ann, "refund", `{}`, record.Invalid, messages.InvalidArguments},
		{bob, "refund", `{"then":"allow"}`, record.Denied, messages.NotAuthorized},
		{ann, "refund", `{"then":"deny"}`, record.Denied, messages.DeniedByRule},
		{ann, "refund", `{ "then": "review" }`, record.Duplicate, messages.AlreadyOpen},
	} {
		result := assert.Must(r.submitIn("conv of "+c.customer.ID, c.customer, c.tool, c.arguments))
		stored, made, err := r.GetCall(r.ctx, sam, result.Call.ID)
		if err != nil || made != nil || stored.Status != c.status || stored.Answer[0].Code != c.code || (result.Equal != nil) != (c.status == record.Duplicate) {
			t.Errorf("%s %s: got %+v, the action %v and %v; want %s and %s", c.tool, c.arguments, stored, made, err, c.status, c.code)
		}
	}
	assert.Equal(t, "payments", r.shop.Paid.Load(), 0)
}

func TestACallNeedsAConversationOfItsOwnCustomer(t *testing.T) {
	r := newRig(t)
	for _, conversation := range []string{"", "conv of nobody", "conv of " + bob.ID} {
		if _, err := r.submitIn(conversation, ann, "refund", `{"then":"allow"}`); !errors.Is(err, fault.ErrNotFound) {
			t.Errorf("in %q: got %v, want not found", conversation, err)
		}
	}
	assert.Equal(t, "actions", len(assert.Must(r.List(r.ctx, sam, store.Filter{}))), 0)
}

func TestASubscribersErrorUndoesTheChange(t *testing.T) {
	r := newRig(t)
	a := r.refund(`{"then":"review"}`)
	r.refusal = errors.New("no")
	assert.Equal(t, "the error", r.approve(sam, a), r.refusal)
	assert.Equal(t, "the action", assert.Must(r.Get(r.ctx, sam, a.ID)), a)
}

func TestAnOverdueActionExpiresInsteadOfRunning(t *testing.T) {
	r := newRig(t)
	decided, swept := r.refund(`{"then":"confirm"}`), r.refund(`{"then":"review"}`)
	r.file.Advance(time.Hour)
	assert.Equal(t, "a late confirmation is a conflict", errors.Is(r.approve(ann, decided), fault.ErrConflict), true)
	r.ok(r.Sweep(r.ctx))
	r.await(decided, action.Expired)
	r.await(swept, action.Expired)
	assert.Equal(t, "payments", r.shop.Paid.Load(), 0)
}

func TestAPauseHoldsAWriteUntilItEnds(t *testing.T) {
	r := newRig(t)
	assert.Must(r.SetPause(r.ctx, sam, true, ""))
	a := r.refund(`{"then":"allow"}`)
	r.ok(r.Sweep(r.ctx))
	assert.Equal(t, "while paused", []any{a.State, a.Delayed, r.shop.Paid.Load()}, []any{action.Approved, true, int64(0)})
	assert.Must(r.SetPause(r.ctx, sam, false, ""))
	r.ok(r.Sweep(r.ctx))
	r.await(a, action.Succeeded)
}

func TestAnUncertainWriteWaitsForAReviewer(t *testing.T) {
	r := newRig(t)
	a := r.refund(`{"then":"allow","lost":true}`)
	r.await(a, action.Unknown)
	r.ok(r.Sweep(r.ctx))
	assert.Equal(t, "the resolution", assert.Must(r.Resolve(r.ctx, sam, a.ID, action.Succeeded, "")).State, action.Succeeded)
	assert.Equal(t, "payments", r.shop.Paid.Load(), 1)
}

func TestARestoreVoidsConsentAndTellsSubscribers(t *testing.T) {
	r := newRig(t)
	a := r.refund(`{"then":"confirm"}`)
	r.ok(r.MarkRestored(r.ctx))
	r.ok(r.MarkRestored(r.ctx))
	assert.Equal(t, "the old digest is a conflict", errors.Is(r.approve(ann, a), fault.ErrConflict), true)
	assert.Equal(t, "the need", assert.Must(r.Get(r.ctx, sam, a.ID)).Need, action.Need{Confirm: true, Quorum: 1, Why: messages.New(messages.RestoredAction)})
	assert.Equal(t, "restores that the subscriber saw", r.restores, 2)
}
