package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/sqlite"
)

type smokeCmd struct {
	Customer string `required:"" help:"Speak as this customer, who should exist in your backend." placeholder:"ID"`
	Message  string `help:"What they say." default:"Please look up my account or my orders, and tell me what you find." placeholder:"TEXT"`
	claims
}

// Run uses a store of its own, and has every write wait for a review that
// nobody can give, so that it changes nothing.
func (c *smokeCmd) Run(ctx context.Context, r *run) (err error) {
	cfg, err := r.load()
	if err != nil {
		return err
	}
	if keyless(cfg.Model) {
		return errors.New(noKey)
	}
	customer := okaygate.Customer{ID: c.Customer}
	raw, err := canon.Marshal(c.values())
	if err == nil {
		err = canon.Unmarshal(raw, &customer.Claims)
	}
	if err != nil {
		return usageError("--claim: " + err.Error())
	}

	dir, err := os.MkdirTemp("", "okaygate-smoke")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	cfg.Agent.Model, cfg.Agent.Store = model(cfg.Model), sqlite.File(filepath.Join(dir, "smoke.db"))
	cfg.Agent.ReviewAll, cfg.Agent.Logger = true, r.logger(slog.LevelWarn)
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
		conv, err = agent.Wait(ctx, looker, conv.ID)
	}
	if err != nil {
		return err
	}
	return r.judgeSmoke(ctx, agent, conv)
}

func (r *run) judgeSmoke(ctx context.Context, agent *okaygate.Agent, conv okaygate.Conversation) error {
	var ids []string
	for _, evidence := range conv.Result.Evidence {
		ids = append(ids, evidence.Locator)
	}
	var broke []error
	for _, warning := range conv.Result.Warnings {
		if parts := strings.SplitN(warning, ": ", 3); len(parts) == 3 && strings.HasPrefix(parts[1], "call_") {
			ids = append(ids, parts[1])
		} else {
			broke = append(broke, errors.New("the turn did not finish: "+warning))
		}
	}
	slices.Sort(ids)

	var rows [][]string
	for _, id := range ids {
		call, err := agent.CallRecord(ctx, looker, id)
		if err != nil {
			return err
		}
		rows = append(rows, []string{"call", fmt.Sprintf("%s %s: %s", call.Tool, call.Arguments, call.Status)})
		if call.Status == string(okaygate.Failed) {
			broke = append(broke, fmt.Errorf("the call of %s failed: %s Check that its backend is up, and its URL and headers; the log above has the cause", call.Tool, call.Result))
		}
	}
	if len(broke) > 0 {
		return errors.Join(broke...)
	}

	last := conv.Replies[len(conv.Replies)-1]
	r.stdout.line("SMOKE_OK request_id=%s calls=%d evidence=%d status=%s model=%s cost_usd=%.4f",
		last.RequestID, len(ids), len(conv.Result.Evidence), conv.Result.Status, last.Model, conv.Cost)
	r.stdout.table(append(rows, []string{"reply", conv.Result.Summary}))
	if len(conv.Result.Evidence) == 0 && len(conv.Actions) == 0 {
		r.note("No call succeeded, so your backend is not shown to work. Ask for a record that this customer has, with --message.")
	}
	return nil
}
