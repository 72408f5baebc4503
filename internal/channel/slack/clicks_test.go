package slack

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/channeltest"
	"github.com/okaygate/okaygate/internal/testutil/slacktest"
	"github.com/okaygate/okaygate/sqlite"
)

type refund struct {
	Cents int64  `json:"cents"`
	Note  string `json:"note,omitempty"`
}

// A rig is a real agent with a click handler. Its refunds need a reviewer from finance.
type rig struct {
	*slacktest.Workspace
	t     *testing.T
	agent *okaygate.Agent
	model *claudetest.API
	mail  *channeltest.Mail
	paid  atomic.Int64 // in cents
}

var customer = okaygate.Customer{ID: "cus_1"}

func newRig(t *testing.T, socket bool) *rig {
	t.Parallel()
	r := &rig{Workspace: slacktest.New(t, general, finance, leads), t: t, model: claudetest.New()}
	r.model.Respond(func(claudetest.Request) claudetest.Reply { return claudetest.Say("Noted.") })
	cfg, log := configFor(r.Workspace), slog.New(slog.DiscardHandler)
	if cfg.SigningSecret = slacktest.SigningSecret; socket {
		cfg.SigningSecret, cfg.AppToken = "", slacktest.AppToken
	}
	tool := okaygate.NewTool("refund", "Refund an order.", okaygate.Write[refund, struct{}]{
		Authorize: func(context.Context, okaygate.Request[refund, struct{}]) (bool, error) { return true, nil },
		Rules: func(req okaygate.Request[refund, struct{}]) okaygate.Rule {
			return okaygate.Rule{Then: okaygate.Review, Role: "finance", Quorum: 1 + int(req.Args.Cents/50000)}
		},
	}, func(_ context.Context, _ okaygate.Call, in refund) (int64, error) { return r.paid.Add(in.Cents), nil })

	app := New(cfg)
	agent := okaygate.Config{
		Model: r.model.Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "test.db")), Logger: log, Guests: true,
		Tools: []okaygate.Tool{tool}, Notifiers: []okaygate.Notifier{sealed.Wrap[outbox.Sink](app)}, Limits: okaygate.Limits{CallWait: time.Minute},
	}
	r.mail = channeltest.Add(&agent)
	r.agent = assert.Must(okaygate.Open(context.WithoutCancel(t.Context()), agent))
	for _, reviewer := range []okaygate.Reviewer{public(fay), public(kim), {Name: "sam"}} {
		assert.Must(r.agent.AddReviewer(t.Context(), reviewer))
	}
	engine := sealed.Unwrap(r.agent)
	clicks := app.Open(t.Context(), engine.Staff, engine.Actions, log)
	server := httptest.NewServer(clicks.Mount(http.NotFoundHandler()))
	if !socket {
		r.SendTo(server.URL + path)
	}
	t.Cleanup(func() {
		server.Close()
		clicks.Close(t.Context())
		assert.Equal(t, "closing", r.agent.Close(), nil)
	})
	return r
}

func public(r identity.Reviewer) okaygate.Reviewer {
	return okaygate.Reviewer{Name: r.Name, Roles: r.Roles, Email: r.Email}
}

func (r *rig) chat(who okaygate.Customer, reply claudetest.Reply) okaygate.Conversation {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute) // only so that a hang fails
	defer cancel()
	r.model.Script(reply)
	id := assert.Must(r.agent.Start(ctx, who)).ID
	assert.Must(r.agent.Send(ctx, who, id, "Please."))
	c, err := r.agent.Wait(ctx, who, id)
	if err != nil {
		r.t.Fatalf("waiting for the turn to finish: %v", err)
	}
	return c
}

func (r *rig) ask(who okaygate.Customer, arguments string) (okaygate.Action, slacktest.Message) {
	return r.chat(who, claudetest.Use("refund", arguments)).Actions[0], r.Await(finance, "Needs review")
}

func (r *rig) reload(a okaygate.Action) okaygate.Action {
	return assert.Must(r.agent.Action(r.t.Context(), public(fay), a.ID))
}

func overHTTPAndSocket(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	t.Run("request", func(t *testing.T) { test(t, newRig(t, false)) })
	t.Run("socket", func(t *testing.T) { test(t, newRig(t, true)) })
}

func TestOnlyAMappedReviewerWithTheRoleCounts(t *testing.T) {
	overHTTPAndSocket(t, func(t *testing.T, r *rig) {
		a, card := r.ask(okaygate.Customer{ID: "cus_1", Actor: "kim"}, `{"cents":9000}`)
		assert.Equal(t, "removing", r.agent.RemoveReviewer(t.Context(), "fay"), nil)
		r.Fail("chat.postEphemeral", "429")
		for user, why := range map[string]string{
			"UEVE": "UEVE, is not listed", "USAM": "needs a reviewer with the role finance", "UKIM": "kim asked for this", "UFAY": "Fay, who is not a reviewer",
		} {
			r.Click(user, card, "Approve")
			r.Click(user, card, "Reject")
			r.Await(user, "did not count", why)
		}
		assert.Equal(t, "decisions and forms", len(r.reload(a).Decisions)+r.Calls("views.open"), 0)

		assert.Equal(t, "removing", r.agent.RemoveReviewer(t.Context(), "sam"), nil)
		assert.Must(r.agent.AddReviewer(t.Context(), okaygate.Reviewer{Name: "sam", Roles: []string{"finance"}}))
		r.Click("USAM", card, "Approve")
		assert.Equal(t, "the card", r.Await(finance, "Done", "Approved by: sam").TS, card.TS)
		assert.Equal(t, "the record", r.reload(a).Decisions[0].Reason, "In Slack, as USAM.")
		assert.Equal(t, "paid", r.paid.Load(), 9000)
	})
}

func TestAQuorumNeedsDifferentPeopleAndPaysOnce(t *testing.T) {
	overHTTPAndSocket(t, func(t *testing.T, r *rig) {
		_, card := r.ask(customer, `{"cents":60000}`)
		r.Click("UFAY", card, "Approve")
		r.Await(finance, "1 so far")
		r.Click("UFAY2", card, "Approve")
		r.Await("UFAY2", "you have decided this already")

		var clicks sync.WaitGroup
		for range 4 {
			clicks.Go(func() { r.Click("UKIM", card, "Approve") })
		}
		clicks.Wait()
		r.Await("UKIM", "did not count")
		assert.Equal(t, "buttons", r.Await(finance, "Done").Buttons(), nil)
		r.Click("USAM", card, "Reject")
		r.Await("USAM", "no longer waits for review (done)")
		assert.Equal(t, "paid", r.paid.Load(), 60000)
	})
}

func TestSomeoneWhoSignedInDoesNotCountAgainThroughSlack(t *testing.T) {
	r := newRig(t, false)
	a, card := r.ask(customer, `{"cents":60000}`)
	signedIn := identity.Reviewer{
		Name: "f.lee@shop.example", Email: "f.lee@shop.example", Roles: fay.Roles,
		Account: identity.Account{Issuer: "https://id.example", Subject: "1"},
	}
	assert.Must(sealed.Unwrap(r.agent).Actions.Decide(t.Context(), signedIn, actions.Choice{Action: a.ID, Digest: a.Digest, Approve: true}))
	r.Click("UFAY", card, "Approve")
	r.Await("UFAY", "--email")

	assert.Equal(t, "removing", r.agent.RemoveReviewer(t.Context(), "kim"), nil)
	assert.Must(r.agent.AddReviewer(t.Context(), okaygate.Reviewer{Name: "kim", Roles: kim.Roles, Email: "kim@shop.example"}))
	r.Click("UKIM", card, "Approve")
	r.Await(finance, "Done")
	assert.Equal(t, "paid", r.paid.Load(), 60000)
}

func TestARejectionAsksForItsReason(t *testing.T) {
	overHTTPAndSocket(t, func(t *testing.T, r *rig) {
		a, card := r.ask(customer, `{"cents":9000}`)
		r.Lag(3 * time.Second)
		r.Click("UKIM", card, "Reject")
		r.Await("UKIM", "Click Reject again")

		r.Lag(0)
		r.Click("UFAY", card, "Reject")
		r.Submit("UFAY", " \n")
		r.Await("UFAY", "needs a reason")
		r.Click("UFAY", card, "Reject")
		r.Submit("UFAY", "It was used.\nSorry.")
		r.Await(finance, "Rejected by: fay", "Reason: It was used. Sorry.")
		assert.Equal(t, "the reason", assert.Must(r.agent.Action(t.Context(), customer, a.ID)).Decisions[0].Reason, "It was used.\nSorry.")
		assert.Equal(t, "paid", r.paid.Load(), 0)
	})
}

func TestAClickCountsOnlyForWhatItsCardShowed(t *testing.T) {
	r := newRig(t, false)
	a, card := r.ask(customer, `{"cents":90000}`)
	r.Click("UFAY2", card, "Reject")
	edit := okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest, Arguments: []byte(`{"cents":70000}`)}
	r.AwaitCall("views.open") // the click may be acknowledged before its form opens
	assert.Must(r.agent.Decide(t.Context(), public(kim), a.ID, edit))
	r.Click("UFAY", card, "Approve")
	r.Await("UFAY", "has changed since that card")
	r.Submit("UFAY2", "No.")
	r.Await("UFAY2", "has changed since that card")
	assert.Equal(t, "the state", r.reload(a).State, okaygate.AwaitingReview)

	assert.Equal(t, "the old card", r.Await(finance, "Changed since this card").TS, card.TS)
	r.Click("UFAY", r.Await(finance, `"cents": 70000`), "Approve")
	r.Await(finance, "Done")
	assert.Equal(t, "paid", r.paid.Load(), 70000)
}

func TestARequestMustBeSignedAndFresh(t *testing.T) {
	r := newRig(t, false)
	a, card := r.ask(customer, `{"cents":9000}`)
	body, now, secret := r.Press("UFAY", card, "Approve"), time.Now(), slacktest.SigningSecret
	for name, header := range map[string]http.Header{
		"unsigned":       {},
		"another secret": slacktest.Sign("another", now, body),
		"another body":   slacktest.Sign(secret, now, r.Press("UEVE", card, "Approve")),
		"old":            slacktest.Sign(secret, now.Add(-6*time.Minute), body),
		"early":          slacktest.Sign(secret, now.Add(time.Hour), body),
	} {
		status, _ := r.Request(body, header)
		assert.Equal(t, name, status, http.StatusUnauthorized)
	}
	for body, want := range map[string]int{
		"":                                     http.StatusBadRequest,
		"payload={":                            http.StatusBadRequest,
		strings.Repeat("x", maxRequestBytes+1): http.StatusRequestEntityTooLarge,
		`payload={"type":"shortcut"}`:          http.StatusOK,
		`payload={"type":"block_actions"}`:     http.StatusOK,
		`payload={"type":"view_submission"}`:   http.StatusOK,
		strings.ReplaceAll(body, "act_", "x"):  http.StatusOK,
	} {
		status, _ := r.Request(body, slacktest.Sign(secret, now, body))
		assert.Equal(t, sanitize(body, 40), status, want)
	}
	r.Await("UFAY", "did not count")
	assert.Equal(t, "decisions", len(r.reload(a).Decisions), 0)
}

func TestWhatNoCardCanShowIsNotApprovedInSlack(t *testing.T) {
	r := newRig(t, false)
	a, card := r.ask(customer, `{"cents":1,"note":"`+strings.Repeat("x", maxArguments)+`"}`)
	body := strings.Replace(r.Press("UFAY", card, "Reject"), rejectButton, approveButton, 1)
	r.Request(body, slacktest.Sign(slacktest.SigningSecret, time.Now(), body))
	r.Await("UFAY", "approve it in the inbox")
	assert.Equal(t, "decisions", len(r.reload(a).Decisions), 0)
}

func TestACardDoesNotApproveOverAnAnswerThatItDoesNotShow(t *testing.T) {
	r := newRig(t, false)
	a, card := r.ask(customer, `{"cents":90000}`)
	assert.Must(r.agent.AskCustomer(t.Context(), public(kim), a.ID, "", "Did it arrive after all?"))
	assert.Must(r.agent.Send(t.Context(), customer, a.Conversation, "Yes, so do not refund it."))
	assert.Equal(t, "the buttons", r.Await(finance, "has answered a question").Buttons(), []string{"Reject"})
	r.Click("UFAY", card, "Approve")
	r.Await("UFAY", "Read the answer in the inbox")
	assert.Equal(t, "decisions", len(r.reload(a).Decisions), 0)
}

func TestAHandOverIsAnnounced(t *testing.T) {
	r := newRig(t, false)
	c := r.chat(customer, claudetest.Use("hand_over", `{"reason":"They ask for <!here>."}`))
	assert.Equal(t, "the links", r.Await(general, "waiting for a person", "cus_1", "They ask for <!here>.").Links, []string{inboxURL + "/conversations/" + c.ID})

	asked := assert.Must(r.agent.Start(t.Context(), customer))
	assert.Equal(t, "the customer's own request", r.agent.HandOver(t.Context(), customer, asked.ID), nil)
	assert.Equal(t, "its links", r.Await(general, "The customer asked for a person.").Links, []string{inboxURL + "/conversations/" + asked.ID})
}

func TestTheSocketOutlivesARefresh(t *testing.T) {
	r := newRig(t, true)
	_, card := r.ask(customer, `{"cents":9000}`)
	r.Fail("apps.connections.open", "500")
	r.Refresh()
	r.Click("UFAY", card, "Approve")
	r.Await(finance, "Done")
}

func TestARefusedAppTokenIsLoggedWithoutItself(t *testing.T) {
	cfg := configFor(slacktest.New(t))
	cfg.AppToken, cfg.Users = "xapp-stale", nil
	var log bytes.Buffer
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // only so that a hang fails
	defer cancel()
	New(cfg).Open(ctx, nil, nil, slog.New(slog.NewTextHandler(&log, nil))).socket.Wait()
	if ctx.Err() != nil {
		t.Fatalf("the listener was still running a minute after it started with a bad token:\n%s", &log)
	}
	if got := log.String(); !strings.Contains(got, "fix slack.app_token") || !strings.Contains(got, "invalid_auth") || strings.Contains(got, "xapp") {
		t.Errorf("got %s", got)
	}
}

func TestSlowWorkIsAnsweredInTimeAndStillFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start, lateResult := New(Config{}).Open(t.Context(), nil, nil, nil), time.Now(), ""
		result := h.runWithAckTimeout(func(context.Context) string {
			time.Sleep(10 * time.Second)
			return "no"
		}, func(ctx context.Context, result string, late bool) {
			if late && ctx.Err() == nil {
				lateResult = result
			}
		})
		if took := time.Since(start); result != "" || took >= 3*time.Second {
			t.Errorf("got %q after %v", result, took)
		}
		time.Sleep(time.Minute) // the clock would not move while Close waits for a lock
		h.Close(t.Context())
		assert.Equal(t, "the late result", lateResult, "no")
	})
}

func TestTheManifestAsksForWhatTheMockGrants(t *testing.T) {
	var manifest struct {
		OAuth    struct{ Scopes map[string][]string } `yaml:"oauth_config"`
		Settings struct {
			Interactivity map[string]bool
			Socket        bool `yaml:"socket_mode_enabled"`
			Rotation      bool `yaml:"token_rotation_enabled"`
		}
	}
	assert.Equal(t, "the error", yaml.Unmarshal(assert.Must(os.ReadFile("../../../docs/slack-manifest.yaml")), &manifest), nil)
	assert.Equal(t, "the scopes", manifest.OAuth.Scopes, map[string][]string{"bot": {"chat:write"}})
	if s := manifest.Settings; !s.Interactivity["is_enabled"] || !s.Socket || s.Rotation {
		t.Errorf("the settings are %+v", s)
	}
}
