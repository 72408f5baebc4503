package messages

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/bojanz/currency"
	textcurrency "golang.org/x/text/currency"
)

// MaxPlaces is the most decimal places that an amount may be given.
const MaxPlaces = 18

// Money writes a number of a currency's minor units: 1250 and "USD" give "12.50 USD".
func (c *Composer) Money(minor *big.Int, code string, places ...int) (string, error) {
	n, err := MinorPlaces(code, places)
	if err != nil {
		return "", err
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
	return c.remember(new(big.Rat).SetFrac(minor, scale).FloatString(n) + " " + strings.ToUpper(code)), nil
}

// Amount writes a finite decimal of major units: 12.5 and "USD" give "12.50 USD". It never
// rounds, so that people see all of what would be sent.
func (c *Composer) Amount(major *big.Rat, code string, places ...int) (string, error) {
	n, err := decimalPlaces(code, places)
	if err != nil {
		return "", err
	}
	needed, _ := major.FloatPrec()
	return c.remember(major.FloatString(max(n, needed)) + " " + strings.ToUpper(code)), nil
}

// decimalPlaces returns the given number of decimal places, or else the number that a currency is usually shown with.
func decimalPlaces(code string, given []int) (int, error) {
	if len(given) > 0 {
		if given[0] < 0 || given[0] > MaxPlaces {
			return 0, fmt.Errorf("the decimal places must be from 0 to %d", MaxPlaces)
		}
		return given[0], nil
	}
	unit, err := textcurrency.ParseISO(code)
	if err != nil {
		return 0, fmt.Errorf("%.10q is not a known currency; give its decimal places after it", code)
	}
	usual, _ := textcurrency.Standard.Rounding(unit)
	return usual, nil
}

// MinorPlaces returns how many decimal places a currency's minor unit has. Where usage and ISO 4217
// disagree, so do backends, and a guess could be wrong a hundredfold. The places must then be given.
func MinorPlaces(code string, given []int) (int, error) {
	usual, err := decimalPlaces(code, given)
	if iso, known := currency.GetDigits(strings.ToUpper(code)); err == nil && len(given) == 0 && known && int(iso) != usual {
		return 0, fmt.Errorf("%s has %d decimal places in ISO 4217 and %d in common use; give the number that your backend uses after it", strings.ToUpper(code), iso, usual)
	}
	return usual, err
}

// localAmount writes a plain amount as a locale does, with exactly the digits that it has.
func localAmount(number, code, locale string) string {
	_, fraction, _ := strings.Cut(number, ".")
	places := uint8(min(len(fraction), 2*MaxPlaces))
	formatter := currency.NewFormatter(currency.NewLocale(locale))
	formatter.MinDigits, formatter.MaxDigits = places, places
	known := code
	if !currency.IsValid(code) { // the library formats only ISO's currencies
		known, formatter.SymbolMap["USD"] = "USD", code
	}
	amount, err := currency.NewAmount(number, known)
	if err != nil || amount.RoundTo(places, currency.RoundHalfUp).Number() != number {
		return number + " " + code // it has more digits than the library keeps
	}
	return formatter.Format(amount)
}
