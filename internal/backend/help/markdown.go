package help

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"

	"github.com/okaygate/okaygate/internal/text/markdown"
)

const (
	maxSectionBytes = 2000
	maxTitleChars   = 150
)

// A section is the text under one heading, or a piece of it.
type section struct {
	article *article
	Heading string `json:"heading,omitzero"` // preceded by its parent headings
	Text    string `json:"text"`
}

// splitSections returns an article's first heading and its sections. There is always at least
// one section, and none has more than limit bytes of text.
func splitSections(source string, limit int) (first string, sections []section) {
	var parents [6]string // by level
	start := 0
	endSection := func(end int) {
		heading := oneLine(strings.Join(slices.DeleteFunc(slices.Clone(parents[:]), func(h string) bool { return h == "" }), " > "))
		for _, piece := range splitText(source[start:end], limit) {
			sections = append(sections, section{Heading: heading, Text: piece})
		}
	}
	raw := []byte(source)
	for n := markdown.Article.Parser().Parse(text.NewReader(raw)).FirstChild(); n != nil; n = n.NextSibling() {
		h, ok := n.(*ast.Heading)
		if !ok || h.Lines().Len() == 0 {
			continue
		}
		from, to := headingRange(h, source)
		endSection(from)
		start = to
		clear(parents[h.Level-1:])
		title := oneLine(plainText(h, raw))
		if first == "" {
			if first = title; h.Level == 1 {
				continue // a title is above every section, so it does not help to tell them apart
			}
		}
		parents[h.Level-1] = title
	}
	if endSection(len(source)); sections == nil {
		sections = []section{{}}
	}
	return first, sections
}

// headingRange returns the byte range of the whole lines that a heading is on.
func headingRange(h *ast.Heading, source string) (from, to int) {
	pastLine := func(at int) int {
		line, _, _ := strings.Cut(source[at:], "\n")
		return min(at+len(line)+1, len(source))
	}
	textStart := h.Lines().At(0).Start
	from, to = strings.LastIndexByte(source[:textStart], '\n')+1, pastLine(h.Lines().At(h.Lines().Len()-1).Start)
	if underlined := !strings.Contains(source[from:textStart], "#"); underlined {
		to = pastLine(to)
	}
	return from, to
}

func plainText(n ast.Node, source []byte) string {
	var b strings.Builder
	walk(n, func(n ast.Node) {
		if t, ok := n.(*ast.Text); ok {
			b.Write(t.Value(source))
			if t.SoftLineBreak() {
				b.WriteByte(' ')
			}
		}
	})
	return html.UnescapeString(string(util.UnescapePunctuations([]byte(b.String()))))
}

func walk(root ast.Node, f func(ast.Node)) {
	f(root)
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		walk(n, f)
	}
}

func oneLine(s string) string {
	return fmt.Sprintf("%.*s", maxTitleChars, strings.Join(strings.Fields(s), " "))
}

// splitText splits text into pieces of at most limit bytes. Each piece ends at the strongest
// break in its second half.
func splitText(text string, limit int) (all []string) {
	limit = max(limit, utf8.UTFMax)
	for text = strings.TrimSpace(text); len(text) > limit; {
		end := limit
		for !utf8.RuneStart(text[end]) {
			end--
		}
		for _, separator := range []string{"\n\n", "\n", ". ", "。", " "} {
			if i := strings.LastIndex(text[:end], separator); i > limit/2 {
				end = i + len(separator)
				break
			}
		}
		all, text = append(all, strings.TrimSpace(text[:end])), strings.TrimSpace(text[end:])
	}
	if text != "" {
		all = append(all, text)
	}
	return all
}
