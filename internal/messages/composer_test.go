package messages

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/bojanz/currency"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestOnlyWholeValuesFollowTheLocale(t *testing.T) {
	const identifiers = "INV-2026-01-31 2026-01-31-B #2026-01-31 a.example/2026-01-31 2026-01-31.pdf 2026-01-31T10:00 11.250 KWD"
	for written, want := range map[string]string{
		"Discount: -1.250 KWD":       "Discount: -1,250 KWD",
		"1.250 KWD-1.250 KWD":        "1,250 KWD-1,250 KWD",
		"(2026-01-31) 2026-01-31. A": "(31. Januar 2026) 31. Januar 2026. A",
		"2026-01-31 EXPRESS":         "31. Januar 2026 EXPRESS",
		identifiers:                  identifiers,
	} {
		c := &Composer{}
		assert.Must(c.Money(big.NewInt(1250), "KWD"))
		c.Day(time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC))
		assert.Equal(t, written, plainSpaces(reader("", "de", nil).Text(assert.Must(c.Text(written)))), want)
	}
}

func TestAmountsAfterADashAreCompared(t *testing.T) {
	c := &Composer{}
	discount := func(cents int64) string { return "-" + assert.Must(c.Money(big.NewInt(cents), "EUR")) }
	text, err := c.Text(c.Translated(map[string]string{"en": "Discount: " + discount(500), "de": "Rabatt: " + discount(900)}))
	assert.Contains(t, "the error", fmt.Sprint(err), "the text in de is left out")
	assert.Equal(t, "the German", plainSpaces(reader("", "de", nil).Text(text)), "Discount: -5,00 €")
}

func TestAnAmountIsVisibleAndNamesOneCurrency(t *testing.T) {
	locales := append(strings.Fields("ar ar-EG fa he ur en da nb sv zh zh-TW"), Shipped...)
	for _, region := range strings.Fields("AR AU BE BR CA CH CL CO CR DO EC GB GT HK IN MX NZ PE PR PT SG SR US UY VE ZA 419") {
		for _, language := range []string{"en", "es", "fr", "nl", "pt"} {
			locales = append(locales, language+"-"+region)
		}
	}
	for _, locale := range locales {
		codes := map[string]string{}
		for _, code := range currency.GetCurrencyCodes() {
			shown := withoutStrayMarks(localAmount("-12.50", code, locale), "Refund")
			if strings.ContainsFunc(shown, func(r rune) bool { return unicode.Is(unicode.Cf, r) }) {
				t.Fatalf("in %s, %+q has an invisible character", locale, shown)
			}
			if codes[shown] != "" {
				t.Errorf("in %s, %q is both %s and %s", locale, shown, codes[shown], code)
			}
			codes[shown] = code
		}
	}
}

func TestOnlyRightToLeftTextHasDirectionMarks(t *testing.T) {
	for words, want := range map[string]bool{"Refund ": false, "استرداد ": true} {
		c := &Composer{}
		text := assert.Must(c.Text(words + assert.Must(c.Money(big.NewInt(1250), "USD"))))
		assert.Equal(t, words, strings.Contains(reader("", "ar", nil).Text(text), "\u200f"), want)
	}
}
