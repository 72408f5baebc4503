package cli

import (
	"context"
	"fmt"
)

type checkCmd struct {
	MCP bool `name:"mcp" help:"Also reach or start each MCP server, and compare its tools with their pins. No tool is called."`
}

func (c *checkCmd) Run(ctx context.Context, r *invocation) error {
	cfg, err := r.loadWithHelp()
	if err == nil {
		err = cfg.CheckStore(r.flags.Config)
	}
	if err == nil && c.MCP {
		err = r.checkPins(ctx, cfg.MCP)
	}
	if err != nil {
		return err
	}
	rows := [][]string{{"TOOL", "EFFECT", "GATE"}}
	for _, t := range cfg.Tools {
		gate := "authorized by its expression"
		if t.Internal {
			gate = "internal, so only gates can call it"
		} else if t.Public {
			gate = "open to every customer"
		}
		switch {
		case t.Guests && cfg.Agent.Guests:
			gate += "; guests may call it too"
		case t.Effect == "read":
		case t.Rules == 0:
			gate += "; no rules, so always reviewed"
		default:
			gate += fmt.Sprintf("; rules: %d", t.Rules)
		}
		if t.Idempotent {
			gate += "; retried under one key"
		}
		rows = append(rows, []string{t.Name, t.Effect, gate})
	}
	r.stdout.table(rows)
	if cfg.Help != nil {
		r.stdout.line("Articles in the help centre, all public: %d.", cfg.Help.Len())
		for _, s := range cfg.HelpSkipped {
			r.stdout.line("  Skipped %s: %s.", s.File, s.Why)
		}
	}
	r.stdout.line("No mistakes were found in %s.", r.flags.Config)
	if cfg.Email != nil && !cfg.Email.KnowsCustomers() {
		r.note("Nobody who writes by email will count as a customer. That needs both email.authserv_id and customers.by_email.")
	}
	if isGateway(cfg.Model) {
		r.note("This config will serve only as a gateway for outside agents. Its chats go straight to staff, because %s.", noKeyMessage)
		if cfg.Agent.PublicURL == "" {
			r.note("It has no public_url, so agents get no link at which a customer can confirm.")
		}
	} else if lacksKey(cfg.Model) {
		r.note("Before you serve: %s.", noKeyMessage)
	}
	return nil
}
