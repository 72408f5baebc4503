package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
	"time"

	"golang.org/x/text/currency"

	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/messages"
)

// A Template is a compiled text/template. It is safe for concurrent use.
type Template struct {
	source   Source
	template *template.Template
}

var templateError = regexp.MustCompile(`(?s)^template: summary:(\d+): (.*)`)

// CompileTemplate returns a template whose dot holds the names of a scope, or else every
// problem that it finds. A variable in the source must be in the text, or inside a quoted
// string.
func CompileTemplate(source Source, scope Scope) (*Template, []Problem) {
	functions := writer{}.functions()
	functions["show"] = show
	t, err := template.New("summary").Option("missingkey=error").Funcs(functions).Parse(source.marked())
	if err != nil {
		line, what := 0, err.Error()
		if m := templateError.FindStringSubmatch(what); m != nil {
			line, _ = strconv.Atoi(m[1])
			what = m[2]
		}
		return nil, []Problem{{line, source.withNames("it is not a valid template (" + what + "); write a value as {{.args.NAME}}")}}
	}
	if len(t.Templates()) > 1 {
		return nil, []Problem{{Message: "it defines another template; write the text in place"}}
	}
	w := &templateWalker{source: source, scope: scope}
	w.walk(t.Root, true)
	if w.problems != nil {
		return nil, w.problems
	}
	return &Template{source, t}, nil
}

// Text runs the template. A value that is missing or null is an error. The composer, which may
// be nil, is told of each amount and date.
func (t *Template) Text(in Values, c *messages.Composer) (string, error) {
	var b strings.Builder
	own, err := t.template.Clone()
	if err == nil {
		err = own.Option("missingkey=error").Funcs(writer{c}.functions()).Execute(&b, in)
	}
	if err != nil {
		return "", errors.New(t.source.withNames(t.source.Hide(err.Error())))
	}
	return strings.TrimSpace(b.String()), nil
}

// A templateWalker checks a parsed template, and puts its variables' values in.
type templateWalker struct {
	source   Source
	scope    Scope
	problems []Problem
}

// walk visits a node. Dot is the scope if atRoot, and otherwise not known.
func (w *templateWalker) walk(node parse.Node, atRoot bool) {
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
			if name := command.Args[0].String(); name == "money" || name == "amount" {
				w.checkMoney(command, min(i, 1), atRoot)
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
	case *parse.FieldNode, *parse.VariableNode:
		if _, problem := w.shapeOf(n, atRoot); problem != "" {
			w.report(n, problem)
		}
	}
}

func (w *templateWalker) branch(n *parse.BranchNode, atRoot, bodyAtRoot bool) {
	w.walk(n.Pipe, atRoot)
	w.walk(n.List, bodyAtRoot)
	w.walk(n.ElseList, atRoot)
}

// shapeOf returns what is known about a node's value, or else why its path is invalid.
func (w *templateWalker) shapeOf(node parse.Node, atRoot bool) (shape *Shape, problem string) {
	var path []string
	if n, ok := node.(*parse.FieldNode); ok && atRoot {
		path = n.Ident
	} else if n, ok := node.(*parse.VariableNode); ok && n.Ident[0] == "$" {
		path = n.Ident[1:]
	}
	if len(path) == 0 {
		return &Shape{}, ""
	}
	if shape = w.scope.Names[path[0]]; shape == nil {
		return &Shape{}, w.scope.undefinedMessage(path[0])
	}
	for i, name := range path[1:] {
		field, ok := shape.Field(name)
		if !ok {
			return &Shape{}, noFieldMessage(strings.Join(path[:i+1], "."), shape, name, name)
		}
		shape = field
	}
	return shape, ""
}

// checkMoney checks a call of money or of amount.
func (w *templateWalker) checkMoney(call *parse.CommandNode, piped int, atRoot bool) {
	name := call.Args[0].String()
	if given := len(call.Args) - 1 + piped; given != 2 && given != 3 {
		example := map[string]string{"money": ".args.cents", "amount": ".args.total"}[name]
		w.report(call, fmt.Sprintf(`%s takes an amount and a currency; write {{%[1]s %s "USD"}}`, name, example))
		return
	}
	if code, ok := call.Args[len(call.Args)-1].(*parse.StringNode); ok && piped == 0 && len(call.Args) == 3 {
		if _, err := currency.ParseISO(code.Text); err != nil {
			w.report(call, code.Quoted+" is not a known currency; use a code such as USD, or give its decimal places after it")
		} else if _, err := messages.MinorPlaces(code.Text, nil); name == "money" && err != nil {
			w.report(call, err.Error())
		}
	}
	if shape, _ := w.shapeOf(call.Args[1], atRoot); name == "money" && (shape.Decimal || shape.Kind != Number && shape.Kind != Any) {
		w.report(call, fmt.Sprintf("money takes a whole number of minor units, such as cents, and %s is not an integer; "+
			"give it type: integer, or use amount if it is in major units", call.Args[1]))
	}
}

func (w *templateWalker) report(n parse.Node, message string) {
	line := 1 + strings.Count(w.source.marked()[:n.Position()], "\n")
	w.problems = append(w.problems, Problem{line, w.source.withNames(message)})
}

// show is added to the end of each template action. Without it, people would be asked to
// approve "<no value>" or "map[sku:7]".
func show(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errors.New("the value is missing or null")
	case error:
		return "", v
	case string:
		return v, nil
	case time.Time:
		return v.Format(time.RFC3339), nil
	}
	text, err := canon.Marshal(v)
	return string(text), err
}
