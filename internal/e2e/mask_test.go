package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
)

func TestACardNumberIsNeitherStoredNorSent(t *testing.T) {
	const secret, typed, masked = "400005665566", "My card is 4000056655665556.", "My card is ••••••••••••5556."
	onEachStore(t, func(t *testing.T) {
		r := newCallRig(t)
		c := r.chat(ann)
		equal(t, "the message", c.say(typed).Messages[0].Text, masked)

		// Each of these is sent twice under one key.
		a, noted := c.ask("ord_1", 9000), r.chat(ann)
		r.must(r.TakeOver(r.ctx, sam, noted.id))
		call := keyed("k", refundCall("ord_2", 9000))
		call.Reason = typed
		var asked okaygate.CallResult
		for range 2 {
			equal(t, "the question", must(r.AskCustomer(r.ctx, sam, a.ID, "k", typed)).Questions[0].Text, masked)
			equal(t, "the answer", must(r.SendOnce(r.ctx, ann, c.id, "k", typed)).Text, masked)
			equal(t, "the reviewer's message", must(r.SendOnce(r.ctx, sam, noted.id, "k", typed)).Text, masked)
			equal(t, "the note", must(r.AddNote(r.ctx, sam, noted.id, okaygate.NewNote{Text: typed, Key: "k"})).Text, masked)
			asked = r.call(bot, call)
		}
		must(r.Withdraw(r.ctx, bot, asked.Action.ID, typed))
		must(r.Decide(r.ctx, sam, a.ID, okaygate.Choice{Verdict: okaygate.Reject, Digest: a.Digest, Reason: typed}))
		c.idle()
		c.say("Why?", claudetest.Say("I can't say."))
		equal(t, "the reason for a pause", must(r.PauseWrites(r.ctx, sam, typed)).Reason, masked)

		equal(t, "a search for the number", r.find("4000056655665556"), nil)
		equal(t, "a search for its end finds something", len(r.find("5556")) > 0, true)
		equal(t, "the model saw", []bool{r.everSent(secret), r.everSent(masked)}, []bool{false, true})
		record := string(must(json.Marshal(r.audit(okaygate.AuditFilter{}))))
		equal(t, "the audit record has", []bool{strings.Contains(record, secret), strings.Contains(record, masked)}, []bool{false, true})
		equal(t, "the store has", []bool{r.stored(secret), r.stored("5556.")}, []bool{false, true})
	})
}
