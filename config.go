package okaygate

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/price"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/telemetry"
	"github.com/okaygate/okaygate/internal/text/weburl"
)

// A Model is the language model that writes an agent's replies. Get one from package claude, or
// from package claudetest in a test.
type Model interface{ sealed.Value[model.Client] }

// A Channel carries messages between an agent and its customers. Get one from package email or chatwoot.
type Channel interface{ sealed.Value[channels.Channel] }

// A Store says where an agent keeps its data. Get one from package sqlite or postgres.
type Store struct{ sealedStore }

// Config configures an [Agent]. Store is required, and so is Model unless the agent is a gateway.
//
// A conversation keeps the instructions and tool definitions that it started with. It always uses
// the current gates, tool functions and model.
type Config struct {
	Model Model
	Store Store
	Tools []Tool

	// Instructions tell the model about your business. They come after okaygate's own instructions,
	// which tell the model to act only for the verified customer, and never to claim a success
	// without a result that shows it.
	Instructions string

	// TellModel names up to 20 claims that the model may know, such as "name". It is told them as
	// they are when a conversation starts. A value of over 1,000 bytes is left out.
	TellModel []string

	// Guests lets visitors chat before they sign in; see [Agent.NewGuest]. They can use only the
	// reads that have [Read.Guests], and the hand-over.
	Guests bool

	// Timezone is the zone in which the model is told the time of each message, and that of the
	// dates in summaries. It defaults to UTC.
	Timezone *time.Location

	// Locale is the language tag, such as "de" or "en-GB", of customers who have no other. With
	// none, they read English, and amounts such as "12.50 USD".
	Locale string

	// Messages replace lines that customers read, or add a language. The keys are a language tag and
	// then a line's code; docs/languages.md describes them.
	Messages map[string]map[string]string

	// OutageLimit is how long a turn keeps trying while the model is down, overloaded or rate
	// limited. The conversation then goes to staff. It defaults to two minutes.
	OutageLimit time.Duration

	// MaxSteps limits the number of model replies in one turn. It defaults to 20.
	MaxSteps int

	Limits Limits

	// ReviewAll sends every write that the rules do not deny to a reviewer. If the rules ask for
	// the customer's confirmation, that comes first.
	ReviewAll bool

	// ClaimChecker, if set, compares what the agent said with the record, at the end of each turn
	// that involves a write. If it finds a mismatch, a warning is added to the result, and the
	// customer gets a notice of what the record says. The check is a heuristic and no status
	// depends on it, so a cheap model is enough.
	ClaimChecker Model

	// Notifiers receive an event for each change of an action's state, and for each hand-over. Give
	// the same notifiers to every agent that shares a store, including passive agents.
	Notifiers []Notifier

	// Channels carry conversations by other means than the chat. Get them from packages email and chatwoot.
	Channels []Channel

	// PublicURL is the address at which people reach package server's handler, such as
	// "https://support.shop.example". Without it, nothing has a confirm_url, and OAuth clients
	// can't discover how to use /mcp.
	PublicURL string

	// Prices add to or override the built-in list prices. Each key matches every model whose name
	// contains the key.
	Prices map[string]Price
	Spend  SpendCaps

	// Retention is how long a conversation is kept after it is closed and has no open action. If
	// the longest window of a [Total] is longer, that window is used instead. The conversation is
	// then erased in the same way as by [Agent.Erase]. Zero keeps conversations forever.
	Retention time.Duration

	// Gateway makes an agent with no Model, for use with [Agent.Call]. It checks calls and runs
	// writes, and hands each chat to staff at the customer's first message.
	Gateway bool

	// Passive makes an agent that stores input but never calls the model or runs a write, so it
	// needs no Model. Another agent that shares the store picks up that work within seconds. Use it
	// for short-lived staff tools.
	Passive bool

	// Logger receives a line for each turn, each call and each change of an action's state. It also
	// receives the errors that are hidden from customers and the model. It never receives the text
	// of a message. The default is [slog.Default], for warnings and errors only.
	Logger *slog.Logger

	// MeterProvider enables metrics, and TracerProvider enables spans. Both are optional.
	MeterProvider  metric.MeterProvider
	TracerProvider trace.TracerProvider
}

// Limits restrict what people and the model can ask of an agent. A field that is zero takes its
// default.
type Limits struct {
	MessageChars      int // the length of a message, a reason or a note; default 32,000
	MessagesPerMinute int // per customer, across their conversations; default 60; see also [Agent.Start]
	CallsPerMinute    int // by one agent for one customer, through [Agent.Call]; default 120
	CallsPerReply     int // if a reply has more calls, none of them runs; default 50
	JSONDepth         int // the nesting of a call's arguments, or of a request to package server; default 64, at most 500
	ResultBytes       int // a result for the model; a larger one is an error, and is never truncated; default 64 KiB

	// CallWait is how long [Agent.Call] may take for a write. A write that is still running by then
	// is pending, and one whose subject has not been fetched fails. It defaults to 2.5 seconds, because
	// some MCP clients give up after five.
	CallWait time.Duration

	// Turns is how many turns and writes one agent works on at once. It defaults to 4,000. At the
	// limit, an agent's call, or a message that would start a turn, fails with [ErrUnavailable]. Decisions are still
	// accepted. One customer gets a tenth of the limit at most, and less while others are using many. Past that share, they get a [RateLimitError].
	Turns int
}

// A Price is the cost of a million tokens, in US dollars.
type Price struct {
	Input, Output float64

	// CacheWrite defaults to 1.25 times Input, and CacheRead to a tenth of Input.
	CacheWrite, CacheRead float64
}

// SpendCaps limit the cost of the model, in US dollars. Once a cap is reached, a conversation that
// needs the model is handed over to a person instead. Replies in progress still finish, so the cost
// can exceed the cap.
type SpendCaps struct {
	Conversation float64 // zero for no cap
	Day          float64 // since midnight UTC, for all agents that share the store; zero for no cap

	// CustomerDay caps each customer's cost since midnight UTC. It defaults to 10, or to half of
	// Day if that is less, so that one customer can't use up the day for everyone.
	CustomerDay float64

	// GuestsDay caps the cost of all guests together since midnight UTC, and one guest gets a tenth of
	// it. It defaults to 20, or to a quarter of Day if that is less, and must be less than Day. A guest
	// who reaches any cap is asked to sign in, and is not handed over.
	GuestsDay float64
}

func (s SpendCaps) internal() turns.Caps {
	customerDay := cmp.Or(s.CustomerDay, min(10, cmp.Or(s.Day/2, 10)))
	guestsDay := cmp.Or(s.GuestsDay, min(20, cmp.Or(s.Day/4, 20)))
	return turns.Caps{Conversation: price.Dollars(s.Conversation), CustomerDay: price.Dollars(customerDay), GuestsDay: price.Dollars(guestsDay), Day: price.Dollars(s.Day)}
}

const maxJSONDepth = 500

// engine checks the config, fills in its defaults, and converts it to the engine's config.
func (cfg Config) engine() (engine.Config, error) {
	l := cfg.Limits
	ec := engine.Config{
		Store: sealed.Unwrap(cfg.Store.sealedStore), Capacity: cmp.Or(l.Turns, engine.DefaultTurns), Retention: cfg.Retention, Passive: cfg.Passive,
		Locale: cfg.Locale, Lines: cfg.Messages,
		Policy: gate.Policy{MaxDepth: cmp.Or(l.JSONDepth, 64), MaxResult: cmp.Or(l.ResultBytes, 64<<10), ReviewAll: cfg.ReviewAll},
		Turns: turns.Config{
			Model: sealed.Unwrap(cfg.Model), Checker: sealed.Unwrap(cfg.ClaimChecker), Gateway: cfg.Gateway, Instructions: cfg.Instructions,
			TellModel: slices.Clone(cfg.TellModel), Zone: cmp.Or(cfg.Timezone, time.UTC), OutageLimit: cmp.Or(cfg.OutageLimit, 2*time.Minute), Caps: cfg.Spend.internal(),
			Steps: cmp.Or(cfg.MaxSteps, 20), Calls: cmp.Or(l.CallsPerReply, 50),
			MessageChars: cmp.Or(l.MessageChars, 32_000), MessagesPerMinute: cmp.Or(l.MessagesPerMinute, 60),
		},
	}
	ec.Callers = callers.Config{PerMinute: cmp.Or(l.CallsPerMinute, 120), Wait: cmp.Or(l.CallWait, 2500*time.Millisecond), MessageChars: ec.Turns.MessageChars}
	ec.Turns.GuestTokens, ec.Turns.PublicURL = cfg.Guests, strings.TrimRight(cfg.PublicURL, "/")
	var err error
	ec.Telemetry, err = telemetry.New(cfg.Logger, cfg.MeterProvider, cfg.TracerProvider)
	errs := []error{err}
	failIf := func(invalid bool, format string, args ...any) {
		if invalid {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	failIf(cfg.Model == nil && !cfg.Passive && !cfg.Gateway, "no model is set; use claude.New, or set Gateway")
	failIf(ec.Callers.Wait < time.Millisecond, "Limits.CallWait is %v; write it with a unit, such as 5 * time.Second", l.CallWait)
	failIf(ec.Turns.OutageLimit < time.Millisecond, "OutageLimit is %v; write it with a unit, such as 2 * time.Minute", cfg.OutageLimit)
	if err := identity.CheckToldClaims(cfg.TellModel); err != nil {
		errs = append(errs, fmt.Errorf("TellModel %w", err))
	}
	if err := weburl.CheckPublic(cfg.PublicURL); err != nil {
		errs = append(errs, fmt.Errorf("PublicURL %w", err))
	}
	failIf(cfg.MaxSteps < 0, "MaxSteps is negative")
	failIf(cfg.Retention != 0 && cfg.Retention < time.Second, "Retention is %v; write it with a unit, such as 90 * 24 * time.Hour", cfg.Retention)
	failIf(min(l.MessageChars, l.MessagesPerMinute, l.CallsPerMinute, l.CallsPerReply, l.JSONDepth, l.ResultBytes, l.Turns) < 0, "one of the Limits is negative")
	failIf(l.JSONDepth > maxJSONDepth, "Limits.JSONDepth is %d; the maximum is %d", l.JSONDepth, maxJSONDepth)
	failIf(!validAmounts(cfg.Spend.Conversation, cfg.Spend.CustomerDay, cfg.Spend.GuestsDay, cfg.Spend.Day), "a cap in Spend is negative or not finite")
	failIf(cfg.Spend.Day > 0 && cfg.Spend.GuestsDay >= cfg.Spend.Day, "Spend.GuestsDay is not less than Spend.Day, so guests could leave nothing for customers")

	rates := map[string]price.Rate{}
	for name, p := range cfg.Prices {
		failIf(name == "" || !validAmounts(p.Input, p.Output, p.CacheWrite, p.CacheRead), "Prices[%q] needs a model's name, and no negative amount", name)
		rates[name] = price.Rate(p)
	}
	ec.Turns.Prices = price.NewTable(rates)

	for i, n := range cfg.Notifiers {
		failIf(n == nil, "the notifier at index %d is nil", i)
		ec.Sinks = append(ec.Sinks, sealed.Unwrap(n))
	}
	for i, c := range cfg.Channels {
		ch := sealed.Unwrap(c)
		if failIf(ch == nil, "the channel at index %d is nil", i); ch != nil {
			failIf(ch.Name() == identity.Email && cfg.PublicURL == "", "email needs PublicURL, for the link at which a customer confirms")
			ec.Channels = append(ec.Channels, ch)
		}
	}
	for i, tool := range cfg.Tools {
		t := sealed.Unwrap(tool)
		if failIf(t == nil, "the tool at index %d was not made by NewTool", i); t != nil {
			ec.Tools, errs = append(ec.Tools, t), append(errs, t.Err)
		}
	}
	return ec, errors.Join(errs...)
}

func validAmounts(dollars ...float64) bool {
	return !slices.ContainsFunc(dollars, func(d float64) bool { return d < 0 || math.IsNaN(d) || math.IsInf(d, 0) })
}
