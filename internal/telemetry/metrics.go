package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
)

const scope = "github.com/okaygate/okaygate"

// Metrics counts what this process has committed. Labels come from the config
// or from fixed sets, so that neither a customer nor the model can multiply them.
type Metrics struct {
	meter                                                                             metric.Meter
	turns, calls, actions, tokens, mismatches, claims, caps, deliveries, mailboxReads metric.Int64Counter
	cost                                                                              metric.Float64Counter
	waited                                                                            metric.Float64Histogram
}

// NewMetrics makes the instruments.
func NewMetrics(provider metric.MeterProvider) (*Metrics, error) {
	m := &Metrics{meter: provider.Meter(scope)}
	var errs []error
	counter := func(name, description string) metric.Int64Counter {
		c, err := m.meter.Int64Counter(name, metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	m.turns = counter("okaygate.turns", "Turns that ended, by their result's status.")
	m.calls = counter("okaygate.calls", "Tool calls that the model made, by what the gate made of them.")
	m.actions = counter("okaygate.actions", "Times that an action entered a state.")
	m.tokens = counter("okaygate.tokens", "Tokens, by type: input, cache_write, cache_read or output.")
	m.mismatches = counter("okaygate.stop_reason_mismatches", "Replies whose stop reason and blocks disagreed on whether they call a tool.")
	m.claims = counter("okaygate.claim_checks", "Checks of the agent's words against the record, by outcome: match, mismatch or error.")
	m.deliveries = counter("okaygate.deliveries", "Tries at a webhook, Slack or a channel, by outcome: delivered, failed or given_up.")
	m.mailboxReads = counter("okaygate.mailbox_reads", "Looks for new mail by IMAP, by outcome: ok or failed.")
	m.caps = counter("okaygate.spend_cap_hand_overs", "Conversations handed to a person at a spend cap.")

	var costErr, waitedErr error
	m.cost, costErr = m.meter.Float64Counter("okaygate.cost_usd", metric.WithDescription("What the model's replies cost, by the price table."))
	m.waited, waitedErr = m.meter.Float64Histogram("okaygate.action_wait", metric.WithUnit("s"),
		metric.WithDescription("How long actions waited for a person, by the state that they waited in."),
		metric.WithExplicitBucketBoundaries(5, 15, 60, 300, 900, 3600, 4*3600, 24*3600, 72*3600))
	return m, errors.Join(append(errs, costErr, waitedErr)...)
}

// Gauges are what the store holds now, for all nodes, and what this one is doing.
type Gauges struct {
	Open   map[action.State]int64
	Stuck  int
	Paused bool
	Active int
}

// Watch has each collection call read, until stop is called.
func (m *Metrics) Watch(read func(context.Context) (Gauges, error)) (stop func() error, err error) {
	open, openErr := m.meter.Int64ObservableGauge("okaygate.open_actions", metric.WithDescription("Open actions in the store, by state."))
	stuck, stuckErr := m.meter.Int64ObservableGauge("okaygate.stuck_actions", metric.WithDescription("Approved, running and accepted actions that are held up."))
	paused, pausedErr := m.meter.Int64ObservableGauge("okaygate.writes_paused", metric.WithDescription("1 while writes are paused."))
	active, activeErr := m.meter.Int64ObservableGauge("okaygate.turns_in_progress", metric.WithDescription("Turns and writes that this process is working on."))
	if err := errors.Join(openErr, stuckErr, pausedErr, activeErr); err != nil {
		return nil, err
	}
	registration, err := m.meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		now, err := read(ctx)
		if err != nil {
			return err
		}
		for state, n := range now.Open {
			o.ObserveInt64(open, n, labels("state", string(state)))
		}
		o.ObserveInt64(stuck, int64(now.Stuck))
		var flag int64
		if now.Paused {
			flag = 1
		}
		o.ObserveInt64(paused, flag)
		o.ObserveInt64(active, int64(now.Active))
		return nil
	}, open, stuck, paused, active)
	if err != nil {
		return nil, err
	}
	return registration.Unregister, nil
}

// Turn counts a turn that ended.
func (m *Metrics) Turn(status string) { m.turns.Add(context.Background(), 1, labels("status", status)) }

// Call counts a call.
func (m *Metrics) Call(tool, status string) {
	m.calls.Add(context.Background(), 1, labels("tool", tool, "status", status))
}

// Moved counts an action that left one state for another, after a time in it.
func (m *Metrics) Moved(tool string, from, to action.State, after time.Duration) {
	m.actions.Add(context.Background(), 1, labels("tool", tool, "state", string(to)))
	if from == action.AwaitingCustomer || from == action.AwaitingReview || from == action.Unknown {
		m.waited.Record(context.Background(), after.Seconds(), labels("tool", tool, "state", string(from)))
	}
}

// Attempt counts a request to the model that was answered.
func (m *Metrics) Attempt(modelName string, at model.Attempt, cost price.Cost) {
	ctx, u := context.Background(), at.Usage
	for kind, n := range map[string]int64{"input": u.Input, "cache_write": u.CacheWrite, "cache_read": u.CacheRead, "output": u.Output} {
		m.tokens.Add(ctx, max(n, 0), labels("model", modelName, "type", kind))
	}
	m.cost.Add(ctx, cost.Dollars(), labels("model", modelName))
	var mismatches int64 // a zero makes the series, for an alert to watch
	if at.Mismatch {
		mismatches = 1
	}
	m.mismatches.Add(ctx, mismatches, labels("model", modelName))
}

// ClaimCheck counts a check of the agent's words.
func (m *Metrics) ClaimCheck(outcome string) {
	m.claims.Add(context.Background(), 1, labels("outcome", outcome))
}

// MailboxRead counts a look for new mail, which failed if there is an error.
func (m *Metrics) MailboxRead(err error) {
	outcome := "ok"
	if err != nil {
		outcome = "failed"
	}
	m.mailboxReads.Add(context.Background(), 1, labels("outcome", outcome))
}

// Delivery counts a try at a sink.
func (m *Metrics) Delivery(sink, outcome string) {
	m.deliveries.Add(context.Background(), 1, labels("to", sink, "outcome", outcome))
}

// Capped counts a hand-over at a spend cap.
func (m *Metrics) Capped(which string) { m.caps.Add(context.Background(), 1, labels("cap", which)) }

// labelSets keeps what labels has made, since that costs more than a measurement. No label is a caller's own text, so there are few.
var labelSets sync.Map

// labels takes one or two names, each followed by its value.
func labels(pairs ...string) metric.MeasurementOption {
	var key [4]string
	copy(key[:], pairs)
	if known, ok := labelSets.Load(key); ok {
		return known.(metric.MeasurementOption)
	}
	all := make([]attribute.KeyValue, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, attribute.String(pairs[i], pairs[i+1]))
	}
	option := metric.WithAttributes(all...)
	labelSets.Store(key, option)
	return option
}
