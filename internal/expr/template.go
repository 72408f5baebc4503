package expr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
	"time"

	"golang.org/x/text/currency"

	"github.com/okaygate/okaygate/internal/canon"
)

// A Template is a compiled text/template. It is safe for concurrent use.
type Template struct {
	source   Source
	template *template.Template
}

var templateError = regexp.MustCompile(`(?s)^template: summary:(\d+): (.*)`)

// CompileTemplate returns a template whose dot holds the names of a scope, or
// else every mistake that it finds. A variable of the source is text, or part
// of a quoted string.
func CompileTemplate(source Source, scope Scope) (*Template, []Mistake) {
	functions := template.FuncMap{"money": money, "show": show}
	t, err := template.New("summary").Option("missingkey=error").Funcs(functions).Parse(source.marked())
	if err != nil {
		line, what := 0, err.Error()
		if m := templateError.FindStringSubmatch(what); m != nil {
			line, _ = strconv.Atoi(m[1])
			what = m[2]
		}
		return nil, []Mistake{{line, source.withNames("it is not a valid template (" + what + "); write a value as {{.args.NAME}}")}}
	}
	if len(t.Templates()) > 1 {
		return nil, []Mistake{{Words: "it defines another template; write the text in place"}}
	}
	w := &templateWalk{source: source, scope: scope}
	w.walk(t.Root, true)
	if w.mistakes != nil {
		return nil, w.mistakes
	}
	return &Template{source, t}, nil
}

// Text runs the template. A value that is missing or null is an error.
func (t *Template) Text(in Values) (string, error) {
	var b strings.Builder
	if err := t.template.Execute(&b, in); err != nil {
		return "", errors.New(t.source.withNames(t.source.Hide(err.Error())))
	}
	return strings.TrimSpace(b.String()), nil
}

// A templateWalk checks a parsed template, and puts its variables' values in.
type templateWalk struct {
	source   Source
	scope    Scope
	mistakes []Mistake
}

// walk visits a node. Dot is the scope if atRoot, and otherwise not known.
func (w *templateWalk) walk(node parse.Node, atRoot bool) {
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			for _, child := range n.Nodes {
				w.walk(child, atRoot)
			}
		}
	case *parse.TextNode:
		n.Text = []byte(w.source.withValues(string(n.Text)))
	case *parse.StringNode:
		n.Text = w.source.withValues(n.Text)
	case *parse.ActionNode:
		w.walk(n.Pipe, atRoot)
		if len(n.Pipe.Decl) == 0 {
			n.Pipe.Cmds = append(n.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("show")}})
		}
	case *parse.PipeNode:
		for i, command := range n.Cmds {
			for _, arg := range command.Args {
				w.walk(arg, atRoot)
			}
			if command.Args[0].String() == "money" {
				w.checkMoney(command, min(i, 1))
			}
		}
	case *parse.ChainNode:
		w.walk(n.Node, atRoot)
	case *parse.IfNode:
		w.branch(&n.BranchNode, atRoot, atRoot)
	case *parse.RangeNode:
		w.branch(&n.BranchNode, atRoot, false)
	case *parse.WithNode:
		w.branch(&n.BranchNode, atRoot, false)
	case *parse.TemplateNode:
		w.report(n, "it calls another template; write the text in place")
	case *parse.FieldNode:
		if atRoot {
			w.checkPath(n, n.Ident)
		}
	case *parse.VariableNode:
		if n.Ident[0] == "$" && len(n.Ident) > 1 {
			w.checkPath(n, n.Ident[1:])
		}
	}
}

func (w *templateWalk) branch(n *parse.BranchNode, atRoot, bodyAtRoot bool) {
	w.walk(n.Pipe, atRoot)
	w.walk(n.List, bodyAtRoot)
	w.walk(n.ElseList, atRoot)
}

func (w *templateWalk) checkPath(n parse.Node, path []string) {
	shape := w.scope.Names[path[0]]
	if shape == nil {
		w.report(n, w.scope.noName(path[0]))
		return
	}
	for i, name := range path[1:] {
		field, ok := shape.Field(name)
		if !ok {
			w.report(n, noField(strings.Join(path[:i+1], "."), shape, name, name))
			return
		}
		shape = field
	}
}

func (w *templateWalk) checkMoney(call *parse.CommandNode, piped int) {
	if given := len(call.Args) - 1 + piped; given != 2 && given != 3 {
		w.report(call, `money takes an amount and a currency; write {{money .args.cents "USD"}}`)
	} else if code, ok := call.Args[len(call.Args)-1].(*parse.StringNode); ok && piped == 0 && len(call.Args) == 3 {
		if _, err := currency.ParseISO(code.Text); err != nil {
			w.report(call, code.Quoted+" is not a known currency; use a code such as USD, or give its decimal places after it")
		}
	}
}

func (w *templateWalk) report(n parse.Node, words string) {
	line := 1 + strings.Count(w.source.marked()[:n.Position()], "\n")
	w.mistakes = append(w.mistakes, Mistake{line, w.source.withNames(words)})
}

// show ends each action. Without it, people would be asked to approve
// "<no value>" or "map[sku:7]".
func show(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errors.New("the value is missing or null")
	case string:
		return v, nil
	case time.Time:
		return v.Format(time.RFC3339), nil
	}
	text, err := canon.Marshal(v)
	return string(text), err
}
