package config

import (
	"errors"
	"fmt"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/config/expr"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/messages"
)

func (l *loader) locale(n *node) string {
	tag := l.nonEmptyText(n)
	locale, err := messages.ParseLocale(tag)
	if tag != "" && err != nil {
		l.report(n.line, "locale can't be %q; use a language tag, such as de or pt-BR", n.text)
	}
	return locale
}

// byLanguage returns the entries of a mapping whose keys are language tags, each under its tag's usual form.
func (l *loader) byLanguage(n *node) map[string]*node {
	entries := map[string]*node{}
	for i, entry := range l.entries(n) {
		switch tag, err := messages.ParseLocale(entry.name); {
		case i == messages.MaxLanguages:
			l.report(entry.keyLine, "%s has more than %d languages; remove some", n.name, messages.MaxLanguages)
			return entries
		case err != nil:
			l.report(entry.keyLine, "a language of %s %v; if this is text that has a colon or starts with {, put it in quotes", n.name, err)
		case entries[tag] != nil:
			l.report(entry.keyLine, "%s is given twice; remove this one, or the one on line %d", tag, entries[tag].keyLine)
		default:
			entries[tag] = entry
		}
	}
	return entries
}

// messages reads a team's own lines, which may include titles for its tools.
func (l *loader) messages(n *node, tools []okaygate.Tool) map[string]map[string]string {
	if n == nil {
		return nil
	}
	byName := gate.Tools{}
	for _, tool := range tools {
		byName[sealed.Unwrap(tool).Name] = sealed.Unwrap(tool)
	}
	all, arguments := map[string]map[string]string{}, byName.Arguments()
	for tag, language := range l.byLanguage(n) {
		all[tag] = map[string]string{}
		for _, entry := range l.entries(language) {
			line := l.nonEmptyText(entry)
			if err := messages.CheckLine(entry.name, line, arguments); line != "" && err != nil {
				l.report(entry.keyLine, "%v", err)
			}
			all[tag][entry.name] = line
		}
	}
	return all
}

// A wording is a summary or a reason: one template, or one for each of some languages.
type wording struct {
	place      string
	only       *template
	byLanguage map[string]*template
}

// wording compiles a node. It returns nil if the node is absent or empty.
func (l *loader) wording(n *node, scope expr.Scope) *wording {
	if n == nil || n.kind != mapping {
		if t := l.template(n, scope); t != nil {
			return &wording{place: t.place, only: t}
		}
		return nil
	}
	if len(n.children) == 0 {
		l.report(n.keyLine, "%s is empty; give it a value", n.name)
	}
	w := &wording{place: l.place(n), byLanguage: map[string]*template{}}
	for tag, entry := range l.byLanguage(n) {
		named := *entry
		named.name = n.name + " in " + tag
		w.byLanguage[tag] = l.template(&named, scope)
	}
	return w
}

// text returns what staff read, and gives the composer the rest. A language whose template fails is left out.
func (w *wording) text(in expr.Values, c *messages.Composer) (string, error) {
	if w.only != nil {
		return w.only.Text(in, c)
	}
	texts := map[string]string{}
	var errs []error
	for tag, t := range w.byLanguage {
		if text, err := t.Text(in, c); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", t.place, err))
		} else {
			texts[tag] = text
		}
	}
	if len(texts) == 0 {
		return "", errors.Join(errs...)
	}
	c.Report(errors.Join(errs...))
	return c.Translated(texts), nil
}
