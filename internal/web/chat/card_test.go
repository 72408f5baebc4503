package chat_test

import (
	"encoding/json"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestConfirmingAndCancelling(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.WaitText("#welcome:not([hidden])", "How can we help?")
	assert.Equal(t, "the address", r.Eval("location.href"), r.web.URL+prefix+"/chat")
	r.checkLayout("welcome")

	r.say("The mug in order 1001 came chipped.", claudetest.Blocks(
		claudetest.Text("Sorry about that. I can refund the **stoneware mug** to your card."), useRefund(1200).Content[0]))
	r.WaitText(".card", "Refund $12.00 on order 1001")
	assert.Lacks(t, "the card", r.Text(".card"), "refund_order", "1200")
	r.Click(".card summary")
	r.assertTexts(".card :is(dt, dd)", "Cents", "1200", "Order", "1001")
	r.assertTexts(".notice")
	assert.Equal(t, "the digest", r.EvalOn(".card", "this.dataset.digest"), r.latestConversation().Actions[0].Digest)
	r.checkLayout("confirm")

	r.intercept("/decisions", unavailable)
	r.Click(".confirm")
	r.WaitText(".card [role=alert]", "Please try again")
	r.assertRefunds()
	r.intercept("/decisions", loseReply)
	r.Click(".confirm")
	r.WaitText(".card.done", "Done")
	r.waitGone(".card [role=alert], .card button")
	assert.Equal(t, "the focus", r.Eval("document.activeElement.matches('.card')"), "true")
	r.WaitText("#log", "Noted.")
	r.stopIntercepting()

	r.say("And again.", useRefund(1200))
	r.WaitText(".card.ask .warning", "done already")
	r.checkLayout("repeat")
	r.EvalOn(".cancel", "this.focus()")
	r.Press("\r")
	r.WaitText(".card.void", "Withdrawn")
	r.assertRefunds(1200)
}

func TestAScreenReaderHearsFiguresApart(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.say("Prices?", claudetest.Say("Post is $5\n2 days\n\n- 3\n  - 4\n\n| 6 | 7 |\n|-|-|\n| 8 | 9 **k**g |"))
	r.WaitText("#spoken", "Assistant: Post is $5 2 days 3 4 6 7 8 9 kg")
}

func TestAReviewsOutcomeArrivesLive(t *testing.T) {
	r := newRig(t)
	r.openChat()
	r.say("Please refund the lamp.", useRefund(9000), claudetest.Say("I have passed that to our team."))
	r.Click(".confirm")
	r.WaitText(".card.wait", "Waiting for our team")
	r.WaitText("#log", "passed that")
	r.checkLayout("review")

	// The second click of a double click lands on another button, which must ignore it.
	r.EvalOn(".cancel:enabled", `this.dispatchEvent(new MouseEvent("click", {detail: 2}))`)
	r.api.Script(claudetest.Say("Your refund is on its way."))
	r.review(okaygate.Choice{Verdict: okaygate.Approve})
	r.WaitText(".card.done", "Done")
	r.WaitText(".notice", "Done: Refund $90.00")
	r.WaitText("#spoken", "Assistant: Your refund is on its way.")

	r.say("And the shade.", useRefund(6000))
	r.Click(".confirm")
	r.WaitText(".card.wait", "Waiting for our team")
	r.review(okaygate.Choice{Verdict: okaygate.Reject, Reason: "See https://shop.example/gifts. The shade was a gift \u2764\ufe0f\u202e"})
	r.WaitText(".card.stop", "Declined")
	r.WaitText(".card.stop .next", "contact our team")
	r.WaitText("#log", "The shade was a gift \u2764\ufe0fU+202E")
	r.assertTexts(".notice a[href='https://shop.example/gifts']", "https://shop.example/gifts")
	r.checkLayout("outcomes")
	r.assertRefunds(9000)
}

func TestAStaleCardConfirmsNothing(t *testing.T) {
	r := newRig(t)
	r.intercept("/events", r.silence)
	r.api.Script(useRefund(9000))
	assert.Must(r.agent.Send(t.Context(), ann, assert.Must(r.agent.Start(t.Context(), ann)).ID, "A refund, please."))
	a := r.latestConversation().Actions[0]
	r.openChat()
	r.WaitText(".card.ask", "$90.00")

	assert.Must(r.agent.Decide(t.Context(), ann, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest}))
	r.review(okaygate.Choice{Verdict: okaygate.Approve, Arguments: json.RawMessage(`{"order":"1001","cents":7000}`)})
	r.Click(".confirm")
	r.WaitText(".card.ask", "$70.00")
	r.WaitText(".card", "Please look again")
	const justDrawn = `(this.parentNode.prepend(this), getComputedStyle(this).pointerEvents)`
	assert.Equal(t, "the pointer events of a new Confirm button", r.EvalOn(".confirm:enabled", justDrawn), "none")
	r.assertRefunds()
	r.Click(".confirm")
	r.waitGone(".card.ask") // with no stream, only the read that follows the click updates the card
	r.latestConversation()
	r.assertRefunds(7000)
}

func TestTextStaysText(t *testing.T) {
	r := newRig(t)
	r.openChat()
	const typed = `<img src=x onerror=alert(1)> **mine**`
	r.say(typed, claudetest.Blocks(
		claudetest.Text("## Options\n\n1. **Refund** &amp; `a<b`\n2. [Returns](https://shop.example/returns?a=1&b=2) or <mailto:help@shop.example>\n\n"+
			"| Item | Price |\n|---|--:|\n| Mug | $12 |\n\n<script>alert(1)</script>\n\n"+
			"<b onclick=alert(1)>bold</b> ![pixel](https://shop.example/p.png) [one](javascript:alert(1)) [two](&#106;avascript:alert(1)) [three](data:text/html,x) [four](//shop.example) [five](/v1)"),
		claudetest.Call("refund_order", `{"order":"<i>10\u202e01","cents":9007199254740993,"note":"a\u200bb\udb40\udc41 \"12\" \\"}`)))
	r.WaitText(".card .summary", "<i>10U+202E01")
	r.Click(".card summary")
	r.assertTexts(".card dd", "9007199254740993", `aU+200BbU+E0041 "12" \`, "<i>10U+202E01")
	r.waitGone(".unsent")
	r.assertTexts(".customer .text", typed)
	r.assertTexts(".agent :is(h3, strong, code, td)", "Options", "Refund", "a<b", "Mug", "$12")
	r.assertTexts(".agent .text > p", "<script>alert(1)</script>", "<b onclick=alert(1)>bold</b> pixel one two three four five")
	r.assertTexts("#log :is(img, script, b, i, [onclick])")
	r.WaitText(".agent li", "Refund & a<b")
	assert.Equal(t, "the links", r.Eval(`[...document.links].map(a => a.href + " " + a.rel).join()`),
		"https://shop.example/returns?a=1&b=2 noopener noreferrer,mailto:help@shop.example noopener noreferrer")
	r.checkLayout("hostile")
}
