package eval

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/simulate"
)

const (
	maxMoves     = 40
	trialTimeout = 30 * time.Minute

	defaultReviewer = "reviewer"
)

// A Trial is one run of a scenario.
type Trial struct {
	Passed     bool           `json:"passed"`
	Failures   []Failure      `json:"failures,omitzero"`
	Transcript []Line         `json:"transcript"`
	Seconds    float64        `json:"seconds"`
	Agent      simulate.Spend `json:"agent,omitzero"`
	Customer   simulate.Spend `json:"customer,omitzero"`

	reached map[[2]string]bool // rules, by tool and name
	used    map[*reply]int
}

// A trial is a Trial that is in progress.
type trial struct {
	*Runner
	Trial
	scenario *Scenario
	known    toolSet

	store     *trialStore
	agent     *okaygate.Agent
	recorder  recorder
	script    script
	backend   backend
	reached   sync.Map
	notPolled sync.Map // the actions that a direct reply accepted, by ID

	guest      okaygate.Customer // who is chatting, if there is a guestToken
	guestToken string

	conversations []string // with a model or without
	chat          string   // the current conversation with the model, if there is one
	answer        *answer  // to the call of the step in progress
	sentToAgents  []string // the words of each answer to an agent
	seen          position
	result        record.Result // of the last turn, in whichever conversation
}

func (r *Runner) newTrial(ctx context.Context, s *Scenario) (t *trial, err error) {
	t = &trial{Runner: r, scenario: s, seen: position{events: map[string]int64{}}}
	t.script.recorder, t.backend.recorder, t.backend.used = &t.recorder, &t.recorder, map[*reply]int{}
	if t.known, err = r.tools(); err != nil {
		return nil, err
	}
	if t.store, err = newTrialStore(ctx, cmp.Or(s.Now, time.Now())); err != nil {
		return nil, err
	}
	if t.agent, err = okaygate.Open(ctx, t.config()); err != nil {
		return nil, errors.Join(err, t.store.remove())
	}
	return t, nil
}

func (t *trial) close() error { return errors.Join(t.agent.Close(), t.store.remove()) }

// runTrial runs one trial. An error means that the trial neither passed nor failed.
func (r *Runner) runTrial(ctx context.Context, s *Scenario) (Trial, error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	began := time.Now()
	t, err := r.newTrial(ctx, s)
	if err != nil {
		return Trial{}, err
	}
	err = errors.Join(t.play(ctx), t.close())

	t.Passed, t.Seconds = len(t.Failures) == 0, time.Since(began).Seconds()
	t.Trial.reached, t.used = map[[2]string]bool{}, t.backend.used
	for rule := range t.reached.Range {
		t.Trial.reached[rule.([2]string)] = true
	}
	return t.Trial, err
}

// config copies from the agent's config only the settings that affect a conversation. Everything else,
// such as its store, is left out of an eval.
func (t *trial) config() okaygate.Config {
	from := t.Runner.Agent
	cfg := okaygate.Config{
		Instructions: from.Instructions, MaxSteps: from.MaxSteps, Limits: from.Limits, ReviewAll: from.ReviewAll, Prices: from.Prices,
		TellModel: from.TellModel, Timezone: from.Timezone, Locale: from.Locale, Messages: from.Messages, Guests: t.scenario.Guest,
		Model: t.script.model(), Store: t.store.forAgent, Logger: t.recorder.logger(),
	}
	// The clock stands still, and no result may depend on the speed of the machine.
	cfg.Limits.CallsPerMinute, cfg.Limits.CallWait = math.MaxInt32, trialTimeout
	if t.Model != nil { // a script's tokens are made up
		cfg.Model, cfg.ClaimChecker, cfg.Spend = t.live(t.Model), from.ClaimChecker, from.Spend
	}
	for _, tool := range from.Tools {
		cfg.Tools = append(cfg.Tools, t.wrapTool(sealed.Unwrap(tool)))
	}
	return cfg
}

// play runs the scenario's steps, and stops at the first that fails.
func (t *trial) play(ctx context.Context) error {
	s := t.scenario
	if err := cmp.Or(t.applySetup(ctx, setup{Backend: s.shared}), t.applySetup(ctx, s.setup), t.signIn(ctx)); err != nil {
		return err
	}
	simulated := t.simulatesCustomer(s)
	if simulated {
		if err := t.runAndCheck(ctx, s.At, nil, func() error { return t.simulateCustomer(ctx) }); err != nil {
			return err
		}
	}
	given := s.Backend
	for _, step := range s.Steps {
		if len(t.Failures) > 0 || simulated && step.byCustomer() {
			continue
		}
		expected := step.Expect
		if simulated && expected != nil {
			expected = &expectation{Error: expected.Error, lines: expected.lines}
		}
		given = slices.Concat(given, step.Backend)
		if err := t.runAndCheck(ctx, step.at, expected, func() error { return t.runStep(ctx, step) }); err != nil {
			return err
		}
	}

	all, _, err := t.observe(ctx, position{})
	if err != nil || len(t.Failures) > 0 {
		return err
	}
	all.result = t.result
	t.Failures = t.check(s.Expect, all)
	if t.Model == nil && t.Backend == Mocked { // a live model may make other calls than the script does
		t.Failures = append(t.Failures, t.backend.checkUsed(given)...)
	}
	return nil
}

func (t *trial) applySetup(ctx context.Context, s setup) error {
	if t.Backend == Mocked {
		t.backend.add(s.Backend)
	}
	return t.store.saveEarlier(ctx, t.scenario.Customer, s.Earlier, t.known)
}

// signIn presents the customer's claims and starts their chat, unless the scenario leaves that to a step.
func (t *trial) signIn(ctx context.Context) error {
	s := t.scenario
	if s.Guest {
		return t.startAsGuest(ctx)
	}
	if s.Customer.ClaimsUnknown && !t.simulatesCustomer(s) {
		return nil
	}
	if err := t.store.saveClaims(ctx, s.Customer); err != nil || !s.hasChat() {
		return err
	}
	return t.start(ctx)
}

func (t *trial) start(ctx context.Context) error {
	c, _, err := t.agent.StartWith(ctx, t.customer(), okaygate.StartOptions{Locale: t.scenario.Locale})
	t.chat, t.conversations = c.ID, append(t.conversations, c.ID)
	return err
}

func (t *trial) customer() okaygate.Customer {
	if t.guestToken != "" {
		return t.guest
	}
	c := t.scenario.Customer
	return okaygate.Customer{ID: c.ID, Claims: c.Claims, Actor: c.Actor, Channel: c.Channel}
}

// runAndCheck gives the agent input, waits until the agent is idle, and checks what it did.
func (t *trial) runAndCheck(ctx context.Context, at Place, e *expectation, input func() error) error {
	inputErr := input()
	if err := t.waitUntilIdle(ctx); err != nil {
		return err
	}
	s, next, err := t.observe(ctx, t.seen)
	lines, failures, aborted := t.recorder.drain()
	if err = cmp.Or(aborted, err); err != nil {
		return err
	}
	s.inputErr, s.answer, t.answer, t.seen = inputErr, t.answer, nil, next
	if s.result.Status != "" {
		t.result = s.result
	}
	t.Transcript = slices.Concat(t.Transcript, s.transcript, lines)

	t.Failures = t.check(e, s)
	if inputErr != nil && (e == nil || e.Error == "") {
		t.Failures = slices.Insert(t.Failures, 0, Failure{Place: at, What: "this could not be done: " + inputErr.Error()})
	}
	for _, f := range failures {
		f.Place = at
		t.Failures = append(t.Failures, f)
	}
	if left := t.script.replace(nil); len(left) > 0 && t.Model == nil {
		t.Failures = append(t.Failures, Failure{Place: left[0].at, What: "the model was never asked for this reply"})
	}
	return nil
}

// waitUntilIdle waits for all work to end. Agent.Wait alone would miss a retry, which starts no turn.
func (t *trial) waitUntilIdle(ctx context.Context) error {
	for {
		if t.chat != "" {
			if _, err := t.agent.Wait(ctx, t.customer(), t.chat); err != nil {
				return err
			}
		}
		if busy, err := t.store.busy(ctx, t.scenario.Customer.ID, t.conversations); !busy {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// simulateCustomer makes a model play the customer until they leave.
func (t *trial) simulateCustomer(ctx context.Context) error {
	customer := simulate.Customer{Model: t.live(t.CustomerModel), Brief: t.scenario.Brief}
	replies, err := customer.Play(ctx, t.agent, t.customer(), t.chat, maxMoves)
	for _, reply := range replies {
		t.Customer.AddReply(reply, t.Runner.Agent.Prices)
	}
	return err
}
