package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/okaygate/okaygate"
)

type agentCmd struct {
	Add    addAgentCmd    `cmd:"" help:"Add an outside agent, and print its key. It can't be shown again."`
	List   listAgentsCmd  `cmd:"" help:"List the outside agents."`
	Remove removeAgentCmd `cmd:"" help:"Remove an outside agent. Its key stops working at once."`
}

type addAgentCmd struct {
	Name   string   `arg:"" help:"The name that its calls are recorded under."`
	Tool   []string `help:"Let it call only this tool. Repeat it for more. The default is every tool." sep:"none" placeholder:"TOOL"`
	Bridge bool     `help:"Let it also start conversations and carry their messages. The model has all its tools in those."`
}

func (c *addAgentCmd) Run(ctx context.Context, r *invocation) error {
	cfg, err := r.loadWithHelp() // its search is one of the tools
	if err != nil {
		return err
	}
	// This may create the store, so that agents can be added before the first serve.
	return r.withPassiveAgent(ctx, cfg.Agent, func(agent *okaygate.Agent) error {
		key, err := agent.AddAgentKey(ctx, okaygate.AgentKey{Name: c.Name, Tools: c.Tool, Bridge: c.Bridge})
		if err == nil {
			r.stdout.line("%s", key)
		}
		return err
	})
}

type listAgentsCmd struct{ asJSON }

func (c *listAgentsCmd) Run(ctx context.Context, r *invocation) error {
	return r.withStore(ctx, func(agent *okaygate.Agent) error {
		all, err := agent.AgentKeys(ctx)
		if err != nil {
			return err
		}
		type item struct {
			Name   string   `json:"name"`
			Tools  []string `json:"tools"` // empty for all
			Bridge bool     `json:"bridge,omitzero"`
		}
		items, rows := []item{}, [][]string{{"NAME", "TOOLS"}}
		for _, k := range all {
			items = append(items, item{k.Name, append([]string{}, k.Tools...), k.Bridge})
			tools := cmp.Or(strings.Join(k.Tools, ", "), "(all)")
			if k.Bridge {
				tools += " (bridge)"
			}
			rows = append(rows, []string{k.Name, tools})
		}
		if c.JSON {
			return r.stdout.json(items)
		}
		r.stdout.table(rows)
		return nil
	})
}

type removeAgentCmd struct {
	Name string `arg:"" help:"The agent's name."`
}

func (c *removeAgentCmd) Run(ctx context.Context, r *invocation) error {
	return r.withStore(ctx, func(agent *okaygate.Agent) error { return agent.RemoveAgentKey(ctx, c.Name) })
}
