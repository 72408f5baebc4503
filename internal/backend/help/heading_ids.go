package help

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// headingIDs gives the headings of one page their IDs, and counts the uses of each. Goldmark's own
// IDs leave out all letters beyond ASCII, which breaks a link such as #rückgabe.
type headingIDs map[string]int

// Generate returns the ID of the next heading.
func (used headingIDs) Generate(heading []byte, _ ast.NodeKind) []byte {
	id := cmp.Or(strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit):
			return unicode.ToLower(r)
		case unicode.IsSpace(r), r == '-', r == '_':
			return '-'
		}
		return -1
	}, strings.TrimSpace(string(heading))), "heading")
	if used[id]++; used[id] > 1 {
		return fmt.Appendf(nil, "%s-%d", id, used[id]-1)
	}
	return []byte(id)
}

// Put records an ID that was written in the article.
func (used headingIDs) Put(id []byte) { used[string(id)]++ }
