package okaygate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/schema"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

// Write is the gate of a tool that changes something. Subject is the type of
// the record that the write is about, or struct{} if it has none.
//
// The gate runs when the call is made, when a reviewer edits the arguments, and again just
// before the write.
type Write[In, Subject any] struct {
	// SubjectID returns the ID of the record that a call is about. Subject fetches that record, and
	// returns [ErrNotFound] if it does not exist. Set both or neither.
	SubjectID func(c Customer, in In) string
	Subject   func(ctx context.Context, id string) (Subject, error)

	// SubjectKey returns a key that identifies the subject, however the call spelled its ID. It
	// receives the subject as decoded from its JSON. The default key is the subject's JSON field
	// id, or else the value that SubjectID returned.
	SubjectKey func(s Subject) string

	// Watch lists fields of the subject by their JSON names, with dots for nesting. If a watched
	// field changes while an action waits, people are asked to decide again.
	Watch []string

	// Show lists the fields of the subject that reviewers see first, named as in Watch. The rest is
	// folded away. Changing it voids no approval.
	Show []string

	// Authorize says whether this customer may request this write at all. It is required. An error
	// denies the call.
	Authorize func(ctx context.Context, r Request[In, Subject]) (bool, error)

	// After names another write. This write then runs only once an action of that tool on the same
	// subject has succeeded, and only once for each such action. Both tools need a Subject. If
	// its type differs, both also need a SubjectKey.
	After string

	// Totals are the sums that Rules can read with [Request.Total].
	Totals []Total[In, Subject]

	// Rules says who must agree to the write. If it is nil or returns the zero Rule, the write goes
	// to review. Like Summary and a Total's functions, it runs while the store is locked for
	// writing, so it must return within a second and do no I/O. If it panics or takes longer,
	// nobody can approve the write, because Rules might have denied it.
	Rules func(r Request[In, Subject]) Rule

	// Summary describes the call for the customer and reviewers. It defaults to the tool's name and
	// arguments. See [Request.Money] and [Request.Translated] for customers who read other languages.
	Summary func(r Request[In, Subject]) string

	// Idempotent promises that all attempts with the same [Call.IdempotencyKey] take effect only
	// once. An attempt with an uncertain outcome is then retried for up to an hour. Without
	// Idempotent, the action becomes [Unknown] immediately.
	Idempotent bool

	// Settle asks the backend whether a write has finished, after the tool returned [ErrAccepted]. The
	// result is the JSON of the value that the tool returned with that error. Settle returns
	// [Succeeded], [Failed] or, if the write has no outcome yet, [Accepted]. After an error, it is
	// called again later. If Settle is nil, only [Agent.Settle] or [Agent.Resolve] ends the action.
	Settle func(ctx context.Context, r Request[In, Subject], result json.RawMessage) (ActionState, error)

	// SettleEvery is the wait before the first call of Settle. It defaults to a minute. The wait then
	// doubles, up to an hour or sixty times its first value. If the action is still accepted after
	// SettleWithin, which defaults to 14 days, it becomes [Unknown].
	SettleEvery, SettleWithin time.Duration

	// Expires limits each wait for a person. It defaults to 72 hours.
	Expires time.Duration

	// Remind and Escalate, if set, are how long a review waits before a reminder and before an
	// escalation. Each sends an event to [Config.Notifiers]. After an escalation, reviewers with
	// the role EscalateTo may decide as well. Neither ever approves the action.
	Remind, Escalate time.Duration
	EscalateTo       string

	// Timeout applies separately to Subject, Authorize, Settle and the tool. It defaults to 30 seconds.
	Timeout time.Duration

	// IgnoresClaims has the same meaning as in [Read].
	IgnoresClaims bool
}

// A Request describes a write to its gate's functions.
type Request[In, Subject any] struct {
	Customer Customer
	Args     In
	Subject  Subject

	totals      map[string]*big.Rat
	composer    *messages.Composer
	attachments []attachment.Info
}

// Attachments returns the files that the customer had sent in the conversation when the call was made.
// Every later check of the action sees the same ones, and an agent's call has none. Use it in Rules
// and Summary; it panics in the gate's other functions.
func (r Request[In, Subject]) Attachments() []Attachment {
	if r.attachments == nil {
		panic("okaygate: only Rules and Summary can read the attachments")
	}
	return viewAttachments(r.attachments)
}

// Total returns the named total of the gate, including this call. Use it in Rules and Summary. It
// panics if the gate has no total with that name, or if the total could not be computed.
func (r Request[In, Subject]) Total(name string) int64 {
	sum, ok := r.totals[name]
	if !ok {
		panic(fmt.Sprintf("okaygate: there is no total %q here", name))
	}
	if sum == nil {
		panic(fmt.Sprintf("okaygate: the total %q could not be worked out", name))
	}
	quotient := new(big.Int).Quo(sum.Num(), sum.Denom())
	if !quotient.IsInt64() {
		return math.MaxInt64 // so that the total does not overflow
	}
	return quotient.Int64()
}

// A Total sums an amount over this call, the customer's open actions, and the customer's actions
// that succeeded within Window. It covers all conversations, and all tools that have a total with
// the same name.
type Total[In, Subject any] struct {
	Name   string
	Window time.Duration

	// Amount returns the amount that a call adds to the total. If it returns a negative number or
	// panics, the total can't be read, and the write needs at least a review.
	Amount func(r Request[In, Subject]) int64

	// Per, if set, keeps a separate total for each value that it returns, across all customers.
	// Return an order's ID to cap that order, or a constant for one shared budget. Other customers'
	// actions count once they are approved.
	Per func(r Request[In, Subject]) string
}

func (g Write[In, Subject]) guard(t *gate.Tool, _ reflect.Type, _ *In) error {
	if err := g.validate(); err != nil {
		return err
	}
	request := func(r gate.Request) Request[In, Subject] {
		return Request[In, Subject]{Customer: viewCustomer(r.Customer), Args: arguments[In](r), Subject: subjectOf[Subject](r), totals: r.Totals, composer: r.Composer, attachments: r.Attachments}
	}
	w := &gate.Write{Watch: slices.Clone(g.Watch), Show: slices.Clone(g.Show), After: g.After, Idempotent: g.Idempotent, Expires: cmp.Or(g.Expires, gate.DefaultExpires)}
	w.FollowUp = action.FollowUp{Remind: g.Remind, Escalate: g.Escalate, Role: g.EscalateTo}
	if g.Subject != nil {
		w.SubjectKind = reflect.TypeFor[Subject]().String()
		w.Subject = func(ctx context.Context, r gate.Request) (string, any, error) {
			id := g.SubjectID(viewCustomer(r.Customer), arguments[In](r))
			subject, err := g.Subject(ctx, id)
			return id, subject, err
		}
	}
	if g.SubjectKey != nil {
		w.Key = func(r gate.Request) (string, error) { return g.SubjectKey(subjectOf[Subject](r)), nil }
	}
	if !slices.ContainsFunc(g.Watch, func(path string) bool { return schema.DeclaresPath(reflect.TypeFor[Subject](), path) }) {
		w.Unverified = w.Watch
	}
	for _, total := range g.Totals {
		converted := gate.Total{Name: total.Name, Window: total.Window}
		converted.Amount = func(r gate.Request) (*big.Rat, error) { return big.NewRat(total.Amount(request(r)), 1), nil }
		if total.Per != nil {
			converted.Per = func(r gate.Request) (string, error) { return total.Per(request(r)), nil }
		}
		w.Totals = append(w.Totals, converted)
	}
	if g.Rules != nil {
		w.Rules = func(r gate.Request) (gate.Match, error) {
			rule := g.Rules(request(r))
			if rule == (Rule{}) {
				return gate.Match{}, nil
			}
			need := action.Need{Confirm: rule.Confirm, Quorum: rule.Quorum, Role: rule.Role, Why: messages.Literal(rule.Reason)}
			return gate.Match{Rule: gate.NewRule(rule.Name, string(rule.Then), need)}, nil
		}
	}
	if g.Summary != nil {
		w.Summary = func(r gate.Request) (string, error) { return g.Summary(request(r)), nil }
	}
	if w.SettleEvery, w.SettleWithin = g.SettleEvery, g.SettleWithin; g.Settle != nil {
		w.Settle = func(ctx context.Context, r gate.Request, receipt json.RawMessage) (action.State, error) {
			state, err := g.Settle(ctx, request(r), slices.Clone(receipt))
			return action.State(state), err
		}
	}
	t.Write, t.IgnoresClaims = w, g.IgnoresClaims
	t.Authorize = func(ctx context.Context, r gate.Request) (bool, error) { return g.Authorize(ctx, request(r)) }
	return applyCommon(t, g.Authorize != nil, cmp.Or(g.Timeout, gate.DefaultWriteTimeout))
}

// subjectOf returns the subject that was just fetched, or decodes the subject of a stored action.
func subjectOf[Subject any](r gate.Request) Subject {
	subject, _ := r.Subject.(Subject)
	if stored, ok := r.Subject.(json.RawMessage); ok {
		subject = *new(Subject)
		if err := canon.Unmarshal(stored, &subject); err != nil {
			panic(fmt.Errorf("okaygate: a stored subject can't be decoded: %w", err)) // the gate recovers from panics
		}
	}
	return subject
}

func (g Write[In, Subject]) validate() error {
	subject := reflect.TypeFor[Subject]()
	switch {
	case (g.Subject == nil) != (g.SubjectID == nil):
		return errors.New("its gate needs both Subject and SubjectID, or neither")
	case g.Subject == nil && g.SubjectKey != nil:
		return errors.New("its gate has a SubjectKey, but no Subject")
	case g.Subject == nil && subject.Size() > 0:
		return fmt.Errorf("its gate has no Subject to fetch a %s; set one, or use struct{} as the subject's type", subject)
	case (g.Escalate == 0) != (g.EscalateTo == ""):
		return errors.New("its gate needs both Escalate and EscalateTo, or neither")
	}
	expires := cmp.Or(g.Expires, gate.DefaultExpires)
	if err := cmp.Or(checkDuration("Expires", expires), checkDuration("Remind", cmp.Or(g.Remind, expires)), checkDuration("Escalate", cmp.Or(g.Escalate, expires))); err != nil {
		return err
	}
	if err := cmp.Or(checkDuration("SettleEvery", cmp.Or(g.SettleEvery, expires)), checkDuration("SettleWithin", cmp.Or(g.SettleWithin, expires))); err != nil {
		return err
	}
	if max(g.Remind, g.Escalate) >= expires {
		return fmt.Errorf("its gate's Remind and Escalate must be less than Expires, %v", expires)
	}
	for _, path := range g.Watch {
		if !schema.HasPath(subject, path) {
			return fmt.Errorf("its gate watches %q, but %s has no such JSON field", path, subject)
		}
	}
	for _, path := range g.Show {
		if !schema.HasPath(subject, path) {
			return fmt.Errorf("its gate shows %q, but %s has no such JSON field", path, subject)
		}
	}
	for i, total := range g.Totals {
		if total.Name == "" || total.Amount == nil {
			return fmt.Errorf("its gate's Totals[%d] needs a Name and an Amount", i)
		}
		if err := checkDuration(fmt.Sprintf("Totals[%d].Window", i), total.Window); err != nil {
			return err
		}
		if slices.ContainsFunc(g.Totals[:i], func(t Total[In, Subject]) bool { return t.Name == total.Name }) {
			return fmt.Errorf("its gate has two totals named %q", total.Name)
		}
	}
	return nil
}
