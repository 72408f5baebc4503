// Package demo is a small shop with a support agent, run from a terminal. It
// uses only okaygate's public API.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/sqlite"
)

// Config says how to run the demo.
type Config struct {
	Claude okaygate.Model // nil for the scripted model
	Data   string         // empty for a folder that is removed afterwards
	In     io.Reader
	Out    io.Writer
	Log    *slog.Logger
}

const (
	scriptedBanner = `The model is SCRIPTED: it matches a few phrases, and is not Claude. The gates,
approvals and store are the real ones. Set ANTHROPIC_API_KEY to talk to Claude.`
	claudeBanner = `The model is Claude, through your ANTHROPIC_API_KEY.`

	suggestions = `You are a customer on the enterprise plan. Try:
  What plan am I on?
  Show my orders
  Refund $12 on order 1001     small, so you confirm it: yes
  Refund $240 on order 1002    large, so staff review it: /reviewer, then /approve
  Refund $5 on order 2001      someone else's order, so it is denied
  Is MUG-1 in stock? / Cancel order 1003 / Change my plan to team
/help lists the commands, and /quit leaves.`
)

// Run runs the demo until its input or ctx ends.
func Run(ctx context.Context, cfg Config) (err error) {
	dir := cfg.Data
	if dir == "" {
		if dir, err = os.MkdirTemp("", "okaygate-demo"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("the data folder can't be used: %w", err)
	}
	shop, err := openShop(filepath.Join(dir, "shop.json"))
	if err != nil {
		return err
	}

	model, banner := cfg.Claude, claudeBanner
	if model == nil {
		model, banner = scriptedModel(), scriptedBanner
	}
	agent, err := okaygate.Open(context.WithoutCancel(ctx), okaygate.Config{
		Model:        model,
		Store:        sqlite.File(filepath.Join(dir, "okaygate.db")),
		Tools:        shop.tools(),
		Instructions: "You answer for a shop that sells kitchenware and a subscription. Amounts are in US cents. Write plain text, not Markdown.",
		Logger:       cfg.Log,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()

	s := &session{agent: agent, screen: &screen{out: cfg.Out}, shop: shop}
	s.screen.printf("okaygate demo: a made-up shop and its support agent\n\n%s\n\n%s\n\n", banner, suggestions)
	if err := s.run(ctx, cfg.In); ctx.Err() == nil {
		return err
	}
	return nil
}
