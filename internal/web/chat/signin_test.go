package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/long"
)

// waysToLeave are the ways to leave the chat and return, during which the customer can change unnoticed.
var waysToLeave = map[string]func(*rig, func()){
	"another tab":    (*rig).inAnotherTab,
	"another window": (*rig).inAnotherWindow,
	"another page":   (*rig).onAnotherPage,
	"a closed chat":  (*rig).withChatClosed,
	"refresh":        (*rig).beforeRefresh,
}

func TestTheNextCustomerSeesNothingOfThePreviousOne(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, path string, leaveAndReturn func(*rig, func())) {
		r := newRig(t)
		r.showAnnsRefund(path)
		var release func()
		leaveAndReturn(r, func() { _, release = r.holdToken(sign("bob")) })
		r.Text(concealed)
		r.assertNoDataOfAnn()
		release()
		r.Text(emptyChat)
		r.EvalOn(framed+"#text", `(this.focus(), document.execCommand("undo"))`)
		r.assertNoDataOfAnn()
		assert.Equal(t, "Ann's draft is stored", r.EvalOn(framed+"body", `JSON.stringify([sessionStorage, localStorage]).includes("Ann")`), "false")
	}
	for name, leaveAndReturn := range waysToLeave {
		t.Run(name, func(t *testing.T) { check(t, "/", leaveAndReturn) })
	}
	t.Run("inline", func(t *testing.T) { check(t, "/inline", (*rig).inAnotherTab) })
	t.Run("a token function", func(t *testing.T) { check(t, "/function", (*rig).inAnotherTab) })
}

func TestTheSameCustomerKeepsTheirPlace(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for name, leaveAndReturn := range waysToLeave {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.showAnnsRefund("/")
			r.api.Script(claudetest.Say(strings.Repeat("A line.\n\n", 40) + "The end."))
			assert.Must(r.agent.Send(t.Context(), ann, r.latestConversation().ID, "Tell me all."))
			r.WaitText(framed+"#log > .agent:not(.partial):last-child", "The end.")
			r.EvalOn(framed+"main", "new Promise((done) => requestAnimationFrame(() => done(this.scrollTop = 120)))")
			r.Text(framed + "#latest:not([hidden])")
			r.EvalOn(framed+"#text", "this.setSelectionRange(6, 6)")

			leaveAndReturn(r, r.breakTokenURL)
			r.Text(cannotCheck)
			r.assertNoDataOfAnn()
			r.signIn(newTokenForAnn())
			r.WaitText(framed+"#log", "The end.")
			assert.Equal(t, "the scroll position", r.EvalOn(framed+"main", "this.scrollTop"), "120")
			r.Text(framed + "#text:focus")
			r.Press("long ")
			assert.Equal(t, "the draft", r.Text(framed+"#text"), "Ann's long draft")
		})
	}
}

func TestAVisibleWindowNoticesAChangeInAnother(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.Eval(`document.addEventListener("visibilitychange", () => (window.wasHidden = true))`)
	r.signIn("")
	r.Eval(`new Promise((loaded) => {
		window.other = open("/inline", "", "popup");
		other.onload = () => loaded();
	})`)
	r.Text(signedOut)
	r.assertNoDataOfAnn()

	r.signIn(newTokenForAnn())
	r.Eval("other.okaygate.refresh()")
	r.WaitText(framed+"#text", "Ann's draft")

	_, release := r.holdToken(sign("bob"))
	r.Eval("other.okaygate.refresh()")
	r.Text(concealed)
	r.assertNoDataOfAnn()
	release()
	r.Text(emptyChat)
	assert.Equal(t, "the page was hidden", r.Eval("!!window.wasHidden"), "false")
}

func TestANewPageHasNothingOfThePreviousCustomer(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.intercept("/messages", unavailable)
	r.Press("\rAnn's next draft")
	r.WaitText(framed+".unsent", "Not sent yet")
	r.Go(r.shopURL + "/shop.css")
	r.signIn(sign("bob"))
	r.stopIntercepting()
	r.Go(r.shopURL + "/inline")
	r.sendFromPage("From Bob")
	r.assertNoDataOfAnn()
	r.assertMessages("ann", "Ann's mug is chipped.")
	r.assertMessages("bob", "From Bob")
}

func TestKeysPressedDuringACheckAreKept(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.EvalOn(framed+"#text", "this.setSelectionRange(6, 6)")
	_, release := r.holdToken(newTokenForAnn())
	r.Eval("okaygate.refresh()")
	r.Text(concealed)
	r.Press("lonk\bg ")
	assert.Equal(t, "the text box", r.Text(framed+"#text"), "long ")
	release()
	r.WaitText(framed+"#text", "Ann's long draft")
}

func TestAClickWithinThePageConcealsNothing(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	asked, release := r.holdToken(newTokenForAnn())
	r.Click("h1")
	r.await("a check", asked)
	r.Click(framed + ".confirm")
	r.Text(framed + ".confirm:disabled")
	r.assertRefunds()

	// The decision is waiting for its check, and must still be sent after the view has changed.
	r.Click(framed + "#new")
	r.Text(emptyChat)
	decided := make(chan struct{})
	r.intercept("/decisions", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		next.ServeHTTP(w, req)
		close(decided)
	})
	release()
	r.await("the decision", decided)
	r.latestConversation()
	r.assertRefunds(1200)
}

func TestNothingIsSentAfterAnUnnoticedChange(t *testing.T) {
	t.Parallel()
	actions := map[string]func(*rig){
		"Confirm": func(r *rig) { r.Click(framed + ".confirm") },
		"Cancel":  func(r *rig) { r.Click(framed + ".cancel") },
		"Send":    func(r *rig) { r.Press("\r") },
	}
	for name, act := range actions {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.showAnnsRefund("/inline")
			r.signIn(sign("bob"))
			act(r)
			r.Text(emptyChat)
			r.assertNoDataOfAnn()
			r.sendFromPage("From Bob")
			r.assertMessages("ann", "Ann's mug is chipped.")
			r.assertMessages("bob", "From Bob")
			assert.Equal(t, "the decisions", len(r.latestConversation().Actions[0].Decisions), 0)
		})
	}
}

func TestAChangeOfActorIsAChangeOfPerson(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.signIn(signWithActor("ann", "sam"))
	r.Click(framed + ".confirm")
	r.Text(framed + "body:has(.confirm:enabled) #text:placeholder-shown")
	r.assertRefunds()

	r.Type(framed+"#text", "Sam's draft")
	r.signIn(signWithActor("ann", "tom"))
	r.Press("\r")
	r.Text(framed + "#log:not(:has(.unsent)) .confirm")
	r.sendFromPage("From Tom")
	r.assertMessages("ann", "Ann's mug is chipped.", "From Tom")
}

func TestARetryChecksAgain(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.intercept("/messages", unavailable)
	r.Press("\r")
	r.WaitText(framed+".unsent", "Not sent yet")
	r.signIn(sign("bob"))
	r.Text(emptyChat)
	r.stopIntercepting()
	r.sendFromPage("From Bob")
	r.assertMessages("ann", "Ann's mug is chipped.")
	r.assertMessages("bob", "From Bob")
}

func TestAMessageTypedAfterASignOutReturnsAsADraft(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.signIn("")
	r.Press("\r")
	r.Text(signedOut)
	r.assertNoDataOfAnn()
	r.signIn(sign("ann"))
	r.Click(framed + "#sign-in")
	r.WaitText(framed+"#text", "Ann's draft")
	r.assertMessages("ann", "Ann's mug is chipped.")
}

func TestAFailedCheckDelaysAMessageAndStopsADecision(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.breakTokenURL()
	r.Click(framed + ".confirm")
	r.Text(cannotCheck)
	r.assertNoDataOfAnn()
	r.signIn(newTokenForAnn())
	r.WaitText(framed+".card [role=alert]", "Please try again")
	r.assertRefunds()

	r.breakTokenURL()
	r.Click(framed + "#send")
	r.Text(cannotCheck)
	r.assertMessages("ann", "Ann's mug is chipped.")
	r.signIn(sign("ann"))
	r.WaitText(framed+".customer ~ .customer:not(.unsent)", "Ann's draft")
	r.assertMessages("ann", "Ann's mug is chipped.", "Ann's draft")
}

func TestARedirectCountsAsASignOut(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.locked(func() {
		r.tokenURL = http.RedirectHandler(r.web.URL+"/sign-in", http.StatusFound).ServeHTTP // on another origin
	})
	r.Eval("okaygate.refresh()")
	r.Text(signedOut)
	r.assertNoDataOfAnn()
	r.beforeRefresh(func() { r.signIn(newTokenForAnn()) })
	r.WaitText(framed+"#text", "Ann's draft")
}

func TestASlowTokenNeitherDelaysNorUndoesALaterOne(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/function")
	r.Eval(`new Promise((asked) => {
		supportToken = () => new Promise((resolve) => { window.reply = resolve; asked() });
		okaygate.refresh();
	})`)
	r.Eval(fmt.Sprintf(`supportToken = () => %q; okaygate.refresh()`, sign("bob")))
	r.Text(emptyChat)
	r.Type(framed+"#text", "Bob's draft")
	r.Eval(fmt.Sprintf("reply(%q)", sign("ann")))
	r.sendFromPage("From Bob")
	r.assertNoDataOfAnn()
	assert.Equal(t, "the draft", r.Text(framed+"#text"), "Bob's draft")
}

func TestTheListOfConversationsIsConcealedToo(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.showAnnsRefund("/inline")
	r.Click(framed + "#show-history")
	r.WaitText(framed+"#history", "Ann's mug")
	r.beforeRefresh(r.breakTokenURL)
	r.Text(cannotCheck)
	r.assertNoDataOfAnn()
	r.signIn(newTokenForAnn())
	r.WaitText(framed+"#history:not([hidden])", "Ann's mug")
	r.inAnotherTab(func() { r.signIn(sign("bob")) })
	r.Text(emptyChat)
	r.assertNoDataOfAnn()
}

func TestTheUnreadBadgeBelongsToOneCustomer(t *testing.T) {
	long.Test(t)
	const badge, noBadge = widget + ".launcher.unread", widget + `.launcher:not(.unread)[aria-label="Open the chat"]`
	r := newRig(t)
	r.showAnnsRefund("/")
	r.Eval("okaygate.close()")
	r.Text(widget + ".launcher:focus")
	a := r.latestConversation().Actions[0]
	assert.Must(r.agent.Decide(t.Context(), ann, a.ID, okaygate.Choice{Verdict: okaygate.Reject, Digest: a.Digest}))
	r.Text(badge)

	r.inAnotherTab(r.breakTokenURL)
	r.Text(cannotCheck)
	r.Text(noBadge)
	r.signIn(newTokenForAnn())
	r.Text(badge)

	r.beforeRefresh(r.breakTokenURL)
	r.Text(cannotCheck)
	r.signIn(sign("bob"))
	r.Text(framed + "#offline[hidden]")
	r.Text(noBadge)
}

func TestTheStandaloneChatFollowsTheTokenOfItsHistoryEntry(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.Go(r.web.URL + prefix + "/chat#token=" + sign("bob"))
	r.Text("#welcome:not([hidden])")
	r.api.Script(useRefund(1200))
	assert.Must(r.agent.Send(t.Context(), ann, assert.Must(r.agent.Start(t.Context(), ann)).ID, "My mug is chipped."))
	r.Eval(fmt.Sprintf(`location.hash = "token=%s"`, sign("ann")))
	r.Text(".confirm")
	r.Eval("history.back()")
	r.Text("#welcome:not([hidden])")
	r.waitGone(".card")
}
