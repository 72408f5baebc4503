package okaygate

import (
	"fmt"
	"math/big"
	"regexp"
	"time"
)

// Money writes a number of a currency's minor units for a summary or a reason: 1250 and "USD" give
// "12.50 USD". Staff read that, and a customer reads the same digits as their locale writes them.
//
// Places overrides the currency's decimal places. Money panics without it if the currency is
// unknown, or is one on which backends disagree, such as IDR; docs/languages.md lists those.
func (r Request[In, Subject]) Money(minor int64, currency string, places ...int) string {
	return mustWrite(r.composer.Money(big.NewInt(minor), currency, places...))
}

var plainDecimal = regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?$`)

// Amount is like [Request.Money], but takes major units in plain digits, such as "12.5". It never rounds.
func (r Request[In, Subject]) Amount(major, currency string, places ...int) string {
	if !plainDecimal.MatchString(major) {
		panic("okaygate: the amount is not a number in plain digits, such as 12.50")
	}
	n, _ := new(big.Rat).SetString(major)
	return mustWrite(r.composer.Amount(n, currency, places...))
}

// Date writes the day of a time in [Config.Timezone], for a summary or a reason. Staff read
// "2026-01-31", and a customer reads the date as their locale writes it.
func (r Request[In, Subject]) Date(t time.Time) string { return r.composer.Date(t) }

// Translated takes a summary or a reason by language tag, and returns the English. Use that
// unchanged as the summary or as [Rule.Reason], and each customer reads their own language. A
// translation is left out unless it has the same amounts from Money and Amount as the English.
func (r Request[In, Subject]) Translated(byLanguage map[string]string) string {
	return r.composer.Translated(byLanguage)
}

func mustWrite(text string, err error) string {
	if err != nil {
		panic(fmt.Errorf("okaygate: %w", err)) // the gate recovers from panics
	}
	return text
}
