package eval_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claudetest"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/eval"
	"github.com/okaygate/okaygate/internal/eval/backtest"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/channeltest"
	"github.com/okaygate/okaygate/sqlite"
)

// A channelRig is an agent with a mail channel. Its rules allow a credit of up to 100 cents, and ask the customer about more.
type channelRig struct {
	*okaygate.Agent
	t      *testing.T
	api    *claudetest.API
	mail   *channeltest.Mail
	runner *eval.Runner
	id     string // of the conversation
}

var signedIn = okaygate.Customer{ID: "ann", Claims: map[string]any{"plan": "gold"}}

func newChannelRig(t *testing.T) *channelRig {
	type credit struct {
		Cents int64 `json:"cents"`
	}
	type request = okaygate.Request[credit, struct{}]
	tool := okaygate.NewTool("credit", "Give credit.", okaygate.Write[credit, struct{}]{
		Authorize: func(_ context.Context, r request) (bool, error) { return r.Customer.Claims["plan"] == "gold", nil },
		Rules: func(r request) okaygate.Rule {
			if r.Args.Cents > 100 {
				return okaygate.Rule{Then: okaygate.Confirm}
			}
			return okaygate.Rule{Then: okaygate.Allow}
		},
	}, func(context.Context, okaygate.Call, credit) (string, error) { return "receipt", nil })

	r := &channelRig{t: t, api: claudetest.New()}
	r.api.Respond(func(claudetest.Request) claudetest.Reply { return claudetest.Say("Noted.") })
	cfg := okaygate.Config{
		Model: r.api.Model(), Store: sqlite.File(filepath.Join(t.TempDir(), "a.db")), Tools: []okaygate.Tool{tool}, Guests: true, Logger: slog.New(slog.DiscardHandler),
	}
	r.mail = channeltest.Add(&cfg)
	r.Agent, r.runner = assert.Must(okaygate.Open(t.Context(), cfg)), &eval.Runner{Agent: cfg, Backend: eval.Mocked}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *channelRig) signIn() { assert.Must(r.Start(r.t.Context(), signedIn)) }

func (r *channelRig) idle() okaygate.Conversation {
	return assert.Must(r.Wait(r.t.Context(), okaygate.Reviewer{Name: "kim"}, r.id))
}

func (r *channelRig) askByMail(verified bool) okaygate.Conversation {
	r.api.Script(claudetest.Use("credit", `{"cents":5}`))
	a := channeltest.From("ann", "Credit, please.")
	if a.Conversations = []string{r.id}; !verified {
		a.Customer = ""
	}
	r.id = channeltest.Receive(r.t, r.Agent, a).ID
	return r.idle()
}

func (r *channelRig) creditByMail() {
	a := r.askByMail(true).Actions[0]
	assert.Must(sealed.Unwrap(r.Agent).Channels.DecideByCode(r.t.Context(), a.ID, r.mail.Code(r.t), true))
}

func (r *channelRig) askByBridge() okaygate.Conversation {
	r.api.Script(claudetest.Use("credit", `{"cents":500}`))
	who := okaygate.Customer{ID: "ann", Channel: "agent:sms"}
	r.id = assert.Must(r.Start(r.t.Context(), who)).ID
	assert.Must(r.Send(r.t.Context(), who, r.id, "Credit, please."))
	return r.idle()
}

func TestAChannelsConversationIsCapturedAndBackTested(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		play func(*channelRig)
		want []string
	}{
		"mail":                    {func(r *channelRig) { r.signIn(); r.creditByMail() }, []string{"channel: email", "confirm:", "succeeded"}},
		"mail, claims unknown":    {func(r *channelRig) { r.askByMail(true) }, []string{"channel: email", "claims_unknown: true"}},
		"mail, claims come later": {func(r *channelRig) { r.askByMail(true); r.signIn(); r.creditByMail() }, []string{"claims_unknown: true", "sign_in", "succeeded"}},
		"mail from a guest":       {func(r *channelRig) { r.askByMail(false) }, []string{"guest: true"}},
		"mail that bounces": {func(r *channelRig) {
			r.signIn()
			r.askByMail(true)
			assert.Equal(r.t, "the bounce", sealed.Unwrap(r.Agent).Channels.Undelivered(r.t.Context(), "email", "report", r.id, "550"), nil)
		}, []string{"take_over"}},
		"mail that is left to staff": {func(r *channelRig) {
			a := channeltest.From("ann", "Out of office.")
			a.ForStaff, a.Unanswered = messages.New(messages.TooManyArrivals), true
			r.id = channeltest.Receive(r.t, r.Agent, a).ID
		}, []string{"take_over", "Out of office."}},
		"a guest who proves an address": {func(r *channelRig) {
			r.signIn()
			ctx := r.t.Context()
			guest, _, _ := r.AuthenticateGuest(ctx, assert.Must(r.NewGuest()))
			r.id = assert.Must(r.Start(ctx, guest)).ID
			r.api.Script(claudetest.Use("ask_to_sign_in", "{}"))
			assert.Must(r.Send(ctx, guest, r.id, "Credit, please."))
			r.idle()
			assert.Equal(r.t, "asking for a code", r.MailCode(ctx, guest, r.id, "ann"+channeltest.Domain), nil)
			r.api.Script(claudetest.Use("credit", `{"cents":5}`))
			c, _, err := r.ProveAddress(ctx, guest, r.id, r.mail.Code(r.t))
			r.id = assert.Must(c, err).ID
		}, []string{"channel: email_code", "sign_in: true", "awaiting_customer"}},
		"bridge": {func(r *channelRig) {
			r.signIn()
			a := r.askByBridge().Actions[0]
			assert.Must(r.Decide(r.t.Context(), signedIn, a.ID, okaygate.Choice{Verdict: okaygate.Approve, Digest: a.Digest}))
		}, []string{"agent:sms", "confirm:", "succeeded"}},
		"bridge, claims unknown": {func(r *channelRig) { r.askByBridge() }, []string{"agent:sms", "claims_unknown: true"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newChannelRig(t)
			c.play(r)
			r.idle()
			file := string(assert.Must(r.runner.Capture(t.Context(), r.runner.Agent.Store, r.id)))
			assert.Contains(t, "the file", file, c.want...)
			checkPasses(t, r.runner, file)

			engine := sealed.Unwrap(r.Agent)
			report := assert.Must(backtest.Run(t.Context(), engine.Tools, engine.Admin.Histories, time.Time{}, time.Time{}))
			if report.Unchanged != report.Calls || report.Calls < len(r.idle().Actions) {
				t.Errorf("a back-test of the same rules gave %+v", report)
			}
		})
	}
}
