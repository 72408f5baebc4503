// Package mask hides secrets in text that people type.
package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// dot takes the place of a hidden digit. Unlike *, it means nothing in Markdown.
const dot = "•"

const (
	minDigits, maxDigits = 12, 19
	keptDigits           = 4
	phoneDigits          = 7  // a phone number has at least so many, so no card starts among them
	lookAround           = 80 // how many bytes beside a number are searched for its label, expiry date or CVC
)

const (
	expiry   = `\p{Nd}{1,2} ?[/／.-] ?\p{Nd}{2}(?:\p{Nd}{2})?`
	codeName = `(?i:cv[cv]2?|ccv|csc|cid|security code|prüf(?:nummer|ziffer)|cryptogramme|código de seguridad|código de segurança|codice di sicurezza|セキュリティー?コード)`
)

var (
	link        = regexp.MustCompile(`(?i)(?:https?://|www\.)[!-~]+`)
	startsDated = regexp.MustCompile(`^\s*` + expiry)

	// cvc matches from the end of a card number. Without a name, a code must follow the expiry date or end the line.
	cvc = regexp.MustCompile(`^(?:(?s:.*?)` + codeName + `\P{Nd}{0,8}(\p{Nd}{3,4})(?:\P{Nd}|$)` +
		`|\P{Nd}{1,20}(?:` + expiry + `|[01]\d{3})[\s\p{Z},|/]+(\p{Nd}{3,4})(?:\P{Nd}|$)` +
		`|[\s\p{Z},|/]+(\p{Nd}{3})(?: *(?:\n|$)|[\s,|]+` + expiry + `))`)

	// idPrefix matches the start of an identifier, as in ORD-, ch_ or 1Z99A, unless cardPrefix does.
	idPrefix   = regexp.MustCompile(`(?:\b[A-Z]+-?|[A-Za-z]_|\d[A-Za-z]+-?)$`)
	cardPrefix = regexp.MustCompile(`(?i)(?:card|visa|amex|\b(?:cc|cb|mc|jcb|pan|no|nr)|number)[-_]?$`)
	ibanPrefix = regexp.MustCompile(`\b[A-Z]{2}$`)
)

// Cards replaces all but the last four digits of each payment card number with dots, and likewise
// a CVC that follows one. The result has as many characters as text, and takes linear time.
//
// A card number has 12 to 19 digits, a length and prefix that a card network issues, and a valid
// Luhn sum. Digits in a URL, after a +, or in an identifier or IBAN are left alone.
func Cards(text string) string {
	groups := digitGroups(text)
	var hidden []span
	for i := 0; i < len(groups); {
		n := 1
		for i+n < len(groups) && groups[i+n].separator != "" {
			n++
		}
		hidden = append(hidden, cardsInRun(text, groups[i:i+n])...)
		i += n
	}
	if len(hidden) == 0 {
		return text
	}
	return hide(text, hidden)
}

// A span is a range of bytes.
type span struct{ start, end int }

// cardsInRun returns what to hide in a run of groups that only separators divide.
func cardsInRun(text string, run []group) (hidden []span) {
	for i, fresh := notCards(text, run), true; i < len(run); {
		n := cardAt(text, run, i, fresh)
		if fresh = n > 0; !fresh {
			i++
			continue
		}
		card := span{run[i].start, run[i+n-1].end}
		hidden = append(hidden, span{card.start, beforeLastDigits(text, card.end)})
		if m := cvc.FindStringSubmatchIndex(after(text, card.end)); m != nil {
			at := 2 + slices.IndexFunc(m[2:], func(offset int) bool { return offset >= 0 })
			hidden = append(hidden, span{card.end + m[at], card.end + m[at+1]})
		}
		i += n
	}
	return hidden
}

// notCards returns how many groups at the start of a run belong to a phone number, an IBAN or an identifier.
func notCards(text string, run []group) (n int) {
	if countDigits(run) < minDigits {
		return len(run)
	}
	before := text[max(0, run[0].start-lookAround):run[0].start]
	switch {
	case strings.HasSuffix(before, "+"), strings.HasSuffix(before, "＋"):
		for digits := 0; n < len(run) && digits < phoneDigits; n++ {
			digits += len(run[n].digits)
		}
	case len(run[0].digits) == 2 && ibanPrefix.MatchString(before):
		for n = 1; n < len(run) && len(run[n].digits) == 4 && run[n].separator == " "; {
			n++
		}
	case idPrefix.MatchString(before) && !cardPrefix.MatchString(before):
		for n = 1; n < len(run) && run[n].separator == "-"; {
			n++
		}
	}
	return n
}

// cardAt returns how many groups the card number that starts at run[i] has, or 0 if none starts there.
// It takes the shortest, since what follows is more often a CVC than the rest of a longer number.
// With fresh, the groups before i are known to be something else.
func cardAt(text string, run []group, i int, fresh bool) int {
	digits := make([]byte, 0, maxDigits)
	for j := i; j < len(run) && len(digits)+len(run[j].digits) <= maxDigits; j++ {
		if digits = append(digits, run[j].digits...); !issued(digits) || !luhn(digits) {
			continue
		}
		card := run[i : j+1]
		sloppy := len(card) == len(run) && (len(digits) == 15 || len(digits) == 16)
		if (sloppy || usualGrouping(card)) && (fresh || !insideLongerNumber(text, run, i, j)) {
			return len(card)
		}
	}
	return 0
}

// usualGrouping reports whether groups are divided as cards are printed or dictated.
func usualGrouping(card []group) bool {
	first, leading := len(card[0].digits), card[:len(card)-1]
	switch {
	case len(card) == 3 && first == 4 && len(card[1].digits) == 6: // American Express and Diners Club
		return true
	case len(card) == 2 && first == 6: // UnionPay
		return true
	case first <= 2:
		return !slices.ContainsFunc(leading, func(g group) bool { return len(g.digits) != first })
	}
	return !slices.ContainsFunc(leading, func(g group) bool { return len(g.digits)%4 != 0 })
}

// insideLongerNumber reports whether run[i] to run[j] look like the middle of a tracking number or the like.
func insideLongerNumber(text string, run []group, i, j int) bool {
	separator := run[i].separator
	if separator == "-" {
		return true
	}
	continues := i < j && run[i+1].separator == separator && len(run[i-1].digits) == len(run[i].digits) &&
		(i == 1 || run[i-1].separator == separator)
	goesOn := j+1 < len(run) && run[j+1].separator == separator && !startsDated.MatchString(after(text, run[j].end))
	return continues && (goesOn || i > 1 && len(run[i-2].digits) == len(run[i].digits))
}

func after(text string, i int) string { return text[i:min(i+lookAround, len(text))] }

// hide replaces the digits in spans, which may overlap, with dots.
func hide(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var b strings.Builder
	done := 0
	for _, s := range spans {
		if s.start = max(s.start, done); s.start >= s.end {
			continue
		}
		b.WriteString(text[done:s.start])
		for _, r := range text[s.start:s.end] {
			if unicode.IsDigit(r) {
				b.WriteString(dot)
			} else {
				b.WriteRune(r)
			}
		}
		done = s.end
	}
	return b.String() + text[done:]
}
