package help

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// This file splits text into the terms that are indexed and searched for. SQLite would treat a
// Chinese sentence as one word, and would remove only Latin accents.

const maxQueryWords = 64

// unspaced are the scripts that put no space between words or, as in Korean,
// before their endings.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

var (
	unspacedRun = regexp.MustCompile(`[` + unspaced + `]+`)

	// Letters that people type in a simpler form, and that Unicode does not decompose.
	plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

	// The accents of Latin, Greek and Cyrillic, and Arabic's hamza. The marks of other scripts are parts of letters.
	accents = regexp.MustCompile(`[\x{300}-\x{36f}\x{653}-\x{655}]`)

	// The vowel marks of Hebrew and Arabic, accents that join no letter, and invisible characters.
	ignoredMarks = regexp.MustCompile(`[\x{ad}\x{300}-\x{36f}\x{591}-\x{5bd}\x{5c1}\x{5c2}\x{640}\x{64b}-\x{65f}\x{200c}\x{200d}\x{2060}\x{fe00}-\x{fe0f}]`)
)

// splitWords returns the words of a text, in lower case. In a script without spaces, each pair of
// characters is a word. If singles is set, each Chinese character is a word too.
func splitWords(text string, singles bool) (all []string) {
	for word := range strings.FieldsFuncSeq(normalize(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		chars := []rune(word)
		if len(chars) == 1 || chars[0] <= unicode.MaxASCII || !unspacedRun.MatchString(word) {
			all = append(all, word)
			continue
		}
		for i, char := range chars {
			if i > 0 {
				all = append(all, string(chars[i-1:i+1]))
			}
			if singles && unicode.Is(unicode.Han, char) {
				all = append(all, string(char))
			}
		}
	}
	return all
}

func isASCII(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
}

// normalize makes text lower case and removes its optional marks. It also puts spaces around each
// run of an unspaced script.
func normalize(text string) string {
	fields := strings.Fields(text)
	for i, word := range fields {
		if !isASCII(word) { // ASCII words need none of this slow work
			word = ignoredMarks.ReplaceAllString(norm.NFKC.String(word), "")
			word = unspacedRun.ReplaceAllString(word, " $0 ")
		}
		fields[i] = strings.ToLower(word)
	}
	return strings.Join(fields, " ")
}

func withoutAccents(word string) string {
	if isASCII(word) {
		return word
	}
	return norm.NFC.String(plainLetters.Replace(accents.ReplaceAllString(norm.NFD.String(word), "")))
}

// ftsQuery returns an FTS5 query for any of a question's words in any of the languages, or "" if it
// has none. A term holds no punctuation and is quoted, so it is never syntax.
func ftsQuery(question string, languages []stemmer) string {
	var asked, quoted []string
	for _, word := range splitWords(question, false) {
		if len(asked) < maxQueryWords && !slices.Contains(stopWords["en"], word) && !slices.Contains(asked, word) {
			asked = append(asked, word)
		}
	}
	for _, word := range asked {
		for _, s := range languages {
			if !slices.Contains(stopWords[s], withoutAccents(word)) {
				for _, term := range s.terms(word) {
					quoted = append(quoted, `"`+term+`"`)
				}
			}
		}
	}
	slices.Sort(quoted)
	return strings.Join(slices.Compact(quoted), " OR ")
}
