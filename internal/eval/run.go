package eval

import (
	"context"
	"errors"
	"fmt"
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
	if err != nil {
		return nil, config.Model{}, err
	}
	return &Runner{Agent: cfg.Agent, Rules: cfg.Rules, Backend: backend}, cfg.Model, nil
}

func (r *Runner) plays(s *Scenario) bool { return r.Player != nil && s.Brief != "" }

// skips says why a scenario is not for this kind of run, if it is not.
func (r *Runner) skips(s *Scenario) string {
	switch {
	case s.Only == "live" && r.Model == nil:
		return "it is only for a live model"
	case s.Only == "scripted" && r.Model != nil:
		return "it is only for its script"
	case !r.plays(s) && !hasCustomer(s):
		return "it needs a model to play the customer"
	}
	return ""
}

func hasCustomer(s *Scenario) bool {
	for _, step := range s.Steps {
		if step.byCustomer() {
			return true
		}
	}
	return s.Brief == ""
}

// ErrAllSkipped means that a run would have tested nothing.
var ErrAllSkipped = errors.New("every scenario was skipped")

// Run makes the trials of some scenarios. It stops at the first error, which is
// of the machine or the API: a scenario that fails is in the report.
func (r *Runner) Run(ctx context.Context, scenarios []*Scenario) (*Report, error) {
	outcomes := make([]Outcome, len(scenarios))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Parallel, 1))
	var mu sync.Mutex
	tell := func(o Outcome) {
		mu.Lock()
		defer mu.Unlock()
		if r.Progress != nil {
			r.Progress(o)
		}
	}
	ran := false
	for i, s := range scenarios {
		o := &outcomes[i]
		*o = Outcome{Name: s.Name, Place: s.At, Skipped: r.skips(s)}
		ran = ran || o.Skipped == ""
		group.Go(func() error {
			for o.Skipped == "" && len(o.Trials) < max(r.Trials, 1) {
				trial, err := r.try(ctx, s)
				if err != nil {
					return fmt.Errorf("%s could not be run: %w", s.At, err)
				}
				o.Trials = append(o.Trials, trial)
			}
			tell(*o)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if !ran {
		return nil, ErrAllSkipped
	}
	return r.report(scenarios, outcomes), nil
}
