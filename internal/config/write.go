package config

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

const maxQuorum = 100

func (l *loader) write(t *tool, tools []*tool) *gate.Write {
	w := &gate.Write{
		Wire:       t.backend.wire,
		CheckWire:  t.backend.checkWire,
		Expires:    cmp.Or(l.duration(t.at["expires"]), gate.DefaultExpires),
		Idempotent: t.info.Idempotent,
		After:      l.nonEmptyText(t.at["after"]),
	}
	w.FollowUp = l.followUp(t, w.Expires)
	l.subject(w, t, tools)
	l.settle(w, t, tools)
	// What is sent must be what was approved.
	w.Watch = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.watch, t.backend.sentFields))))

	var totals *expr.Shape
	w.Totals, totals = l.totals(t)
	scope := t.scope(t.subjectName(), names{"totals": totals, "attachments": attachmentsShape})
	w.Rules, w.Unverified = l.rules(t, scope), t.watch
	w.Summary = l.summary(t.at["summary"], scope)
	l.checkWatch(t)
	l.checkShow(t, w.Show)
	return w
}

func (l *loader) followUp(t *tool, expires time.Duration) action.FollowUp {
	wait := func(n *node) time.Duration {
		d := l.duration(n)
		if d >= expires {
			l.report(n.line, "%s is never reached, since the review expires first; shorten it, or lengthen expires", n.name)
		}
		return d
	}
	f := l.fields(t.at["escalate"], "after", "role")
	return action.FollowUp{
		Remind:   wait(t.at["remind"]),
		Escalate: wait(l.need(f, "after", "escalate", "say how long a review may wait first, such as 8h")),
		Role:     l.role(l.need(f, "role", "escalate", "name the role that is told, and may then decide")),
	}
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (l *loader) totals(t *tool) ([]gate.Total, *expr.Shape) {
	n := t.at["totals"]
	shape := &expr.Shape{Kind: expr.Object, Fields: names{}, Open: n != nil && n.kind != mapping && n.kind != null}
	var totals []gate.Total
	for _, entry := range l.entries(n) {
		if !plainName.MatchString(entry.name) {
			l.report(entry.keyLine, "%q can't name a total; use letters, digits and _, with no digit first", entry.name)
			shape.Open = true
		}
		shape.Fields[entry.name] = aNumber
		f := l.fields(entry, "sum", "window", "per")
		sum := l.expression(l.need(f, "sum", entry.name, "say what each call adds, such as args.cents, or 1 to count calls"), t.scope(t.subjectName()), expr.Number)
		var per func(gate.Request) (string, error)
		if strings.TrimSpace(textOf(f.at["per"])) != "customer.id" { // which is the default
			per = l.identifier(f.at["per"], t)
		}
		totals = append(totals, gate.Total{
			Per:    per,
			Name:   entry.name,
			Window: l.duration(l.need(f, "window", entry.name, "say how far back it counts, such as 24h")),
			Amount: func(r gate.Request) (*big.Rat, error) { return evaluate(sum.place, sum.Number, r, nil) },
		})
	}
	return totals, shape
}

// identifier reads an expression whose value says which thing is meant. It returns nil if there is none.
func (l *loader) identifier(n *node, t *tool) func(gate.Request) (string, error) {
	scope := t.scope(t.subjectName())
	delete(scope.Names, "now")
	scope.Unavailable["now"] = "the value must be the same each time that it is worked out"
	e := l.expression(n, scope, expr.Any)
	if e == nil {
		return nil
	}
	t.noteFields(e, "subject")
	return func(r gate.Request) (string, error) {
		return evaluate(e.place, func(in expr.Values) (string, error) {
			value, err := e.JSON(in)
			if err != nil {
				return "", err
			}
			return gate.Identifier(value)
		}, r, nil)
	}
}

// A rule is an entry of rules.
type rule struct {
	line   int
	when   *expression // nil if it matches every call
	then   gate.Rule
	reason *wording // nil if it has none
}

// with returns the rule for one call, with its reason filled in. A reason that can't be made is
// left out, and changes nothing else.
func (r rule) with(in expr.Values, c *messages.Composer, m *gate.Match) gate.Rule {
	if r.reason == nil {
		return r.then
	}
	text, err := r.reason.text(in, c)
	if err != nil {
		m.ReasonErr = fmt.Errorf("%s: %w", r.reason.place, err)
		return r.then
	}
	return r.then.WithReason(messages.Literal(strings.TrimSpace(text)))
}

func (l *loader) rules(t *tool, scope expr.Scope) func(gate.Request) (gate.Match, error) {
	var rules []rule
	for _, item := range l.items(t.at["rules"]) {
		if r, ok := l.rule(item, scope); ok {
			l.checkReachable(r, rules)
			t.noteFields(r.when, "subject")
			rules = append(rules, r)
			l.allRules = append(l.allRules, RuleInfo{t.info.Name, r.then.Name, r.line})
		}
	}
	t.info.Rules = len(rules)
	return func(r gate.Request) (m gate.Match, err error) {
		in, err := values(r, nil)
		if err != nil {
			return m, err
		}
		for _, rule := range rules {
			matches, err := true, error(nil)
			if rule.when != nil {
				matches, err = rule.when.Bool(in)
			}
			if err != nil {
				m.Failed = append(m.Failed, gate.FailedRule{Rule: rule.with(in, r.Composer, &m), Err: fmt.Errorf("%s: %w", rule.when.place, err)})
			} else if matches {
				m.Rule = rule.with(in, r.Composer, &m)
				break
			}
		}
		return m, nil
	}
}

// rule reads an entry of rules. It returns false if it is not known which calls the rule matches.
func (l *loader) rule(n *node, scope expr.Scope) (rule, bool) {
	item := *n
	item.name = "a rule"
	f := l.fields(&item, "when", "then", "role", "quorum", "confirm", "reason")
	r := rule{line: n.line}
	ruling := l.choice(l.need(f, "then", "this rule", "use allow, confirm, review or deny"), action.Allow, action.Confirm, action.Review, action.Deny)
	r.then = gate.NewRule("", ruling, action.Need{
		Role:    l.role(f.at["role"]),
		Quorum:  l.count(f.at["quorum"], maxQuorum),
		Confirm: l.boolean(f.at["confirm"]),
	})
	if reason := f.at["reason"]; reason != nil && reason.kind == mapping || strings.TrimSpace(l.text(reason)) != "" {
		r.reason = l.wording(reason, scope)
	}
	for _, key := range []string{"role", "quorum", "confirm"} {
		if f.at[key] != nil && ruling != "" && ruling != action.Review {
			l.report(f.at[key].keyLine, "%s is only for then: review; remove it, or change then", key)
		}
	}
	switch when := f.at["when"]; {
	case when == nil:
		r.then.Name = "otherwise"
		return r, n.kind == mapping && !f.hasUnknownKey
	case when.kind == null, when.kind == scalar && strings.TrimSpace(when.text) == "":
		l.report(when.keyLine, "when is empty; give it a condition, or remove it to match every call")
	default:
		r.when = l.expression(when, scope, expr.Boolean)
		r.then.Name = strings.Join(strings.Fields(when.text), " ") // as written, with no variable's value
	}
	return r, r.when != nil
}

func (l *loader) checkReachable(r rule, earlier []rule) {
	if r.when != nil && r.when.Is(false) && len(r.when.source) == 1 { // a variable may turn the rule off on purpose
		l.report(r.line, "this rule is never reached, since its when is false; remove it")
		return
	}
	for _, e := range earlier {
		switch {
		case e.when == nil, e.when.Is(true) && len(e.when.source) == 1:
			l.report(r.line, "this rule is never reached, since the rule on line %d matches every call; put that one last", e.line)
		case r.when != nil && !r.when.Is(true) && !r.when.Is(false) && r.when.Implies(e.when.Program):
			l.report(r.line, "this rule is never reached, since the rule on line %d matches every call that it would; put this one first, or remove it", e.line)
		default:
			continue
		}
		return
	}
}

func (l *loader) summary(n *node, scope expr.Scope) func(gate.Request) (string, error) {
	w := l.wording(n, scope)
	if w == nil {
		return nil
	}
	return func(r gate.Request) (string, error) {
		return evaluate(w.place, func(in expr.Values) (string, error) { return w.text(in, r.Composer) }, r, nil)
	}
}

// A template is a compiled summary or reason, and its place in the file, for the log.
type template struct {
	*expr.Template
	place string
}

// showsClaims matches a template action that names the claims, or takes the whole customer.
var showsClaims = regexp.MustCompile(`(?s)\{\{[^}]*claims|[\s({$]\.customer[^.\w]`)

// template compiles a node. It returns nil if the node is absent or empty.
func (l *loader) template(n *node, scope expr.Scope) *template {
	source, ok := l.nonEmptySource(n)
	if !ok {
		return nil
	}
	if strings.HasPrefix(n.comment, "#{{") {
		l.report(n.line, "%s is cut short at #, which YAML takes for a comment; put the whole value in quotes", n.name)
	}
	l.noteClaims(showsClaims.MatchString(n.text))
	compiled, problems := expr.CompileTemplate(source, scope)
	l.reportExprProblems(n, problems)
	return &template{compiled, l.place(n)}
}
