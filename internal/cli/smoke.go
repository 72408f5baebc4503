package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/sqlite"
)

type smokeCmd struct {
	Customer string `required:"" help:"Speak as this customer, who should exist in your backend." placeholder:"ID"`
	Message  string `help:"What they say." default:"Please look up my account or my orders, and tell me what you find." placeholder:"TEXT"`
	claims
}

// Run changes nothing: it uses a temporary store, and every write waits for a review that nobody can give.
func (c *smokeCmd) Run(ctx context.Context, r *invocation) (err error) {
	cfg, err := r.loadWithHelp()
	if err != nil {
		return err
	}
	defer cfg.MCP.Enable()()
	if lacksKey(cfg.Model) {
		return errors.New(noKeyMessage)
	}
	customer := okaygate.Customer{ID: c.Customer}
	raw, err := canon.Marshal(c.values())
	if err == nil {
		err = canon.Unmarshal(raw, &customer.Claims)
	}
	if err != nil {
		return usageError("--claim: " + err.Error())
	}

	if cfg.Email != nil {
		if err := cfg.Email.CheckLogins(ctx); err != nil {
			return err
		}
		r.note("The logins for email work. No mail was read or sent.")
	}
	cfg.Agent.Channels = nil // or real mail would be taken into the temporary store

	dir, err := os.MkdirTemp("", "okaygate-smoke")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	cfg.Agent.Model, cfg.Agent.Store = cfg.Model.Client(), sqlite.File(filepath.Join(dir, "smoke.db"))
	detector := problemDetector{r.warnLogger().Handler(), new(atomic.Pointer[error])}
	cfg.Agent.ReviewAll, cfg.Agent.Notifiers, cfg.Agent.Logger = true, nil, slog.New(detector)
	cfg.Agent.OutageLimit = time.Millisecond // whoever runs this wants to know now
	agent, err := okaygate.Open(ctx, cfg.Agent)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()

	conv, err := agent.Start(ctx, customer)
	if err == nil {
		_, err = agent.Send(ctx, customer, conv.ID, c.Message)
	}
	if err == nil {
		conv, err = agent.Wait(ctx, readOnlyReviewer, conv.ID)
	}
	if err != nil {
		return err
	}
	if problem := detector.found.Load(); problem != nil {
		return *problem
	}
	return r.reportSmoke(ctx, agent, conv, func(call okaygate.CallRecord) error {
		return probeMissingRecord(ctx, cfg.Agent.Tools, sealed.Unwrap(agent).Policy, customer, call)
	})
}

// reportSmoke says what the turn showed. It calls probe for each call that succeeded.
func (r *invocation) reportSmoke(ctx context.Context, agent *okaygate.Agent, conv okaygate.Conversation, probe func(okaygate.CallRecord) error) error {
	stored, err := sealed.Unwrap(agent).Reader.Get(ctx, identity.Reviewer{Name: readOnlyReviewer.Name}, conv.ID)
	if err != nil {
		return err
	}
	var ids []string
	for _, evidence := range stored.Result.Evidence {
		ids = append(ids, evidence.Locator)
	}
	var errs []error
	for _, warning := range stored.Result.Warnings {
		if warning.Call != "" {
			ids = append(ids, warning.Call)
		} else {
			errs = append(errs, fmt.Errorf("the turn did not finish: %s", warning))
		}
	}
	slices.Sort(ids)

	var rows [][]string
	reached := len(conv.Actions) > 0
	for _, id := range ids {
		call, err := agent.CallRecord(ctx, readOnlyReviewer, id)
		if err != nil {
			return err
		}
		rows = append(rows, []string{"call", fmt.Sprintf("%s %s: %s", call.Tool, call.Arguments, call.Status)})
		if call.Status == string(okaygate.Succeeded) && call.Tool != gate.HandOver && call.Tool != help.ToolName {
			reached, errs = true, append(errs, probe(call))
		}
		if call.Status == string(okaygate.Failed) {
			errs = append(errs, fmt.Errorf("the call of %s failed: %s Check that its backend is up, and its URL and headers; the log above has the cause", call.Tool, call.Result))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}

	last := conv.Replies[len(conv.Replies)-1]
	r.stdout.line("SMOKE_OK request_id=%s calls=%d evidence=%d status=%s model=%s cost_usd=%.4f",
		last.RequestID, len(ids), len(conv.Result.Evidence), conv.Result.Status, last.Model, conv.Cost)
	r.stdout.table(append(rows, []string{"reply", conv.Result.Summary}))
	if !reached {
		r.note("No call to your backend succeeded, so it is not shown to work. Ask for a record that this customer has, with --message.")
	}
	return nil
}
