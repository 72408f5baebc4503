package cli

import "fmt"

type checkCmd struct{ asJSON }

func (c *checkCmd) Run(r *run) error {
	cfg, err := r.load()
	if err != nil {
		return err
	}
	type item struct {
		Name       string `json:"name"`
		Effect     string `json:"effect"`
		Public     bool   `json:"public"`
		Idempotent bool   `json:"idempotent"`
		Rules      int    `json:"rules"`
	}
	items, rows := []item{}, [][]string{{"TOOL", "EFFECT", "GATE"}}
	for _, t := range cfg.Tools {
		gate := "authorized by its expression"
		if t.Public {
			gate = "open to every customer"
		}
		switch {
		case t.Effect == "read":
		case t.Rules == 0:
			gate += "; no rules, so always reviewed"
		default:
			gate += fmt.Sprintf("; rules: %d", t.Rules)
		}
		if t.Idempotent {
			gate += "; retried under one key"
		}
		items, rows = append(items, item{t.Name, t.Effect, t.Public, t.Idempotent, t.Rules}), append(rows, []string{t.Name, t.Effect, gate})
	}
	if c.JSON {
		return r.stdout.json(items)
	}
	r.stdout.table(rows)
	r.stdout.line("No mistakes were found in %s.", r.flags.Config)
	if keyless(cfg.Model) {
		r.note("Before you serve: %s.", noKey)
	}
	return nil
}
