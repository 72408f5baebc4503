// Package markdown renders Markdown without changing its prices, ranges and dates.
//
// It departs from CommonMark and GitHub where they would: see inline.go and block.go. The chat's
// markdown.js has the same rules, and testdata/cases.json holds both to them.
package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// shared is what articles and replies have in common.
var shared = goldmark.WithExtensions(
	extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), // a style attribute would break a Content-Security-Policy
	extension.Strikethrough, extension.TaskList, inlineRules{},
)

// Article parses and renders the help centre's articles. It leaves raw HTML and script URLs out of what it renders.
var Article = goldmark.New(shared, goldmark.WithParserOptions(
	parser.WithAutoHeadingID(),
	parser.WithBlockParsers(util.Prioritized(numberedItems{parser.NewListItemParser(), true}, 399)),
))

// reply has no parser for HTML, which therefore stays text. The priorities are goldmark's own.
var reply = goldmark.New(goldmark.WithParser(parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(unlessAmount{parser.NewListParser()}, 300),
		util.Prioritized(numberedItems{parser.NewListItemParser(), false}, 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(unlessAmount{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300),
		util.Prioritized(parser.NewEmphasisParser(), 500),
	),
	parser.WithParagraphTransformers(util.Prioritized(urlDefinitions{}, 100)),
)), shared, goldmark.WithRendererOptions(html.WithHardWraps()))

var safeURL = regexp.MustCompile(`(?i)^(?:https?://|mailto:)`)

// ReplyHTML renders a message of the agent's as the chat does. The result is safe to put in a page
// or a mail: HTML stays text, an image becomes its description, and only http, https and mailto
// links are kept.
func ReplyHTML(message string) string {
	source := []byte(message)
	document := reply.Parser().Parse(text.NewReader(source))
	restrict(document, source)
	var b strings.Builder
	_ = reply.Renderer().Render(&b, source, document) // writing to a Builder can't fail
	return b.String()
}

// restrict replaces the images and unsafe links under parent with their text, and makes all headings small.
func restrict(parent ast.Node, source []byte) {
	for n, next := parent.FirstChild(), ast.Node(nil); n != nil; n = next {
		next = n.NextSibling()
		restrict(n, source)
		switch n := n.(type) {
		case *ast.Heading:
			n.Level = 3
		case *ast.Image:
			unwrap(n)
		case *ast.Link:
			if !safeURL.Match(n.Destination) {
				unwrap(n)
			}
		case *ast.AutoLink:
			if n.AutoLinkType == ast.AutoLinkURL && !safeURL.Match(n.URL(source)) {
				parent.ReplaceChild(parent, n, ast.NewString(n.Label(source)))
			}
		}
	}
}

// unwrap puts a node's children in its place.
func unwrap(n ast.Node) {
	parent := n.Parent()
	for n.HasChildren() {
		parent.InsertBefore(parent, n, n.FirstChild())
	}
	parent.RemoveChild(parent, n)
}
