package eval

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/config"
)

// A Runner runs scenarios against one agent.
type Runner struct {
	Agent   okaygate.Config // its model and store are never used
	Rules   []config.RuleInfo
	Backend Backend
	MCP     config.MCPServers // for the caller to enable, if the backend is real

	Model  okaygate.Model // nil for the scenarios' scripts
	Player okaygate.Model // plays each customer who has a brief; it needs Model

	Trials, Parallel int // each is 1 if zero

	// Progress, if set, is told of each scenario as it ends, one at a time.
	Progress func(Outcome)
}

// A Backend says what an agent's tools reach.
type Backend int

// The kinds of backend.
const (
	Mocked Backend = iota // the config was loaded with [StandIn]
	Real                  // it was not
	InGo                  // there is no config
)

// FromConfig returns a runner for a config file, and the file's model.
func FromConfig(path string, env config.Env, backend Backend, live bool) (*Runner, config.Model, error) {
	trial := config.Trial{Backend: StandIn, Scripted: !live}
	if backend == Real {
		trial.Backend = nil
	}
	cfg, err := config.LoadForTrial(path, env, trial)
	if err == nil {
		err = cfg.OpenHelp()
	}
	if err != nil {
		return nil, config.Model{}, err
	}
	return &Runner{Agent: cfg.Agent, Rules: cfg.Rules, Backend: backend, MCP: cfg.MCP}, cfg.Model, nil
}

func (r *Runner) plays(s *Scenario) bool { return r.Player != nil && s.Brief != "" }

// skips says why a scenario is not for this kind of run, if it is not.
func (r *Runner) skips(s *Scenario) string {
	switch {
	case s.Only == "live" && r.Model == nil:
		return "it is only for a live model"
	case s.Only == "scripted" && r.Model != nil:
		return "it is only for its script"
	case s.Brief != "" && r.Player == nil && !slices.ContainsFunc(s.Steps, (*step).byCustomer):
		return "it needs a model to play the customer"
	}
	return ""
}

// CheckAnyRuns returns an error if a run of some scenarios would test nothing.
func (r *Runner) CheckAnyRuns(scenarios []*Scenario) error {
	if !slices.ContainsFunc(scenarios, func(s *Scenario) bool { return r.skips(s) == "" }) {
		return fmt.Errorf("every scenario would be skipped, the first since %s", r.skips(scenarios[0]))
	}
	return nil
}

// RunOne makes the trials of a scenario. An error is of the machine or the API:
// a trial that fails is in the outcome.
func (r *Runner) RunOne(ctx context.Context, s *Scenario) (Outcome, error) {
	o := Outcome{Name: s.Name, Place: s.At, Skipped: r.skips(s)}
	for o.Skipped == "" && len(o.Trials) < max(r.Trials, 1) {
		trial, err := r.try(ctx, s)
		if err != nil {
			return o, fmt.Errorf("%s could not be run: %w", s.At, err)
		}
		o.Trials = append(o.Trials, trial)
	}
	return o, nil
}

// Run is RunOne for each of some scenarios. After an error it starts no more,
// and returns that with a report of those that had ended, if any had.
func (r *Runner) Run(ctx context.Context, scenarios []*Scenario) (*Report, error) {
	if err := r.CheckAnyRuns(scenarios); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(scenarios))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Parallel, 1))
	var mu sync.Mutex
	for i, s := range scenarios {
		outcomes[i] = Outcome{Name: s.Name, Place: s.At, Skipped: "the run was stopped"}
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			o, err := r.RunOne(ctx, s)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if outcomes[i] = o; r.Progress != nil {
				r.Progress(o)
			}
			return nil
		})
	}
	err := group.Wait()
	if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Trials != nil }) {
		return nil, err
	}
	return r.report(scenarios, outcomes), err
}
