package config

import (
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/backend/stub"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/text/textfile"
)

// EvalOptions say what an eval leaves out of a config. An eval always leaves out the
// store, and all that only a server needs.
type EvalOptions struct {
	Backend  stub.Backend // answers for every tool; nil for the real backends
	Scripted bool         // whether the model is scripted
}

// LoadForEval is [Load] for an eval. A variable need not be set if only the parts that are
// left out use it. The caller must not rely on those parts.
func LoadForEval(path string, env Env, opts EvalOptions) (*Config, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, text, &loader{env: env, eval: &opts})
}

// serverKeys do not affect a conversation, so an eval does not read them.
var serverKeys = []string{"listen", "metrics_listen", "store", "cors_origins", "drain", "retention", "reviewers", "backend_token", "chat", "webhooks", "slack", "email", "chatwoot"}

// dropUnused removes or marks the values that an eval does not use.
func (l *loader) dropUnused(root *node) {
	if l.eval == nil {
		return
	}
	if root.kind == mapping {
		root.children = slices.DeleteFunc(root.children, func(n *node) bool { return slices.Contains(serverKeys, n.name) })
	}
	root.child("help_centre").child("base_url").markUnused()
	root.child("customers").markUnused() // marked and not removed, since it is required
	if model := root.child("model"); model != nil && l.eval.Scripted {
		for _, setting := range model.children {
			if setting.name != "max_steps" {
				setting.markUnused()
			}
		}
	}
	if tools := root.child("tools"); tools != nil && l.eval.Backend != nil {
		root.child("mcp_servers").markUnused()
		root.child("credentials").markUnused()
		for _, t := range tools.children {
			t.child("http").child("url").markUnused()
			t.child("http").child("headers").markUnused()
		}
	}
}

func (n *node) markUnused() {
	if n != nil {
		n.unused = true
		for _, child := range n.children {
			child.markUnused()
		}
	}
}

// withDummyValues fills the empty variables of a URL or a header that is never sent, so that
// the rest of its request is still built.
func withDummyValues(n *node, source expr.Source) expr.Source {
	source = slices.Clone(source)
	for i, part := range source {
		switch before := source[:i].String(); {
		case part.Variable == "" || part.Text != "":
		case n.name == "url" && strings.TrimSpace(before) == "":
			source[i] = expr.Part{Text: "https://unset.invalid"}
		case strings.HasSuffix(before, ":"): // a port
			source[i] = expr.Part{Text: "1"}
		default:
			source[i] = expr.Part{Text: "unset"}
		}
	}
	return source
}

// useStub replaces a tool's backend with the eval's stub, if there is one.
func (l *loader) useStub(t *tool) {
	if b := &t.backend; l.eval != nil && l.eval.Backend != nil && b.caller != nil {
		b.caller = b.withStub(t.info.Name, l.eval.Backend)
	}
}
