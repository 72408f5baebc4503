package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"golang.org/x/text/currency"
)

const maxPlaces = 18

// money writes an amount of a currency's smallest unit: 1250 and "USD" give
// "12.50 USD". Backends disagree on the decimal places of some currencies, so
// those can be given.
func money(minor any, code string, places ...int) (string, error) {
	if len(places) == 0 {
		unit, err := currency.ParseISO(code)
		if err != nil {
			return "", fmt.Errorf("%.10q is not a known currency; give its decimal places after it", code)
		}
		usual, _ := currency.Standard.Rounding(unit)
		places = []int{usual}
	}
	if places[0] < 0 || places[0] > maxPlaces {
		return "", fmt.Errorf("the decimal places must be from 0 to %d", maxPlaces)
	}
	var amount *big.Rat
	switch minor.(type) {
	case int, int64, json.Number, string:
		amount, _ = rational(parseNumber(fmt.Sprint(minor)))
	}
	if amount == nil || !amount.IsInt() {
		return "", errors.New("the amount is not a whole number of the currency's smallest unit")
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places[0])), nil)
	return new(big.Rat).SetFrac(amount.Num(), scale).FloatString(places[0]) + " " + strings.ToUpper(code), nil
}
