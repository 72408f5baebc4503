package markdown

import (
	"regexp"
	"strconv"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var (
	amountLine     = regexp.MustCompile(`^ *(?:[+>] *[\d\p{Sc}]|\d{4,}[.)])`)
	itemNumber     = regexp.MustCompile(`^\s*(\d+)[.)]`)
	definitionLine = regexp.MustCompile(`(?i)^ *\[[^\]]+\]:\s*<?(?:https?://|mailto:)`)
)

// unlessAmount starts no list or quotation at a line such as "+ $5 postage", "> 50 €" or "2026. Then".
type unlessAmount struct{ parser.BlockParser }

func (p unlessAmount) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	_, inList := pc.LastOpenedBlock().Node.(*ast.List) // the list's parser has state to clear there
	if line, _ := reader.PeekLine(); !inList && amountLine.Match(line) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// numberedItems gives each item of a list the number that was written, since "3. Mai" and
// "10. Mai" are not items 3 and 4.
type numberedItems struct {
	parser.BlockParser
	countRepeats bool // whether 1, 1, 1 means 1, 2, 3
}

func (p numberedItems) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := p.BlockParser.Open(parent, reader, pc)
	if list, ok := parent.(*ast.List); ok && item != nil {
		if m := itemNumber.FindSubmatch(line); m != nil && (!p.countRepeats || string(m[1]) != strconv.Itoa(list.Start)) {
			item.SetAttributeString("value", m[1])
		}
	}
	return item, state
}

// urlDefinitions reads a link's definition only if it has a URL, so that "[Total]: $20" does not vanish.
type urlDefinitions struct{}

func (urlDefinitions) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if lines := node.Lines(); lines.Len() > 0 {
		if first := lines.At(0); definitionLine.Match(first.Value(reader.Source())) {
			parser.LinkReferenceParagraphTransformer.Transform(node, reader, pc)
		}
	}
}
