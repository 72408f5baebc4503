package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"text/template"
	"time"

	"github.com/okaygate/okaygate/internal/messages"
)

// A writer has the functions of a template that write amounts and dates.
type writer struct{ *messages.Composer }

func (w writer) functions() template.FuncMap {
	return template.FuncMap{"money": w.money, "amount": w.amount, "date": w.date}
}

// money writes a number of a currency's minor units: 1250 and "USD" give "12.50 USD".
// It refuses a string, since backends use those for major units, as in "400.00".
func (w writer) money(minor any, code string, places ...int) (string, error) {
	if _, isText := minor.(string); isText {
		return "", errors.New("the amount is a string, and money takes a whole number of minor units; use amount for major units")
	}
	n := exactNumber(minor)
	if n == nil || !n.IsInt() {
		return "", errors.New("the amount is not a whole number of minor units; use amount for major units")
	}
	return w.Money(n.Num(), code, places...)
}

// amount writes a number of major units: 12.5 or "12.50" and "USD" give "12.50 USD".
func (w writer) amount(major any, code string, places ...int) (string, error) {
	n := exactNumber(major)
	if n == nil {
		return "", errors.New("the amount is not a number in plain digits, such as 12.50")
	}
	return w.Amount(n, code, places...)
}

// maxUnixSeconds is in the year 5138. A time in milliseconds is larger, and so is refused.
const maxUnixSeconds = 100_000_000_000

// date writes the day of a time, which may be given in RFC 3339, as a date alone, or in Unix seconds.
func (w writer) date(value any) (string, error) {
	switch value := value.(type) {
	case time.Time:
		return w.Date(value), nil
	case string:
		if day, err := time.Parse(time.DateOnly, value); err == nil {
			return w.Day(day), nil
		}
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return w.Date(at), nil
		}
	default:
		if n := exactNumber(value); n != nil && n.IsInt() && n.Sign() >= 0 && n.Num().Cmp(big.NewInt(maxUnixSeconds)) < 0 {
			return w.Date(time.Unix(n.Num().Int64(), 0)), nil
		}
	}
	return "", errors.New("the value is not a date such as 2026-01-31, a time in RFC 3339, or a number of Unix seconds")
}

// exactNumber returns the value of a number or of a string of its digits, and otherwise nil.
func exactNumber(v any) (n *big.Rat) {
	switch v.(type) {
	case int, int64, json.Number, string:
		n, _ = rational(parseNumber(fmt.Sprint(v)))
	}
	return n
}
