package markdown

import (
	"bytes"
	"regexp"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// unspaced are the scripts in which no space need follow a word, with their punctuation.
	unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}\p{Thai}\x{3001}-\x{30ff}\x{ff01}-\x{ffef}`

	restOfURL = `[a-zA-Z0-9][^\s\p{Z}<>"\p{Pi}\p{Pf}„…–—،؛؟` + unspaced + `]*`
)

var (
	unspacedChar = regexp.MustCompile(`[` + unspaced + `]`)

	// These match the characters before and after a run of * or ~.
	digits     = regexp.MustCompile(`^\p{Nd}\p{Nd}$`)
	product    = regexp.MustCompile(`^(?:\p{Nd}[\pL(]|[\pL\p{Nd}\p{Sc})%][\p{Nd}\p{Sc}])$`)
	maskedWord = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9@]$`)

	// linkStart matches what a link has before its : or @.
	linkStart = map[byte]*regexp.Regexp{
		':': regexp.MustCompile(`(?:^|[^a-zA-Z])(https?)$`),
		'@': regexp.MustCompile(`[^ -~]([a-zA-Z0-9][a-zA-Z0-9.+-]*)$`),
	}
)

// inlineRules is the extension that adds this file's parsers.
type inlineRules struct{}

func (inlineRules) Extend(m goldmark.Markdown) {
	links := extension.NewLinkifyParser(
		extension.WithLinkifyURLRegexp(regexp.MustCompile(`^https?://`+restOfURL)),
		extension.WithLinkifyWWWRegexp(regexp.MustCompile(`^www\.`+restOfURL)),
	)
	m.Parser().AddOptions(parser.WithInlineParsers(
		util.Prioritized(delimiters{}, 450), // before emphasis and strikethrough
		util.Prioritized(links, 999),
		util.Prioritized(linksInText{links}, 999),
	))
}

// delimiters parses the runs of * and ~ that CommonMark would get wrong, and leaves the rest to goldmark.
type delimiters struct{}

func (delimiters) Trigger() []byte { return []byte("*~") }

func (delimiters) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	n := len(line) - len(bytes.TrimLeft(line, string(line[0])))
	before, after := block.PrecendingCharacter(), ' '
	if n < len(line) {
		after = util.ToRune(line, n)
	}
	neighbours := string([]rune{before, after})
	switch {
	case isLiteral(line[0], n, neighbours):
		block.Advance(n)
		return ast.NewTextSegment(segment.WithStop(segment.Start + n))
	case n == 1 || unicode.IsSpace(before) || unicode.IsSpace(after) || !unspacedChar.MatchString(neighbours):
		return nil
	}
	// CommonMark wants a space outside **注意：**, which these scripts do not write.
	usual := parser.NewEmphasisParser()
	if line[0] == '~' {
		usual = extension.NewStrikethroughParser()
	}
	node := usual.Parse(parent, block, pc)
	if d, ok := node.(*parser.Delimiter); ok {
		d.CanOpen, d.CanClose = true, true
	}
	return node
}

// isLiteral reports whether a run of n times char is text, as in ~$5, 2~4, 2*$5, ****4242 and j***n.
func isLiteral(char byte, n int, neighbours string) bool {
	switch {
	case digits.MatchString(neighbours):
		return true
	case char == '~':
		return n != 2
	}
	return n > 3 || n == 3 && maskedWord.MatchString(neighbours) || n == 1 && product.MatchString(neighbours)
}

// linksInText finds a link that no space comes before, as in 请访问https://shop.example. goldmark
// stops only at punctuation, so this goes back to the link's start from its : or @.
type linksInText struct{ links parser.InlineParser }

func (linksInText) Trigger() []byte { return []byte(":@") }

func (p linksInText) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	const maxStart = 70 // an address has up to 64 bytes before its @
	line, at := block.Position()
	last, ok := parent.LastChild().(*ast.Text)
	if !ok || last.Segment.Stop != at.Start {
		return nil
	}
	before := block.Source()[max(last.Segment.Start, at.Start-maxStart):at.Start]
	m := linkStart[block.Peek()].FindSubmatch(before)
	if m == nil {
		return nil
	}
	start := at.Start - len(m[1])
	block.SetPosition(line, at.WithStart(start))
	link := p.links.Parse(parent, block, pc)
	if link != nil {
		last.Segment = last.Segment.WithStop(start)
	}
	return link
}
