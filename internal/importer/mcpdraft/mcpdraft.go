// Package mcpdraft turns the tools that an MCP server offers into draft config entries.
package mcpdraft

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/okaygate/okaygate/internal/backend/mcptool"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/importer/draft"
	"github.com/okaygate/okaygate/internal/text/suggest"
	"github.com/okaygate/okaygate/internal/text/term"
	"github.com/okaygate/okaygate/internal/text/yamlout"
)

// A Translator turns a server's schema into a draft that has an input, and notes on what it left out.
// If it renames arguments, the draft's Backend is the key of mcp that gives them back their names.
type Translator func(schema json.RawMessage) (draft.Tool, error)

// Tools drafts the wanted tools of a server, or all of them if none is named. Whatever the
// server's hints say, each draft is a write with no rules, so staff review its calls.
func Tools(server string, offered []mcptool.Definition, wanted []string, translate Translator) ([]draft.Tool, error) {
	if len(offered) == 0 {
		return nil, fmt.Errorf("the MCP server %s offers no tools", server)
	}
	var names []string
	for _, d := range offered {
		names = append(names, d.Name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the MCP server %s has no tool %q; %s", server, name, suggest.Hint(name, names))
		}
	}
	var tools []draft.Tool
	for _, d := range offered {
		if len(wanted) > 0 && !slices.Contains(wanted, d.Name) {
			continue
		}
		translated, err := translate(d.Input)
		if err != nil {
			return nil, fmt.Errorf("the input schema of %q can't be translated (%s); name the other tools to import them", d.Name, term.Plain(err.Error()))
		}
		keys := yamlout.Map{
			{Key: "server", Value: yamlout.Text(server)},
			{Key: "tool", Value: yamlout.Text(d.Name)},
			{Key: "pin", Value: yamlout.Text(d.Pin()), Comment: "If the server's definition changes, calls are refused until this does."},
		}
		if translated.Backend.Key != "" {
			keys = append(keys, translated.Backend)
		}
		tools = append(tools, draft.Tool{
			Name: localName(d.Name, names), Description: d.Description, Write: true, Notes: append(definitionNotes(d), translated.Notes...),
			Input: translated.Input, Backend: yamlout.Field{Key: "mcp", Value: keys},
		})
	}
	return tools, nil
}

func definitionNotes(d mcptool.Definition) []string {
	notes := []string{"The description and input are the server's words, and the model will read them."}
	if d.Hints.ReadOnly {
		notes = append(notes, "The server says that this only reads. If you know that it does, say effect: read.")
	} else if d.Hints.Idempotent {
		notes = append(notes, "The server says that this is idempotent. If you know that a repeat does no harm, say idempotent: true.")
	}
	if len(d.Output) > 0 {
		notes = append(notes, "It returns: "+compact(d.Output))
	}
	return notes
}

func compact(value json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Compact(&out, value) // the value was decoded from JSON, so this can't fail
	return out.String()
}

// localName returns the tool's name in the config. It adds a hash if the name would be empty or
// reserved, or if replacing the characters that a config forbids would make two names equal.
func localName(name string, all []string) string {
	local := draft.Name(name)
	clashes := local != name && slices.ContainsFunc(all, func(other string) bool { return other != name && draft.Name(other) == local })
	if local != "" && !gate.IsBuiltIn(local) && !clashes {
		return local
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.55s_%x", cmp.Or(local, "tool"), sum[:4])
}
