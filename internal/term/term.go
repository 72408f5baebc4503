// Package term shows other people's text on a terminal.
package term

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain keeps text on its line, and from driving the terminal: control and
// direction characters are spelt out.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Lines is Plain for text that keeps its line breaks. Each is followed by indent.
func Lines(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Plain(line)
	}
	return strings.Join(lines, "\n"+indent)
}
