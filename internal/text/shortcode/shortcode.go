// Package shortcode makes the codes that okaygate mails to people, and finds them in text.
//
// A code is nine consonants in three groups, so that it is easy to type and spells no word. The
// last two are check letters. By those, a code can be told from other text without knowing which were issued.
package shortcode

import (
	"crypto/rand"
	"math/big"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	alphabet = "BCDFGHJKLMNPQRSTVWXZ"
	random   = 7 // letters, which is about 30 bits
	length   = random + 2
)

// Masked is what [Mask] leaves in place of a code.
const Masked = "•••-•••-•••"

// New returns a random code, in the form in which it is shown.
func New() string {
	letters := make([]byte, random)
	for i := range letters {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // this reader never fails
		letters[i] = alphabet[n.Int64()]
	}
	return show(string(letters) + checkLetters(string(letters)))
}

func show(letters string) string { return letters[:3] + "-" + letters[3:6] + "-" + letters[6:] }

func checkLetters(letters string) string {
	const base = len(alphabet)
	sum := 1
	for i := range len(letters) {
		sum = (23*sum + strings.IndexByte(alphabet, letters[i])) % (base * base)
	}
	return string([]byte{alphabet[sum/base], alphabet[sum%base]})
}

// Parse reads a code as a person typed it, in any letter case or width and with any separators.
// It returns the code as [New] did, or false if the text can't be a code.
func Parse(typed string) (string, bool) {
	letters := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Lu, unicode.Ll, unicode.Nd) {
			return unicode.ToUpper(r)
		}
		return -1
	}, width.Fold.String(typed))
	if len(letters) != length || strings.Trim(letters, alphabet) != "" || checkLetters(letters[:random]) != letters[random:] {
		return "", false
	}
	return show(letters), true
}

// candidate allows for what mail programs put between the groups when they wrap and quote a line.
var candidate = func() *regexp.Regexp {
	group := "[" + alphabet + width.Widen.String(alphabet) + "]{3}"
	const gap = `[\s\pZ\p{Pd}\p{Cf}>_.ー−]{0,16}`
	return regexp.MustCompile(`(?i)(?:^|[^a-z0-9])(` + group + gap + group + gap + group + `)(?:$|[^a-z0-9])`)
}()

// Mask replaces each code in a text with [Masked].
func Mask(text string) string {
	var masked strings.Builder
	for {
		match := candidate.FindStringSubmatchIndex(text)
		if match == nil {
			return masked.String() + text
		}
		start, end := match[2], match[3]
		if _, ok := Parse(text[start:end]); ok {
			masked.WriteString(text[:start] + Masked)
		} else {
			end = start + 1 // its last groups may be the first of a code
			masked.WriteString(text[:end])
		}
		text = text[end:]
	}
}
