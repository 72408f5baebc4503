package chat_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/long"
)

// signInQuery would change if it were parsed and written again.
const signInQuery = "shop=a%20b&next=/x&flag"

func withSignInURL(r *rig) { r.config.SignInURL = r.shopURL + "/sign-in?" + signInQuery }

// serveSignIn sends the browser back with the token of whoever is signed in at the shop, or with none.
func (r *rig) serveSignIn(w http.ResponseWriter, req *http.Request) {
	back := req.URL.Query().Get("return_to")
	if !strings.HasPrefix(back, r.confirmURL("")) && back != r.web.URL+prefix+"/chat" {
		http.Error(w, "return_to is not a page of okaygate's", http.StatusBadRequest)
		return
	}
	r.locked(func() {
		r.signIns = append(r.signIns, req.URL.RawQuery)
		if r.token != "" {
			back += "#token=" + r.token
		}
	})
	http.Redirect(w, req, back, http.StatusSeeOther)
}

func (r *rig) confirmURL(id string) string { return r.web.URL + prefix + "/confirm/" + id }

// follow opens a link without waiting for its page, which may leave before it has loaded.
func (r *rig) follow(link string) {
	r.t.Helper()
	r.Go(r.shopURL + "/shop.css")
	r.Eval(fmt.Sprintf("void setTimeout(() => location.assign(%q))", link))
}

func (r *rig) assertSignIns(want int) {
	r.t.Helper()
	r.locked(func() { assert.Equal(r.t, "the visits to the sign-in page", len(r.signIns), want) })
}

// askInChat has Ann ask for a refund in a new chat, and returns the action that awaits her answer.
func (r *rig) askInChat(cents int64) okaygate.Action {
	r.api.Script(useRefund(cents))
	id := assert.Must(r.agent.Start(r.t.Context(), ann)).ID
	assert.Must(r.agent.Send(r.t.Context(), ann, id, "A refund, please."))
	return r.waitIdle(ann, id).Actions[0]
}

// decide answers the current revision of an action.
func (r *rig) decide(who okaygate.Person, id string, choice okaygate.Choice) {
	choice.Digest = assert.Must(r.agent.Action(r.t.Context(), who, id)).Digest
	assert.Must(r.agent.Decide(r.t.Context(), who, id, choice))
}

// silence keeps a stream open, and sends no events.
func (r *rig) silence(w http.ResponseWriter, req *http.Request, _ http.Handler) {
	_ = http.NewResponseController(w).Flush()
	select {
	case <-req.Context().Done():
	case <-r.t.Context().Done():
	}
}

func TestConfirmingByLink(t *testing.T) {
	r := newRig(t, withSignInURL)
	a := r.askInChat(1200)
	r.follow(r.confirmURL(a.ID) + "?utm_source=mail")
	r.WaitText(".card.ask", "Refund $12.00 on order 1001")
	assert.Equal(t, "the address", r.Eval("location.href"), r.confirmURL(a.ID))
	r.locked(func() {
		assert.Equal(t, "the sign-in page's query", r.signIns, []string{signInQuery + "&return_to=" + url.QueryEscape(r.confirmURL(a.ID))})
	})
	r.Click(".card summary")
	r.assertTexts(".card dd", "1200", "1001")
	r.assertTexts(".message, .notice")
	r.WaitText("#spoken", "Please confirm: Refund $12.00")
	r.checkLayout("link-ask")
	r.assertRefunds()

	r.Click(".confirm")
	r.WaitText(".card.done", "Done")
	r.WaitText(".notice", "Done: Refund $12.00")
	r.WaitText("#spoken", "Done: Refund $12.00")
	assert.Equal(t, "the focus", r.Eval("document.activeElement.matches('.card')"), "true")
	r.checkLayout("link-done")

	r.Reload()
	r.WaitText(".notice", "Done: Refund $12.00")
	r.assertTexts("#log button")
	r.assertSignIns(1)
	r.assertRefunds(1200)
}

func TestTheLinkAloneShowsNothing(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	a := r.askInChat(1200)
	fetch := func(id string) string {
		response, err := r.web.Client().Get(r.confirmURL(id))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		response.Header.Del("Date")
		response.Header.Del("X-Request-Id")
		return fmt.Sprint(response.Status, response.Header, string(assert.Must(io.ReadAll(response.Body))))
	}
	assert.Equal(t, "the page of an action that does not exist", fetch("nothing"), fetch(a.ID))

	r.Go(r.confirmURL(a.ID))
	r.WaitText("#problem:not([hidden])", "Please sign in to see this request.")
	r.WaitText("#problem", "open the support chat")
	r.assertTexts(".card, #sign-in")
	r.checkLayout("link-no-sign-in")
	r.locked(func() {
		assert.Equal(t, "the page called the API", strings.Contains(strings.Join(r.urls, " "), "/v1/"), false)
	})

	r.Eval(fmt.Sprintf("location.hash = %q", "token="+sign("ann")))
	r.Click(".cancel")
	r.WaitText(".notice", "Not done, because it was withdrawn")
	r.assertRefunds()
}

func TestASignInThatFailsCausesNoLoop(t *testing.T) {
	long.Test(t)
	r := newRig(t, withSignInURL)
	a := r.askInChat(1200)
	r.signIn("")
	r.follow(r.confirmURL(a.ID))
	r.WaitText("#cause", "Please sign in to see this request.")
	r.checkLayout("link-sign-in")
	r.assertSignIns(1)

	for i, step := range []struct{ token, want string }{
		{signUntil("ann", time.Now().Add(-time.Hour)), "Your sign-in has expired"},
		{sign("bob"), "may be for another account"},
		{assert.Must(r.agent.AddReviewer(t.Context(), sam)), "can't be used here"},
	} {
		r.signIn(step.token)
		r.Click("#sign-in")
		r.WaitText("#cause", step.want)
		r.assertTexts(".card")
		r.assertSignIns(i + 2)
	}
	r.signIn(sign("ann"))
	r.Click("#sign-in")
	r.WaitText(".card.ask", "$12.00")

	for _, id := range []string{"act_" + strings.Repeat("0", 26), "..%2Fconversations"} {
		r.follow(r.confirmURL(id))
		r.WaitText("#cause", "We can't find this request")
	}
}

func TestATokenThatExpiresBeforeTheClickConfirmsNothing(t *testing.T) {
	long.Test(t)
	r := newRig(t, withSignInURL)
	r.follow(r.confirmURL(r.askInChat(1200).ID))
	r.Text(".card.ask")
	r.locked(func() { r.revoked["Bearer "+r.token], r.token = true, newTokenForAnn() })
	r.EvalOn(".confirm", "this.click()")
	r.WaitText("#cause", "Your sign-in has expired")
	r.assertTexts(".card")

	r.Click("#sign-in")
	r.Text(".card.ask")
	r.assertRefunds()
	r.Click(".confirm")
	r.Text(".card.done")
	r.assertRefunds(1200)
}

func TestTheLinkFollowsAReview(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	a := r.askInChat(9000)
	r.intercept("/"+a.ID, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.Contains(req.URL.Path, "/v1/") {
			unavailable(w, req, next)
		} else {
			next.ServeHTTP(w, req)
		}
	})
	r.Go(r.confirmURL(a.ID) + "#token=" + sign("ann"))
	r.WaitText("#offline:not([hidden])", "Can't connect")
	r.intercept("/decisions", unavailable)
	r.Click(".confirm")
	r.WaitText(".card [role=alert]", "Please try again")
	r.stopIntercepting()
	r.Click(".confirm")
	r.WaitText(".notice", "Waiting for our team to review")
	r.checkLayout("link-review")
	r.decide(sam, a.ID, okaygate.Choice{Verdict: okaygate.Reject, Reason: "<b>It was a gift</b>"})
	r.WaitText(".notice", "<b>It was a gift</b>")
	r.assertRefunds()
}

func TestAStaleCardOnTheLinkConfirmsNothing(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.intercept("/events", r.silence)
	a := r.askInChat(9000)
	r.Go(r.confirmURL(a.ID) + "#token=" + sign("ann"))
	r.WaitText(".card.ask", "$90.00")

	r.decide(ann, a.ID, okaygate.Choice{Verdict: okaygate.Approve})
	r.decide(sam, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Arguments: json.RawMessage(`{"order":"1001","cents":7000}`)})
	r.Click(".confirm")
	r.WaitText(".card.ask", "Please look again")
	r.WaitText(".card.ask", "$70.00")
	r.WaitText(".notice", "Our team changed the original request.")
	r.checkLayout("link-changed")

	r.api.Script(claudetest.Say("Understood."))
	r.decide(ann, a.ID, okaygate.Choice{Verdict: okaygate.Reject})
	r.Click(".confirm")
	r.WaitText(".card.void", "Withdrawn")
	r.assertRefunds()
}

func TestTheLinkCannotBeFramed(t *testing.T) {
	long.Test(t)
	r := newRig(t)
	r.Tolerate("frame-ancestors")
	r.Go(r.shopURL) // this site may frame the chat
	r.Eval(fmt.Sprintf(`new Promise((done) => document.body.append(Object.assign(document.createElement("iframe"), {src: %q, onload: () => done()})))`, r.confirmURL("any")))
	assert.Equal(t, "the frame has the page", r.EvalOn("iframe >>> html", `!!this.querySelector("#problem")`), "false")
}

func TestTheLinkOfAnExpiredAction(t *testing.T) {
	long.Test(t)
	r := newRig(t, func(r *rig) { r.agentConfig.Tools = []okaygate.Tool{r.refundTool(time.Second)} })
	r.Go(r.confirmURL(r.askInChat(1200).ID) + "#token=" + sign("ann"))
	r.WaitText(".card.void + .notice", "Not done, because it expired")
	r.assertTexts("#log button")
	r.assertRefunds()
}
