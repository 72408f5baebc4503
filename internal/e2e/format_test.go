package e2e_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/sqlite"
)

var newFixture = flag.String("new-fixture", "", "write a store in today's format to this file, which must not exist")

// Each file in testdata/formats is a store as some release left it when it was
// killed. They are never made again: every later release must carry them on.
func TestEveryStoredFormatOpensAndCarriesOn(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		pattern := "testdata/formats/*.db.gz"
		if usesPostgreSQL(t) {
			pattern = "testdata/formats/*.sql.gz"
		}
		fixtures := must(filepath.Glob(pattern))
		if len(fixtures) == 0 {
			t.Fatal("there are no fixtures")
		}
		for _, fixture := range fixtures {
			t.Run(filepath.Base(fixture), func(t *testing.T) {
				r := newRig(t, withSharedTotal)
				zipped := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(fixture)))))
				r.restart(func(r *rig) {
					r.load(must(io.ReadAll(zipped)))
					r.ahead.Store(int64(time.Until(zipped.ModTime) + time.Minute))
					r.cfg.Passive = true
				})
				carryOn(t, r, must(strconv.Atoi(strings.Split(filepath.Base(fixture), ".")[0])))
			})
		}
	})
}

// load gives the rig a new store with a fixture in it. The fixture stands for
// the original, so it must not be taken for a copy that has been restored.
func (r *rig) load(fixture []byte) {
	if r.path == "" {
		r.newSchema()
		r.sql(string(fixture))
	} else {
		r.path += ".fixture"
		r.store = sqlite.File(r.path)
		r.must(os.WriteFile(r.path, fixture, 0o600))
	}
	r.sql(`UPDATE store SET birthmark = '' WHERE birthmark <> 'a file'`) // which is what every SQLite file of format 1 has
}

// dump returns a SQLite store's file, or statements that make a PostgreSQL store in any schema.
func (r *rig) dump() []byte {
	if r.path != "" {
		r.sql(`VACUUM`)
		return must(os.ReadFile(r.path))
	}
	url, schema, _ := strings.Cut(r.url, "&search_path=")
	all := must(server.Command("pg_dump", "--inserts", "--no-owner", "--schema", schema, url).Output())
	settings := regexp.MustCompile(`(?m)^(--|\\|SET |CREATE SCHEMA |SELECT pg_catalog.set_config).*\n`)
	return bytes.ReplaceAll(settings.ReplaceAll(all, nil), []byte(schema+"."), nil)
}

// withSharedTotal adds a total of all customers' refunds, which a refund of one cent has in its summary.
func withSharedTotal(r *rig) {
	g := r.shop.gate()
	g.Totals = append(g.Totals, okaygate.Total[refundArgs, order]{
		Name: "all", Window: 24 * time.Hour, Amount: g.Totals[0].Amount, Per: func(refundRequest) string { return "all" },
	})
	summary := g.Summary
	g.Summary = func(r refundRequest) string {
		if r.Args.Cents == 1 {
			return fmt.Sprint(r.Total("all"))
		}
		return summary(r)
	}
	r.cfg.Tools[1] = r.shop.write("refund_order", g)
}

func carryOn(t *testing.T, r *rig, format int) {
	in := map[okaygate.ActionState]okaygate.Action{}
	for _, a := range must(r.Actions(r.ctx, sam, okaygate.ActionFilter{})) {
		in[a.State] = a
	}
	if format >= 4 {
		r.must(r.Settle(r.ctx, in[okaygate.Accepted].ID, okaygate.Succeeded, ""))
		delete(in, okaygate.Accepted)
	}
	equal(t, "states", len(in), 11)
	equal(t, "the reviewers", must(r.Reviewers(r.ctx)), []okaygate.Reviewer{fay})
	equal(t, "a reason", in[okaygate.Rejected].Outcome.Reason, "Too late.")
	equal(t, "a result", must(r.CallRecord(r.ctx, sam, in[okaygate.Succeeded].Call)).Result, "receipt-ord_1-8000")
	checkStoredText(t, r, in)
	head := must(r.VerifyAudit(r.ctx, ""))
	if format >= 2 {
		isErr(t, "a removed reviewer", r.try(kim, in[okaygate.Unknown], okaygate.Approve), okaygate.ErrForbidden)
	}

	if format >= 5 {
		equal(t, "the agents", must(r.AgentKeys(r.ctx)), []okaygate.AgentKey{{Name: bot.Name}})
		again := r.call(bot, keyed("k", refundCall("ord_1", 9100)))
		equal(t, "a call that is sent again", []any{again.Repeat, again.Action.State}, []any{true, okaygate.Withdrawn})
	}

	if format >= 7 {
		equal(t, "a note", must(r.Conversation(r.ctx, sam, in[okaygate.Unknown].Conversation)).Notes[0].Text, "Ask the bank.")
		equal(t, "an answer", in[okaygate.AwaitingReview].Questions[0].Answer, "Yes, in the post.")
	}

	r.restart(func(r *rig) { r.cfg.Passive = false })
	if format >= 8 {
		checkGuestAndMail(t, r)
	}
	contains(t, "a call with the stored claims", r.call(bot, refundCall("ord_1", 200_000)).Error, "more than the order")
	chatOf := func(a okaygate.Action) *chat { return &chat{r, okaygate.Customer{ID: a.Customer}, a.Conversation} }
	chatOf(in[okaygate.Running]).reach(in[okaygate.Running], okaygate.Succeeded)
	chatOf(in[okaygate.Approved]).reach(in[okaygate.Approved], okaygate.Succeeded)
	equal(t, "the keys", r.shop.keys(), []string{in[okaygate.Running].ID, in[okaygate.Approved].ID})
	chatOf(in[okaygate.AwaitingCustomer]).approve(bob, in[okaygate.AwaitingCustomer])
	half := in[okaygate.AwaitingReview]
	isErr(t, "a second approval by the same reviewer", r.try(fay, half, okaygate.Approve), okaygate.ErrConflict)
	chatOf(half).approve(finn, half)
	must(r.Resolve(r.ctx, sam, in[okaygate.Unknown].ID, okaygate.Failed, ""))
	r.paid(7000, 6000, 1000, 60_000)
	equal(t, "a refund over the stored total", r.chat(ann).ask("ord_9", 1).State, okaygate.AwaitingReview)
	if format >= 2 { // the stored 8000, all that has just been paid, and itself
		equal(t, "the shared total", r.chat(bob).ask("ord_bob", 1).Summary, "82001")
	}

	for _, conv := range must(r.ConversationPage(r.ctx, sam, okaygate.ConversationFilter{})).Items {
		c := &chat{r, okaygate.Customer{ID: conv.Customer}, conv.ID}
		if conv.State == okaygate.WithHuman {
			r.must(r.Release(r.ctx, sam, c.id))
		}
		messages := c.say("Still there?").Messages
		equal(t, "the answer", messages[len(messages)-1].Text, "Noted.")
		equal(t, "the old messages", reflect.DeepEqual(messages[:len(conv.Messages)], conv.Messages), true)
	}
	must(r.VerifyAudit(r.ctx, head.Hash))
}

// checkStoredText checks that notices, reasons and warnings read the same whether they were stored as sentences or as codes.
func checkStoredText(t *testing.T, r *rig, in map[okaygate.ActionState]okaygate.Action) {
	rejected, unknown := in[okaygate.Rejected], in[okaygate.Unknown]
	conv := must(r.Conversation(r.ctx, sam, rejected.Conversation))
	contains(t, "the notices", said(conv, okaygate.RoleNotice), "Not done, because our team declined it: "+strings.TrimSuffix(rejected.Summary, ".")+". Too late.")
	equal(t, "the warnings", conv.Result.Warnings, []string{"rejected: " + rejected.Call + ": " + rejected.Summary})
	contains(t, "the notices", said(must(r.Conversation(r.ctx, sam, unknown.Conversation)), okaygate.RoleNotice), "A member of our team has joined the conversation.")
	contains(t, "why a review is needed", rejected.Rule.Reason, "A reviewer recently rejected or edited a request like this.")
}

var bobsMail = channels.Arrival{Channel: "email", ID: "1", Address: "bob@mail.example", Customer: bob.ID, Text: "A refund, please.", Original: "> Earlier\nA refund, please."}

// storeGuestAndMail leaves a guest's chat with a photo, which Bob has claimed, and a mail that waits for its code.
func (p *post) storeGuestAndMail() {
	g, token := p.guest()
	g.show(media.Placeholder(attachment.PNG))
	g.claim(bob, token).idle()
	p.receive(bobsMail, claudetest.Blocks(refund("ord_bob", 200)))
	must(p.service().SwapCursor(p.ctx, "email", "", p.letter().code)) // so that a later test can type it
	p.nothingSent()
}

func checkGuestAndMail(t *testing.T, r *rig) {
	bobs, mail := must(r.Conversations(r.ctx, sam, okaygate.ConversationFilter{Customer: bob.ID})), sealed.Unwrap(r.Agent).Channels
	photo := bobs[0].Messages[0].Attachments[0]
	_, content, err := r.Download(r.ctx, bob, photo.ID)
	equal(t, "the photo's size", len(must(content, err)), photo.Size)
	equal(t, "the mail", []string{bobs[1].Address, bobs[1].Messages[0].Original}, []string{bobsMail.Address, bobsMail.Original})
	equal(t, "the same mail again", must(mail.Receive(r.ctx, bobsMail)), bobs[1].ID)
	equal(t, "after its code", must(mail.DecideByCode(r.ctx, bobs[1].Actions[0].ID, must(mail.Cursor(r.ctx, "email")), false)).State, action.Withdrawn)
	must(r.Wait(r.ctx, sam, bobs[1].ID))
}

func TestMakingAFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("this runs only with -new-fixture")
	}
	if strings.HasSuffix(*newFixture, ".sql.gz") {
		runOnPostgreSQL(t, makeFixture)
	} else {
		makeFixture(t)
	}
}

func makeFixture(t *testing.T) {
	p := &post{}
	r := newRig(t, withSharedTotal, withGuests, p.install)
	must(r.AddReviewer(r.ctx, fay))
	must(r.AddReviewer(r.ctx, kim))
	r.must(r.RemoveReviewer(r.ctx, kim.Name))
	c := r.chat(ann)
	must(r.AddAgentKey(r.ctx, okaygate.AgentKey{Name: bot.Name}))
	must(r.Withdraw(r.ctx, bot, r.call(bot, keyed("k", refundCall("ord_1", 9100))).Action.ID, ""))
	c.say("My order?", claudetest.Blocks(claudetest.Thinking("A read."), claudetest.Call("get_order", `{"order_id":"ord_1"}`)))
	c.ask("ord_2", 9000)
	r.advance(73 * time.Hour) // it expires
	c.edit(sam, c.ask("ord_1", 9000), "ord_1", 8000)
	r.must(r.try(ann, c.ask("ord_3", 9000), okaygate.Reject))
	c.idle()
	r.shop.beforeWrites(returns(okaygate.Fail("The card has been closed.")))
	c.approve(sam, c.ask("ord_4", 9000))
	denied := c.ask("ord_5", 9000)
	r.shop.change("ord_5", func(o *order) { o.Total = 1 })
	c.approve(sam, denied)
	large := c.approve(ann, c.ask("ord_6", 60_000))
	c.approve(fay, large)
	rejected := c.ask("ord_7", 9000)
	must(r.Decide(r.ctx, sam, rejected.ID, okaygate.Choice{Verdict: okaygate.Reject, Digest: rejected.Digest, Reason: "Too late."}))
	c.idle()
	r.shop.afterWrites(returns(okaygate.ErrAccepted))
	slow := r.chat(ann)
	slow.say("A credit, please.", claudetest.Blocks(credit("ord_2", 9001)))
	slow.approve(sam, slow.last())
	r.shop.afterWrites(returns(errDropped))
	other := r.chat(ann)
	other.approve(sam, other.askCredit(9000))
	r.must(r.TakeOver(r.ctx, sam, other.id))
	r.must(r.trySend(sam, other.id, "I am looking into it."))
	must(r.AddNote(r.ctx, sam, other.id, okaygate.NewNote{Text: "Ask the bank."}))
	must(r.AskCustomer(r.ctx, sam, large.ID, "", "Was it damaged?"))
	r.must(r.trySend(ann, c.id, "Yes, in the post."))
	p.storeGuestAndMail()
	r.chat(bob).ask("ord_bob", 1000)

	last := r.chat(ann)
	running, approved := last.ask("ord_8", 7000), last.ask("ord_9", 6000)
	die, died := r.dying()
	r.shop.beforeWrites(func() error { return errors.Join(r.try(sam, approved, okaygate.Approve), die()) })
	r.must(r.try(sam, running, okaygate.Approve))
	<-died
	_ = r.Close() // it can't hand its leases back

	file := must(os.OpenFile(*newFixture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
	zipped := gzip.NewWriter(file)
	zipped.ModTime = time.Now().Add(time.Duration(r.ahead.Load()))
	r.must(errors.Join(second(zipped.Write(r.dump())), zipped.Close(), file.Close()))
	r.open()
}

func TestASQLiteStoreIsNotMigratedUnderAnEarlierReleasesServer(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "old.db")
	fixture := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/formats/1.db.gz")))))))
	equal(t, "writing it", os.WriteFile(path, fixture, 0o600), nil)
	running := must(sql.Open("sqlite", path+"?_journal_mode=WAL"))
	must(running.ExecContext(t.Context(), `SELECT 1 FROM store`))

	cfg := okaygate.Config{Store: sealed.WrapAs[okaygate.Store](store.Existing(sealed.Unwrap(sqlite.File(path)))), Passive: true} // as commands open it
	contains(t, "the error", fmt.Sprint(second(okaygate.Open(t.Context(), cfg))), "stop the earlier release's server")
	equal(t, "stopping the server", running.Close(), nil)
	equal(t, "once it has stopped", must(okaygate.Open(t.Context(), cfg)).Close(), nil)
}

func TestARemovalThatWasStillQueuedSurvivesTheMigration(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T) {
		r := newRig(t)
		zipped := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/formats/1.sql.gz")))))
		r.restart(func(r *rig) {
			r.load(must(io.ReadAll(zipped)))
			r.ahead.Store(int64(time.Until(zipped.ModTime) + time.Minute))
			r.sql(`INSERT INTO audit_queue VALUES (1 << 30, 0, '{"event":"reviewer","id":"fay","status":"removed","at":"` +
				zipped.ModTime.Add(time.Second).Format(time.RFC3339) + `"}')`)
		})
		half := r.inbox()[0]
		equal(t, "after one more approval", (&chat{r, ann, half.Conversation}).approve(finn, half).State, okaygate.AwaitingReview)
	})
}
