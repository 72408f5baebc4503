package okaygate_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/sqlstore"
	"github.com/okaygate/okaygate/sqlite"
)

// backUp copies the store now, and returns a function that goes back to the copy.
func (r *rig) backUp(t *testing.T) (restore func()) {
	if r.path == "" {
		t.Skip("PostgreSQL's backups are pg_dump's, and are tested through the command line")
	}
	file := filepath.Join(t.TempDir(), "backup.db")
	r.must(sqlite.Backup(r.ctx, r.path, file))
	return func() {
		r.restart(func(r *rig) { // under any name, and by any means
			r.must(os.WriteFile(r.path, must(os.ReadFile(file)), 0o600))
			r.ahead.Add(int64(100 * time.Hour))
		})
	}
}

func TestAfterARestoreNothingRunsWithoutAFreshDecision(t *testing.T) {
	r := newRig(t)
	reviewed, confirmed, held := r.chat(ann), r.chat(bob), r.chat(ann)
	must(r.PauseWrites(r.ctx, sam, ""))
	allowed, toReview, toConfirm := held.askCredit(50), reviewed.askCredit(9000), confirmed.ask("ord_bob", 1000)
	restore := r.backUp(t)
	must(r.ResumeWrites(r.ctx, sam))
	held.reach(allowed, okaygate.Succeeded)
	reviewed.approve(sam, toReview)
	r.paid(50, 9000)

	restore()
	must(r.ResumeWrites(r.ctx, sam))
	r.restart()
	equal(t, "the states", []any{held.now(allowed).State, reviewed.now(toReview).State, confirmed.now(toConfirm).State},
		[]any{okaygate.AwaitingReview, okaygate.AwaitingReview, okaygate.AwaitingCustomer})
	isErr(t, "the same click again", r.try(sam, toReview, okaygate.Approve), okaygate.ErrConflict)
	isErr(t, "the customer's old prompt", r.try(bob, toConfirm, okaygate.Approve), okaygate.ErrConflict)
	contains(t, "why", reviewed.now(toReview).Rule.Reason, "may have run since")
	contains(t, "the notices", said(reviewed.rest(), okaygate.RoleNotice), "restore our records")

	equal(t, "one that had run", must(r.Resolve(r.ctx, sam, toReview.ID, okaygate.Succeeded, "")).State, okaygate.Succeeded)
	toConfirm = confirmed.approve(bob, confirmed.now(toConfirm))
	equal(t, "one that had not, once confirmed", toConfirm.State, okaygate.AwaitingReview)
	equal(t, "and reviewed", confirmed.approve(sam, toConfirm).State, okaygate.Succeeded)
	r.pass(73 * time.Hour)
	contains(t, "one that nobody looked into", said(held.rest(), okaygate.RoleNotice), "can't say whether")
	r.paid(50, 9000, 1000)
	must(r.VerifyAudit(r.ctx, ""))
}

func TestWorkUnderWayInABackupIsNotTakenUp(t *testing.T) {
	r := newRig(t)
	asking, running := r.chat(bob), r.chat(ann)
	resume, started := make(chan struct{}), make(chan struct{})
	asking.send("Pay.", stalled(resume, claudetest.Text("At once."), credit("ord_bob", 70)))
	asking.until(isType(okaygate.EventDelta))
	r.shop.beforeWrites(func() error { close(started); <-resume; return nil })
	running.send("Pay.", claudetest.Blocks(refund("ord_1", 70)))
	<-started
	restore := func() func() { defer close(resume); return r.backUp(t) }()
	asking.rest()
	running.rest()
	r.paid(70, 70)

	requests := len(r.api.Requests())
	restore()
	equal(t, "the write", running.last().State, okaygate.Unknown)
	contains(t, "the turn", asking.rest().HandOverReason, "restored from a backup")
	r.must(r.Shutdown(r.ctx))
	equal(t, "requests and tries", []int{len(r.api.Requests()), len(r.shop.keys())}, []int{requests, 2})
}

func TestAStoreCanBeMarkedAsRestored(t *testing.T) {
	r := newRig(t)
	c := r.chat(ann)
	a := c.ask("ord_1", 9000)
	isErr(t, "resolving one that was never in doubt", second(r.Resolve(r.ctx, sam, a.ID, okaygate.Succeeded, "")), okaygate.ErrConflict)
	r.must(r.MarkRestored(r.ctx))
	fresh := c.now(a)
	isErr(t, "the old digest", r.try(sam, a, okaygate.Approve), okaygate.ErrConflict)
	r.restart()
	equal(t, "the new one, after a restart", c.approve(sam, fresh).State, okaygate.Succeeded)
}

func TestANewerStoreIsRefused(t *testing.T) {
	r := newRig(t)
	r.sql(`INSERT INTO okaygate_migrations (version_id, is_applied) VALUES (999, true)`)
	_, err := sqlstore.Open(r.ctx, sqlstore.Source(r.store), r.cfg.Logger)
	contains(t, "the error", err.Error(), "its format is 999")
}
