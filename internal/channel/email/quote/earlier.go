package quote

import (
	"index/suffixarray"
	"regexp"
	"strings"
	"unicode"
)

// minFragment is how many bytes of letters a part of a line needs to count as a quote. A shorter
// text, such as "yes", can be an answer although an earlier message contains it.
const minFragment = 24

// keepUnknown gives the sender every quoted line that is in no earlier message.
func keepUnknown(lines []string, roles []role, earlier []string) {
	whole := map[string]bool{}
	var all []byte
	for _, message := range earlier {
		for line := range strings.Lines(message) {
			line = letters(line)
			whole[line] = true
			all = append(all, line...)
		}
		all = append(all, 0)
	}
	index := suffixarray.New(all)
	contains := func(s string) bool { return len(s) >= minFragment && index.Lookup([]byte(s), 1) != nil }

	previous := "" // a mail program may have wrapped a line, and left a short end
	for i, line := range lines {
		if roles[i] != quoted {
			previous = ""
			continue
		}
		s := letters(line)
		if s != "" && !whole[s] && !contains(s) && !contains(previous+s) {
			roles[i] = own
		}
		previous = s
	}
}

var addedLink = regexp.MustCompile(`<(https?|mailto):[^<>\s]*>`)

// letters removes what mail programs change when they quote: spaces, punctuation and link targets.
func letters(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.So) {
			return r
		}
		return -1
	}, addedLink.ReplaceAllString(line, ""))
}
