package okaygate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/model"
	"github.com/okaygate/okaygate/internal/sqlstore"
)

const defaultMaxSteps = 20

// A Model answers for an agent. Get one from package claude, or from package
// claudetest in a test.
type Model interface{ model.Client }

// A Store says where an agent keeps its record. Get one from package sqlite.
type Store sqlstore.Source

// Config is what an [Agent] is made from. Model and Store are required.
//
// A conversation keeps the instructions and tool definitions that it started
// with. The gates, the functions and the model are always today's.
type Config struct {
	Model Model
	Store Store
	Tools []Tool

	// Instructions tell the model about your business. They follow okaygate's
	// own, which say to act only for the verified customer and never to claim
	// a success without its result.
	Instructions string

	// MaxSteps limits the model's replies in one turn. It defaults to 20.
	MaxSteps int

	// Logger gets the errors that customers and the model are not told. It
	// defaults to [slog.Default].
	Logger *slog.Logger
}

// An Agent holds conversations, and runs the actions that come of them. It is
// safe for concurrent use.
//
// A method that takes input returns once the input is stored. The work that
// follows goes on in the background, whatever becomes of the method's context.
type Agent struct {
	engine *engine.Engine
}

// Open checks the tools, opens the store, and carries on with any work that
// was left in it.
func Open(ctx context.Context, cfg Config) (*Agent, error) {
	ec := engine.Config{
		Model:        cfg.Model,
		Store:        sqlstore.Source(cfg.Store),
		Instructions: cfg.Instructions,
		MaxSteps:     cmp.Or(cfg.MaxSteps, defaultMaxSteps),
		Log:          cmp.Or(cfg.Logger, slog.Default()),
	}
	var errs []error
	if cfg.Model == nil {
		errs = append(errs, errors.New("no model is set; use claude.New"))
	}
	if cfg.MaxSteps < 0 {
		errs = append(errs, errors.New("MaxSteps is negative"))
	}
	for i, t := range cfg.Tools {
		if t == (Tool{}) {
			t.err = fmt.Errorf("the tool at index %d was not made by NewTool", i)
		}
		ec.Tools, errs = append(ec.Tools, t.tool), append(errs, t.err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("okaygate: %w", err)
	}
	e, err := engine.Open(ctx, ec)
	if err != nil {
		return nil, fmt.Errorf("okaygate: %w", err)
	}
	return &Agent{e}, nil
}

// Close stops the agent and closes its store. It waits for writes that have
// started, each within its time-out. All other work, such as a reply in
// mid-stream, is taken up again by the next agent on the store.
func (a *Agent) Close() error { return a.engine.Close() }
