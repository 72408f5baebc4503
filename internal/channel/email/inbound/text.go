package inbound

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// toUTF8 reads a text as Windows-1252, unless most of its characters outside ASCII are valid UTF-8.
func toUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	balance := 0
	for _, r := range s {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	if balance > 0 {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	s, _ = charmap.Windows1252.NewDecoder().String(s) // it accepts every byte
	return s
}

// clean ends lines with "\n", and removes other control characters.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\r':
			return '\n'
		case r == '\t':
			return r
		case unicode.IsSpace(r) && r != '\u3000':
			return ' '
		case unicode.IsControl(r), r == '\ufeff':
			return -1
		}
		return r
	}, strings.ReplaceAll(toUTF8(s), "\r\n", "\n"))
}

// oneLine makes a line of at most limit characters, with none that reverse the text around them.
func oneLine(s string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(clean(s), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " "))
	return string(runes[:min(len(runes), limit)])
}

// unflow joins the lines that format=flowed (RFC 3676) has wrapped.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open := -1 // the quote depth of a line that continues
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimLeft(line, ">")
		depth := len(line) - len(content)
		content = strings.TrimPrefix(content, " ")
		if depth != open || content == "-- " {
			out.WriteByte('\n')
			if depth > 0 {
				out.WriteString(line[:depth] + " ")
			}
		}
		open = -1
		if strings.HasSuffix(content, " ") && content != "-- " {
			if open = depth; deleteSpace {
				content = content[:len(content)-1]
			}
		}
		out.WriteString(content)
	}
	return out.String()
}
