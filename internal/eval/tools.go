package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

// A toolSet holds an agent's tools by name, except the built-in tools.
type toolSet map[string]*gate.Tool

func (r *Runner) tools() (toolSet, error) {
	tools := toolSet{}
	for i, tool := range r.Agent.Tools {
		t := sealed.Unwrap(tool)
		if t == nil {
			return nil, fmt.Errorf("the tool at index %d was not made by NewTool", i)
		}
		if t.Err != nil {
			return nil, t.Err
		}
		tools[t.Name] = t
	}
	return tools, nil
}

func (s toolSet) has(name string) bool { return s[name] != nil || gate.IsBuiltIn(name) }

// write returns the gate of the named tool, or nil if that tool is not a write.
func (s toolSet) write(name string) *gate.Write {
	if s[name] == nil {
		return nil
	}
	return s[name].Write
}

// neverForget reports whether any of the writes counts an action however old it is.
func (s toolSet) neverForget(a *action.Action) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s)), func(t *gate.Tool) bool { return t.Write != nil && t.NeverForgets(a) })
}

// policy returns a policy that knows which claims the tools send as credentials.
func (s toolSet) policy() (p gate.Policy) {
	for _, t := range s {
		p.Credentials = append(p.Credentials, t.Credentials...)
	}
	return p
}

// A directResult is the result of a direct reply. Its tool has processed it already.
type directResult string

func (r directResult) ForModel() gate.Text { return gate.Text(r) }

// wrapTool returns a copy of a tool that uses the trial's clock and backend. It records the tool's
// writes, and the rules that it reaches, in the trial.
func (t *trial) wrapTool(tool *gate.Tool) okaygate.Tool {
	wrapped := *tool
	wrapped.Authorize = func(ctx context.Context, r gate.Request) (bool, error) {
		if _, direct := r.Subject.(directResult); direct {
			return true, nil
		}
		r.Now = t.store.now()
		return tool.Authorize(ctx, r)
	}
	wrapped.Run = func(ctx context.Context, r gate.Request) (any, error) {
		var sent *fact
		if tool.Write == nil {
			r.Now = t.store.now()
		} else {
			sent = t.backend.recordWrite(tool.Name, r)
		}
		if p := t.backend.directReply(&reply{Tool: tool.Name, Arguments: r.Arguments}); p != nil {
			if p.Accepted != nil {
				t.notPolled.Store(r.Action, true)
				return directResult(textOf(p.Accepted)), gate.ErrAccepted
			}
			return directResult(textOf(p.Result)), p.stop()
		}
		return tool.Run(t.backend.withStub(ctx, sent), r)
	}
	if tool.Write != nil {
		wrapped.Write = t.wrapGate(tool.Name, tool.Write)
	}
	return sealed.WrapAs[okaygate.Tool](&wrapped)
}

func (t *trial) wrapGate(name string, w *gate.Write) *gate.Write {
	wrapped := *w
	if w.Subject != nil {
		wrapped.Subject = func(ctx context.Context, r gate.Request) (string, any, error) {
			if p := t.backend.directReply(&reply{SubjectOf: name, Arguments: r.Arguments}); p != nil {
				return p.SubjectID, p.Result, p.stop()
			}
			r.Now = t.store.now()
			return w.Subject(t.backend.withStub(ctx, nil), r)
		}
	}
	if w.Settle != nil {
		wrapped.Settle = func(ctx context.Context, r gate.Request, receipt json.RawMessage) (action.State, error) {
			if _, direct := t.notPolled.Load(r.Action); direct {
				return action.Accepted, nil
			}
			r.Now = t.store.now()
			return w.Settle(t.backend.withStub(ctx, nil), r, receipt)
		}
	}
	if w.Rules != nil {
		wrapped.Rules = func(r gate.Request) (gate.Match, error) {
			match, err := w.Rules(r)
			t.reached.Store([2]string{name, match.Rule.Name}, true)
			return match, err
		}
	}
	return &wrapped
}

// stop returns the error of a direct reply, or nil if it has none.
func (r *reply) stop() error {
	cause := errors.New("the scenario says so at " + r.at.String())
	switch {
	case r.Failed != "":
		return &gate.Stop{Kind: gate.Failed, Reason: messages.Literal(r.Failed), Cause: cause}
	case r.NotTaken:
		return gate.NotTaken(0, cause)
	case r.Denied != "":
		return &gate.Stop{Kind: gate.Denied, Reason: messages.Literal(r.Denied), Cause: cause}
	}
	return nil
}
