package mask

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCardsAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		"4242424242424242":             "••••••••••••4242",
		"It is 4111 1111 1111 1111.":   "It is •••• •••• •••• 1111.",
		"5555-5555-5555-4444":          "••••-••••-••••-4444",
		"2223.0031.2200.3222":          "••••.••••.••••.3222",
		"4242 - 4242 – 4242\u00a04242": "•••• - •••• – ••••\u00a04242",
		"4242 4242\r\n4242 4242":       "•••• ••••\r\n•••• 4242",
		"3782 822463 10005":            "•••• •••••• •0005",
		"3622 720627 1667":             "•••• •••••• 1667",
		"620550 0000000000004":         "•••••• •••••••••0004",
		"6205 5000 0000 0000 004":      "•••• •••• •••• •••0 004",
		"4222222222222":                "•••••••••2222",
		"501800000009":                 "••••••••0009",
		"42 42 42 42 42 42 42 42":      "•• •• •• •• •• •• 42 42",
		"4242 424 24242 4242":          "•••• ••• ••••• 4242",
		"カードは３５６６ー００２０ー２０３６ー０５０５です":                  "カードは••••ー••••ー••••ー０５０５です",
		"٤٢٤٢٤٢٤٢٤٢٤٢٤٢٤٢":                           "••••••••••••٤٢٤٢",
		"VISA4242424242424242":                       "VISA••••••••••••4242",
		"card#4242424242424242exp12/27":              "card#••••••••••••4242exp12/27",
		"4242 4242 4242 4242 12/27":                  "•••• •••• •••• 4242 12/27",
		"4242 4242 4242 4242 123":                    "•••• •••• •••• 4242 •••",
		"4242 4242 4242 4242 1227 123":               "•••• •••• •••• 4242 1227 •••",
		"4242424242424242, exp 12/2027, 123":         "••••••••••••4242, exp 12/2027, •••",
		"378282246310005\nJo Smith\nCVV: 1234":       "•••••••••••0005\nJo Smith\nCVV: ••••",
		"4242 4242 4242 4242 240 euros":              "•••• •••• •••• 4242 240 euros",
		"12/2027 4242 4242 4242 4242 50 euros":       "12/2027 •••• •••• •••• 4242 50 euros",
		"order 1001 4242 4242 4242 4242 12/27":       "order 1001 •••• •••• •••• 4242 12/27",
		"1. 4242 4242 4242 4242 5555 5555 5555 4444": "1. •••• •••• •••• 4242 •••• •••• •••• 4444",
		"+49 170 1234567 4242424242424242":           "+49 170 1234567 ••••••••••••4242",
		"https://a.example/1 4242424242424242":       "https://a.example/1 ••••••••••••4242",
	} {
		if got := Cards(text); got != want {
			t.Errorf("Cards(%q) = %q, want %q", text, got, want)
		}
		if again := Cards(want); again != want {
			t.Errorf("masking %q again gives %q", want, again)
		}
	}
}

func TestOtherNumbersAreKept(t *testing.T) {
	for _, text := range []string{
		"", "CVC 123", "4242424242424241", "1234567812345670", "424242424242", "42424242424242424242",
		"+4242424242424242", "+49 4242 4242 4242 4242", "https://shop.example/track?n=4242424242424242", "www.shop.example/4242-4242-4242-4242",
		"ORD-4242424242424242", "ch_4242424242424242", "9f3a4242424242424242", "2026-4242424242424242",
		"DE89 4242 4242 4242 4242 00", "9400 4242 4242 4242 4242 00", "IMEI 356938035643809",
	} {
		if got := Cards(text); got != text {
			t.Errorf("Cards(%q) = %q", text, got)
		}
	}
}

// With -v, this prints the rates that docs/conversations.md gives.
func TestFewRandomNumbersAreMasked(t *testing.T) {
	const tries = 10_000
	for _, c := range []struct {
		form    string
		percent float64
	}{
		{"###########", 0}, {"############", 0.1}, {"#############", 1.3}, {"##############", 0.6}, {"###############", 0.4},
		{"################", 3.8}, {"#### #### #### ####", 3.8}, {"#################", 0.3}, {"##################", 0.3}, {"###################", 2},
		{"####################", 0}, {"###-#######-#######", 0}, {"94## #### #### #### #### ##", 0.3}, {"1Z################", 0},
		{"DE## #### #### #### #### ##", 0},
	} {
		random, masked := rand.New(rand.NewPCG(1, 2)), 0
		for range tries {
			number := strings.Map(func(r rune) rune {
				if r == '#' {
					return '0' + random.Int32N(10)
				}
				return r
			}, c.form)
			if Cards(number) != number {
				masked++
			}
		}
		got := 100 * float64(masked) / tries
		t.Logf("%s: %.2f%%", c.form, got)
		if got > c.percent {
			t.Errorf("%.2f%% of numbers like %s are masked, want at most %v%%", got, c.form, c.percent)
		}
	}
}

func FuzzCardsChangesOnlyDigits(f *testing.F) {
	f.Add("4242 4242 4242 4242 cvc 4242 4242 4242 4242 12/27 １２３")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		before, after := []rune(text), []rune(Cards(text))
		if len(before) != len(after) {
			t.Fatalf("%q became %q", text, string(after))
		}
		for i, r := range after {
			if r != before[i] && string(r) != dot {
				t.Fatalf("%q became %q", text, string(after))
			}
		}
	})
}

// The rate in MB/s should not fall as the text grows.
func BenchmarkCards(b *testing.B) {
	for name, unit := range map[string]string{"prose": "Order 1001 came late. ", "digits": "4 ", "cards": "4242 "} {
		for _, size := range []int{1 << 10, 1 << 17} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Cards(text)
				}
			})
		}
	}
}
