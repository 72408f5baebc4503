package inbox_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/sqlite"
)

func TestTheQueueIsFiltered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	large, small, lost := r.requestRefund(`{"order_id":"1","cents":60000}`), r.requestRefund(`{"order_id":"2","cents":100}`), r.requestRefund(`{"order_id":"lost","cents":100}`)
	other := r.chat("cus_2", "Pay.", claudetest.Use("refund_order", `{"order_id":"3","cents":100}`)).Actions[0]
	r.approve(anyReviewer, lost)
	sam, fay := r.signIn("sam"), r.signIn("fay", "finance")

	sam.get("", 200).has("(4) Queue", "outcome is unknown: 1", large.ID, "71 h left", small.ID, lost.ID, other.ID)
	sam.get("?mine", 200).has(small.ID, lost.ID).lacks(large.ID)
	sam.get("?customer=cus_2+&tool=refund_order", 200).has(other.ID).lacks(small.ID)
	sam.get("?state=unknown", 200).has(lost.ID).lacks(small.ID)
	sam.get("?state=all", 200).has(other.ID, large.ID)
	sam.get("?tool=other", 200).has("Nothing matches")
	sam.get("?customer=%00%ff", 200).has("Nothing matches")
	sam.get("/", 200).has("(4) Queue")
	sam.post("/actions/"+lost.ID+"/resolution", 422, "outcome", "failed", "note", " ").has("Say how you know", `value="failed" checked`)
	sam.get("/actions/"+small.ID, 200).has("Turn: needs review", "needs review: Refund $1 on order 2")
	sam.get("?state=late", 422).has("not a state")
	sam.get("/actions/act_0", 404).has("no action")

	fay.get("?mine", 200).has(large.ID, small.ID)
	r.approve(okaygate.Reviewer{Name: "fay", Roles: []string{"finance"}}, large)
	fay.get("?mine", 200).lacks(large.ID)
	fay.get("", 200).has(large.ID, "you have approved")
}

// addCopies fills the store with copies of its one action, for other customers.
func (r *rig) addCopies(n int) { r.addCopiesAs("act_z", n) }

func (r *rig) addCopiesAs(prefix string, n int) {
	db := assert.Must(store.Connect(r.t.Context(), sealed.Unwrap(sqlite.File(r.path))))
	defer func() { _ = db.Close() }()
	assert.Must(db.Writer.ExecContext(r.t.Context(), `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO actions (id, conversation, customer, tool, state, role, digest, due_at, data)
		SELECT format('%s%06d', $2, i), 'conv_' || i, 'cus_z' || i, tool, state, role, digest, due_at, replace(data, id, format('%s%06d', $2, i))
		FROM actions, n`, n, prefix))
}

func TestALongQueueIsPagedAndItsCountStops(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.requestRefund(`{"order_id":"1","cents":100}`)
	r.addCopies(1200)
	c := r.signIn("sam")
	first := c.get("?tool=refund_order", 200).has("(999+) Queue", "act_z000049").lacks("act_z000050")
	next := regexp.MustCompile(`id="next-page".*href="inbox(.*?)"`).FindStringSubmatch(first.text)[1]
	c.get(next, 200).has("<option selected>refund_order", "act_z000050", "act_z000099").lacks(`id="act_z000049"`)
}

func BenchmarkQueue(b *testing.B) {
	for _, open := range []int{100, 100_000} {
		r := newRig(b)
		r.requestRefund(`{"order_id":"1","cents":60000}`)
		r.addCopies(open - 1)
		c := r.signIn("sam")
		for name, query := range map[string]string{"first page": "", "mine, none": "?mine", "rare tool": "?tool=other", "one customer": "?customer=cus_z7"} {
			b.Run(fmt.Sprint(name, "/", open), func(b *testing.B) {
				for b.Loop() {
					c.get(query, 200)
				}
			})
		}
	}
}

func BenchmarkMineBehindApproved(b *testing.B) {
	for _, approved := range []int{15, 1500} {
		r := newRig(b)
		r.approve(fayOfFinance, r.requestRefund(`{"order_id":"1","cents":60000}`))
		r.addCopies(approved - 1)
		c := r.signIn("fay", "finance")
		b.Run(fmt.Sprint(approved), func(b *testing.B) {
			for b.Loop() {
				c.get("?mine", 200)
			}
		})
	}
}

func TestARefusalKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	a := r.requestRefund(`{"order_id":"1002","cents":9000}`)
	c := r.signIn("sam")
	path := "/actions/" + a.ID
	long := strings.Repeat("é", 32_001)
	c.post(path+"/decision", 413, "verdict", "reject", "digest", a.Digest, "reason", long).has("Nothing was done", "the limit is 32000", long)
	c.post(path+"/decision", 413, "reason", strings.Repeat("x", 1<<20)).has("more than 1048576 bytes")
	c.post(path+"/decision", 422, "verdict", "reject", "digest", a.Digest, "reason", " \r\n").has("Give the customer a reason", "<details open>")
	c.post(path+"/decision", 422, "verdict", "Approve", "digest", a.Digest)
	c.post(path+"/decision", 422, "verdict", "approve", "digest", a.Digest, "arguments", "").has("Nothing was done")
	c.post(path+"/decision", 422, "verdict", "approve", "digest", a.Digest, "arguments", `{"order_id":"1002","cents":99999}`).
		has("more than the order's total", `value="99999"`)
	c.post(path+"/edit", 422, "digest", a.Digest, "value-63656e7473", "1,250", "value-6f726465725f6964", "1002").has(`value="1,250"`, "plain digits")
	c.post(path+"/edit", 422, "digest", a.Digest, "value-63656e7473", "9e3", "value-6f726465725f6964", "1002").has("not changed anything")
	c.post("/conversations/"+a.Conversation+"/reply", 409, "text", "Two\r\nlines").has("Take the conversation over", "Two\nlines")
	r.assertRefunds(a)
}

func TestTheOverviewCountsWhatHappened(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("sam")
	c.get("/overview", 200).has("nothing in this period")
	for i, verdict := range []string{"approve", "approve", "approve", "reject"} {
		a := r.requestRefund(fmt.Sprintf(`{"order_id":"%d","cents":100}`, i))
		c.post("/actions/"+a.ID+"/decision", 200, "verdict", verdict, "digest", a.Digest, "reason", "See the policy.")
		r.waitIdle(a.Conversation)
	}
	var cost float64
	for _, conv := range assert.Must(r.Conversations(t.Context(), anyReviewer, okaygate.ConversationFilter{})) {
		cost += conv.Cost
	}
	assert.Must(r.Erase(t.Context(), "cus_1"))
	c.get("/overview?days=30", 200).has("succeeded", "<td>3</td>", "rejected", "<td>1</td>", "under 1 min", "<td>4</td>",
		"review by 1: any refund", "<strong>75%</strong> of 4", fmt.Sprintf("$%.4f in all", cost), "cache read")
}

func TestStaffSeeWhyTheModelDeclined(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	conv := r.chat("cus_1", "Hello.", claudetest.Reply{StopReason: "refusal", Edit: func(events []claudetest.Event) []claudetest.Event {
		for i, e := range events {
			events[i].Data = strings.Replace(e.Data, `"stop_reason":"refusal"`, `"stop_reason":"refusal","stop_details":{"category":"cyber"}`, 1)
		}
		return events
	}})
	r.signIn("sam").get("/conversations/"+conv.ID, 200).has("declined to answer", "cyber")
}

func TestACallThatSucceededIsShownInWords(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.chat("cus_1", "A person, please.", claudetest.Use("hand_over", `{"reason":"Wants a person."}`))
	call := c.Result.Evidence[0]
	r.signIn("sam").get("/conversations/"+c.ID, 200).has(call.Note).lacks("{" + call.Locator)
}
