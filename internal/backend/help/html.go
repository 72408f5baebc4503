package help

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"github.com/okaygate/okaygate/internal/text/markdown"
)

// withoutHTML replaces any HTML outside code with its text. So the model reads what the page
// shows, and neither contains the author's comments.
func withoutHTML(source string) string {
	var b strings.Builder
	done := 0
	replace := func(from, to int, with string) {
		if from >= done { // otherwise it is inside a comment that was already removed
			b.WriteString(source[done:from] + with)
			done = to
		}
	}
	walk(markdown.Article.Parser().Parse(text.NewReader([]byte(source))), func(n ast.Node) {
		switch n := n.(type) {
		case *ast.HTMLBlock:
			from, to := n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop
			if n.HasClosure() {
				to = n.ClosureLine.Stop
			}
			// A blank line ends most blocks, even in the middle of a comment.
			open := strings.LastIndex(source[from:to], "<!--") > strings.LastIndex(source[from:to], "-->")
			if end := strings.Index(source[to:], "-->"); open && end >= 0 {
				to += end + len("-->")
			}
			replace(from, to, textOfHTML(source[from:to])+"\n")
		case *ast.RawHTML:
			from, to := n.Segments.At(0).Start, n.Segments.At(n.Segments.Len()-1).Stop
			z := html.NewTokenizer(strings.NewReader(source[from:to]))
			z.Next()
			replace(from, to, tagReplacement(tagName(z)))
		case *ast.LinkReferenceDefinition: // as in [//]: # (a comment)
			if slices.Contains([]string{"", "#"}, string(n.Destination)) && n.Title != nil {
				replace(n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop, "")
			}
		}
	})
	return b.String() + source[done:]
}

// inlineTags can be inside a word or a number.
var inlineTags = strings.Fields("a abbr b bdi bdo big cite code data dfn em font i ins kbd mark q samp small span strong sub sup time tt u var wbr")

// tagReplacement returns the text that stands for a tag. Without it, an old price would look
// current, $19<sup>99</sup> would be $1999, and the figures in two cells or paragraphs would be one.
func tagReplacement(name string) string {
	switch name {
	case "del", "/del", "s", "/s", "strike", "/strike":
		return "~~"
	case "td", "th":
		return " | "
	case "li":
		return " • "
	case "sup":
		return "^"
	}
	if name == "" || slices.Contains(inlineTags, strings.TrimPrefix(name, "/")) {
		return ""
	}
	return " "
}

// tagName returns the name of the tokenizer's current tag. The name of an end tag starts with /.
func tagName(z *html.Tokenizer) string {
	token := z.Token()
	switch token.Type {
	case html.StartTagToken, html.SelfClosingTagToken:
		return token.Data
	case html.EndTagToken:
		return "/" + token.Data
	}
	return ""
}

// textOfHTML returns one paragraph, or one for each row of a table. It leaves entities as they are,
// since Markdown has them too.
func textOfHTML(markup string) string {
	var rows []string
	var row strings.Builder
	endRow := func() {
		rows = append(rows, strings.Join(strings.Fields(row.String()), " "))
		row.Reset()
	}
	hidden := false
	for z := html.NewTokenizer(strings.NewReader(markup)); ; {
		switch z.Next() {
		case html.ErrorToken:
			endRow()
			return strings.Join(rows, "\n\n")
		case html.TextToken:
			if !hidden {
				row.Write(z.Raw())
			}
		default:
			name := tagName(z)
			hidden = name == "script" || name == "style"
			if row.WriteString(tagReplacement(name)); name == "/tr" {
				endRow()
			}
		}
	}
}
