// Package demo runs the example shop and its support agent with no set-up.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/sqlite"
)

// Config says how to run the demo.
type Config struct {
	Claude okaygate.Model // nil for the scripted model
	Data   string         // empty for a folder that is removed afterwards
	Listen string         // the address of the web pages; empty for a chat in the terminal
	In     io.Reader
	Out    io.Writer
	Log    *slog.Logger
}

const (
	scriptedBanner = `The model is SCRIPTED: it matches a few phrases, and is not Claude. The gates,
approvals and store are the real ones. Set ANTHROPIC_API_KEY to talk to Claude.`
	claudeBanner = `The model is Claude, through your ANTHROPIC_API_KEY.`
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
	backend, err := shop.Open(filepath.Join(dir, "shop.json"))
	if err != nil {
		return err
	}
	loaded, stop, err := serveShop(backend)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	agentConfig := loaded.Agent
	model, banner := cfg.Claude, claudeBanner
	if model == nil {
		model, banner = scriptedAPI().Model(), scriptedBanner
	}
	agentConfig.Model, agentConfig.Store, agentConfig.Logger = model, sqlite.File(filepath.Join(dir, "okaygate.db")), cfg.Log
	agent, err := okaygate.Open(context.WithoutCancel(ctx), agentConfig)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()

	if cfg.Listen != "" {
		return serveWeb(ctx, cfg, agent, backend, loaded.Help, banner)
	}
	s := &session{agent: agent, screen: &screen{out: cfg.Out}, shop: backend}
	s.screen.printf("okaygate demo: a made-up shop and its support agent\n\n%s\n\n%s\n\n", banner, suggestionList())
	if err := s.run(ctx, cfg.In); ctx.Err() == nil {
		return err
	}
	return nil
}

// serveShop serves the backend on a loopback port. It loads the example's config with that address and
// a random token, and no other variable.
func serveShop(backend *shop.Shop) (_ *config.Config, stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	env := map[string]string{"SHOP_URL": "http://" + listener.Addr().String(), "SHOP_TOKEN": rand.Text()}
	loaded, err := config.Parse("examples/shop/okaygate.yaml", shop.Config, func(name string) (string, bool) {
		value, set := env[name]
		return value, set
	})
	if err == nil {
		err = loaded.OpenHelpIn(shop.Help)
	}
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: backend.API(env["SHOP_TOKEN"]), ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // if this fails, each call to the shop fails too, and the log says why
	return loaded, server.Close, nil
}
