package mask

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSeparator is the most characters between two groups of one number, as in " - ".
const maxSeparator = 3

// A group is an unbroken series of digits.
type group struct {
	span
	digits    []byte // in ASCII
	separator string // what joins it to the previous group, or "" if they are not parts of one number
}

// digitGroups returns the groups of digits that are not in a URL.
func digitGroups(text string) (groups []group) {
	var links [][]int
	for i, r := range text {
		d, ok := asciiDigit(r)
		if !ok {
			continue
		}
		if links == nil {
			links = append(link.FindAllStringIndex(text, -1), []int{len(text), len(text)})
		}
		for links[0][1] <= i {
			links = links[1:]
		}
		if links[0][0] <= i {
			continue
		}
		if n := len(groups); n == 0 {
			groups = append(groups, group{span: span{start: i}})
		} else if gap := text[groups[n-1].end:i]; gap != "" {
			groups = append(groups, group{span: span{start: i}, separator: asSeparator(gap)})
		}
		g := &groups[len(groups)-1]
		g.digits, g.end = append(g.digits, d), i+utf8.RuneLen(r)
	}
	return groups
}

// asciiDigit converts a digit that is ASCII, full-width, Arabic, Persian, Devanagari, Bengali or Thai.
func asciiDigit(r rune) (byte, bool) {
	if unicode.IsDigit(r) {
		for _, zero := range "0０٠۰०০๐" {
			if zero <= r && r <= zero+9 {
				return byte('0' + r - zero), true
			}
		}
	}
	return 0, false
}

// asSeparator returns gap if it can stand between the groups of a card number, and otherwise "".
func asSeparator(gap string) string {
	other := func(r rune) bool {
		// A Japanese keyboard gives ー or − for the hyphen key.
		return !unicode.IsSpace(r) && !unicode.In(r, unicode.Pd, unicode.Cf) && !strings.ContainsRune("./_·．／・ーｰ−", r)
	}
	if utf8.RuneCountInString(gap) > maxSeparator || strings.ContainsFunc(gap, other) {
		return ""
	}
	return gap
}

func countDigits(groups []group) (n int) {
	for _, g := range groups {
		n += len(g.digits)
	}
	return n
}

// beforeLastDigits returns where the digits that are kept begin, in a number that ends at end.
func beforeLastDigits(text string, end int) int {
	for range keptDigits {
		end = strings.LastIndexFunc(text[:end], unicode.IsDigit)
	}
	return end
}
