package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/near"
)

// A misspelt path would watch nothing. A record has no schema, and may leave a
// field out, so a path counts as misspelt only if it is missing where a field
// with nearly its name is there, and is not watched.

// checkWatch compares a write's watched paths with the fields that the config
// names elsewhere.
func (l *loader) checkWatch(t *tool) {
	watch := l.items(t.at["subject"].child("watch"))
	for _, item := range watch {
		if meant, ok := misspelt(l.words(item), t.watch, t.named); ok {
			l.report(item.line, "watch has %s, which the config names nowhere else; write %s, or watch both if the record has both", item.text, meant)
		}
	}
}

// reviewMisspelt has a write reviewed if its subject shows a watched path to be misspelt.
func reviewMisspelt(watch []string, rules func(gate.Request) (gate.Rule, error)) func(gate.Request) (gate.Rule, error) {
	if len(watch) == 0 {
		return rules
	}
	return func(r gate.Request) (gate.Rule, error) {
		rule, err := rules(r)
		if err != nil || rule.Then == gate.Deny {
			return rule, err
		}
		subject, _ := r.Subject.(json.RawMessage)
		fields := pathsIn(subject)
		for _, path := range watch {
			if meant, ok := misspelt(path, watch, fields); ok {
				rule.Then, rule.Confirm = gate.Review, rule.Confirm || rule.Then == gate.Confirm
				rule.Quorum = cmp.Or(rule.Quorum, 1)
				rule.Reason = strings.TrimSpace(fmt.Sprintf(
					"%s The config watches %s, which the record lacks, and not %s, so a change may go unseen. It should watch that, or both.", rule.Reason, path, meant))
			}
		}
		return rule, nil
	}
}

// misspelt returns the field that a watched path seems meant to be or to pass through.
func misspelt(path string, watch, fields []string) (meant string, ok bool) {
	if slices.Contains(watch, gate.WholeSubject) {
		return "", false
	}
	parent := ""
	for name := range strings.SplitSeq(path, ".") {
		names := under(parent, fields)
		if slices.Contains(names, name) {
			parent += name + "."
			continue
		}
		watched := under(parent, watch)
		meant, ok = near.Find(name, slices.DeleteFunc(names, func(n string) bool { return slices.Contains(watched, n) }))
		return parent + meant, ok
	}
	return "", false
}

// under lists the names that follow a parent, such as "" or "items.", in dotted paths.
func under(parent string, paths []string) (names []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, parent); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pathsIn lists the dotted paths of a JSON value, through lists.
func pathsIn(document json.RawMessage) (paths []string) {
	var walk func(parent string, value any)
	walk = func(parent string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(parent, item)
			}
		case map[string]any:
			for name, field := range value {
				paths = append(paths, parent+name)
				walk(parent+name+".", field)
			}
		}
	}
	var value any
	_ = json.Unmarshal(document, &value) // a number that does not fit is skipped, and only names matter
	walk("", value)
	return paths
}
