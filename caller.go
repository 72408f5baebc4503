package okaygate

import (
	"context"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/callers"
)

// A Caller calls tools in place of the built-in model. It is an [OutsideAgent], a [CustomerAgent]
// or a [Reviewer]. An agent is not a [Person], so it can't confirm or approve anything.
//
// The program must authenticate the caller: an Agent checks what it may do, but not its credentials.
type Caller interface {
	caller() callers.Caller
}

// An OutsideAgent is an agent that your business runs, acting for one customer. Its calls use the
// claims that the customer last presented; see [Read.IgnoresClaims] for a customer who has presented none.
type OutsideAgent struct {
	Name     string
	Customer string   // the customer's ID
	Tools    []string // the only tools that it may call; empty for all

	// Bridge says that its key may also carry messages. [Agent.AuthenticateAgent] sets it.
	Bridge bool

	key string // the ID of its key, if [Agent.AuthenticateAgent] returned it
}

// A CustomerAgent is an agent that holds a customer's own credentials, and so presents their claims.
// They count only for its own calls.
type CustomerAgent struct {
	Name     string // optional
	Customer Customer
}

func (o OutsideAgent) caller() callers.Caller {
	return callers.Caller{Caller: identity.Caller{Kind: identity.OutsideAgent, Name: o.Name, Key: o.key}, Customer: identity.Customer{ID: o.Customer}, Tools: o.Tools}
}

func (c CustomerAgent) caller() callers.Caller {
	return callers.Caller{Caller: identity.Caller{Kind: identity.CustomerAgent, Name: c.Name}, Customer: c.Customer.internal()}
}

func (r Reviewer) caller() callers.Caller {
	return callers.AsStaff(r.internal())
}

// identifyCaller turns nil into a caller with no name, which the engine refuses.
func identifyCaller(by Caller) callers.Caller {
	if by == nil {
		return callers.Caller{}
	}
	return by.caller()
}

// An AgentKey describes the key of an [OutsideAgent].
type AgentKey struct {
	Name  string
	Tools []string // the only tools that it may call; empty for all

	// Bridge lets the key start conversations for any customer, and carry their messages. The
	// model has all its tools in those conversations, whatever Tools says.
	Bridge bool
}

// AddAgentKey adds an outside agent, and returns its key for [Agent.AuthenticateAgent]. Only the
// key's hash is stored, so the key can't be shown again. AddAgentKey returns [ErrConflict] if the
// name is taken, and [ErrInvalid] for a tool that can't be called.
func (a *Agent) AddAgentKey(ctx context.Context, k AgentKey) (key string, err error) {
	return a.engine.Callers.AddKey(ctx, k.Name, k.Tools, k.Bridge)
}

// RemoveAgentKey revokes an outside agent's key at once. Its actions stay open, but one that
// needed nobody's consent and has not started goes to review. A new key with the same name
// can read and withdraw them.
func (a *Agent) RemoveAgentKey(ctx context.Context, name string) error {
	return a.engine.Callers.RemoveKey(ctx, name)
}

// AgentKeys lists the outside agents that have keys, oldest first.
func (a *Agent) AgentKeys(ctx context.Context) ([]AgentKey, error) {
	found, err := a.engine.Callers.Keys(ctx)
	all := make([]AgentKey, len(found))
	for i, k := range found {
		all[i] = AgentKey{k.Name, k.Tools, k.Bridge}
	}
	return all, err
}

// AuthenticateAgent returns the agent that has the key, or [ErrNotFound]. Set its Customer before you use it.
func (a *Agent) AuthenticateAgent(ctx context.Context, key string) (OutsideAgent, error) {
	k, err := a.engine.Callers.Authenticate(ctx, key)
	if err != nil {
		return OutsideAgent{}, err
	}
	return OutsideAgent{Name: k.Name, Tools: k.Tools, Bridge: k.Bridge, key: k.ID}, nil
}
