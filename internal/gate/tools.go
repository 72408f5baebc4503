package gate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

// Tools holds an agent's tools by name.
type Tools map[string]*Tool

// NewTools checks that some tools fit together, and returns copies of them that follow a policy.
func NewTools(policy Policy, list ...*Tool) (Tools, error) {
	for i, t := range list {
		if err := CheckTotals(t, list[:i]); err != nil {
			return nil, err
		}
		policy.Credentials = slices.Concat(policy.Credentials, t.Credentials)
	}
	tools := Tools{}
	for _, t := range list {
		if tools[t.Name] != nil && IsBuiltIn(t.Name) {
			return nil, fmt.Errorf("the tool name %s is built in; choose another", t.Name)
		} else if tools[t.Name] != nil {
			return nil, fmt.Errorf("two tools are named %s", t.Name)
		}
		own := *t
		own.Policy, tools[t.Name] = policy, &own
	}
	for _, t := range list {
		if err := tools.CheckAfter(t); err != nil {
			return nil, err
		}
	}
	return tools, nil
}

// Callable returns the tool with a name if a caller may ask for it, and nil otherwise.
// Only the model, which is the nil caller, has a chat to hand over.
func (tools Tools) Callable(name string, by *identity.Caller) *Tool {
	if t := tools[name]; t != nil && !t.Internal && (by == nil || !IsBuiltIn(name)) {
		return t
	}
	return nil
}

// Write returns the tool with a name if it is a write, and nil otherwise.
func (tools Tools) Write(name string) *Tool {
	if t := tools[name]; t != nil && t.Write != nil {
		return t
	}
	return nil
}

// SendsAsCredential reports whether any of the tools sends a claim as a credential.
func (tools Tools) SendsAsCredential(claim string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(tools)), func(t *Tool) bool { return slices.Contains(t.Credentials, claim) })
}

// WriteNames lists the names of the writes, in order.
func (tools Tools) WriteNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tools)), func(name string) bool { return tools.Write(name) == nil })
}

// Totals lists the totals of every write.
func (tools Tools) Totals() (all []Total) {
	for _, t := range tools {
		if t.Write != nil {
			all = append(all, t.Write.Totals...)
		}
	}
	return all
}

// Arguments returns the names of each write's arguments, which a team may give titles.
func (tools Tools) Arguments() messages.Tools {
	all := messages.Tools{}
	for name, t := range tools {
		if t.Write != nil && t.Input != nil {
			all[name] = t.Input.Names()
		}
	}
	return all
}
