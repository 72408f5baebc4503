package mask

import "slices"

// networks lists the ranges of prefixes that card networks issue, with the lengths of their numbers.
// Checking both spares most order numbers, and IMEIs, which also have a Luhn sum.
var networks = []struct {
	from, to string
	lengths  []int
}{
	{"4", "4", []int{13, 16, 19}},       // Visa
	{"50", "58", []int{16}},             // Mastercard, Maestro, Elo, Dankort and others
	{"2221", "2720", []int{16}},         // Mastercard
	{"34", "34", []int{15}},             // American Express
	{"37", "37", []int{15}},             // American Express
	{"300", "305", []int{14, 16}},       // Diners Club
	{"36", "36", []int{14, 16}},         // Diners Club
	{"38", "39", []int{14, 16}},         // Diners Club
	{"3528", "3589", []int{16, 19}},     // JCB
	{"60", "60", []int{16}},             // Discover, RuPay and Hipercard
	{"62", "62", []int{16, 17, 18, 19}}, // UnionPay
	{"63", "67", []int{16, 19}},         // Discover, Maestro and Elo
	{"81", "82", []int{16}},             // RuPay and UnionPay
	{"2200", "2205", []int{16, 19}},     // Mir and BORICA
	{"9792", "9792", []int{16}},         // Troy
	{"5060", "5079", []int{16, 18, 19}}, // Verve
	{"5018", "5018", anyLength},         // the rest are Maestro
	{"5020", "5020", anyLength},
	{"5038", "5038", anyLength},
	{"5893", "5893", anyLength},
	{"6304", "6304", anyLength},
	{"6759", "6759", anyLength},
	{"6761", "6763", anyLength},
}

var anyLength = []int{12, 13, 14, 15, 16, 17, 18, 19}

// issued reports whether a network issues numbers with this prefix and length.
func issued(digits []byte) bool {
	if len(digits) < minDigits {
		return false
	}
	for _, n := range networks {
		if prefix := string(digits[:len(n.from)]); n.from <= prefix && prefix <= n.to && slices.Contains(n.lengths, len(digits)) {
			return true
		}
	}
	return false
}

// luhn reports whether the last digit is the check digit of the others.
func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = 2*d%10 + 2*d/10
		}
		sum += d
	}
	return sum%10 == 0
}
