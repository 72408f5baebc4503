package gate

import (
	"encoding/json"
	"errors"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/currency"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/canon"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
)

// Edit ends the check of a reviewer's arguments, and applies them.
func (k *Check) Edit(a *action.Action, r identity.Reviewer, digest, reason string, l Ledger) error {
	refuse := func(kind error, why any) error { return fault.New(kind, "the edit was not made: %v", why) }
	edit := action.Edit{Place: l.nextPlace()}
	if k.Stop == nil {
		if err := k.tool.Input.CheckIntegers(k.given); err != nil {
			return refuse(fault.ErrInvalid, err)
		}
		edit.Repeats = k.repeats(l)
		edit.Terms = k.applyRules(l, firstCheck([]*action.Action{a}), a.Attachments, edit.Repeats != "")
	}
	switch {
	case k.Stop != nil && errors.Is(k.Stop.Cause, errUndecided):
		return refuse(fault.ErrInvalid, k.Cause)
	case k.Stop != nil && k.Stop.Unreadable:
		return refuse(fault.ErrUnavailable, k.Cause)
	case k.Stop != nil && k.Stop.Kind == Failed:
		return refuse(fault.ErrUnavailable, k.Stop.Reason)
	case k.Stop != nil:
		return refuse(fault.ErrInvalid, k.Stop.Reason)
	case k.openEqual(l, a.ID) != nil:
		return fault.New(fault.ErrInvalid, "the customer has another open action with those arguments")
	}
	was, is := k.subjects(l, a)
	edit.NewRequest = was != is || raises(decode(a.Arguments), decode(k.Arguments)) || k.raisesTotal(l, a, edit.Terms)
	return a.Edit(r, digest, reason, edit, l.Now)
}

// raisesTotal reports whether new terms may add more to any total than an action does.
func (k *Check) raisesTotal(l Ledger, a *action.Action, terms action.Terms) bool {
	return slices.ContainsFunc(k.tool.Write.Totals, func(total Total) bool {
		was, err := l.amountOf(a, total.Name)
		is := number(terms.Amounts[total.Name])
		return err != nil || is == nil || is.Cmp(was) > 0 || !total.inGroup(l, a, terms.Groups[total.Name])
	})
}

// oldEditRaises classifies an edit of format 1 from its arguments alone. Any changed string with a digit in it may name another subject.
func oldEditRaises(from, to json.RawMessage) bool {
	var was, is map[string]json.RawMessage
	mayBeID := func(c action.Change) bool {
		text, _ := decode(c.To).(string)
		return strings.ContainsAny(text, "0123456789") && !strings.Contains(text, " ")
	}
	return json.Unmarshal(from, &was) != nil || json.Unmarshal(to, &is) != nil ||
		raises(decode(from), decode(to)) || slices.ContainsFunc(action.Diff("", was, is), mayBeID)
}

// decode returns a canonical value, with its numbers exact. One that is absent is nil.
func decode(raw json.RawMessage) (value any) {
	_ = canon.Unmarshal(raw, &value)
	return value
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?\d{1,400}(\.\d{1,400})?$`)

	// writtenAmount matches the likes of "1,000.00", "$12", "1e3" and "12 EUR".
	writtenAmount = regexp.MustCompile(`^(\pL{3} ?)?\PL*\pN\PL*([eE][-+]?\d+| ?\pL{3})?$`)
)

// number returns the value of a number, or of a string of plain digits. For anything else it is nil.
func number(value any) *big.Rat {
	var text string
	switch value := value.(type) {
	case json.Number:
		text = string(value)
	case string:
		text = strings.TrimSpace(value)
	}
	if !plainNumber.MatchString(text) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// hasNumber reports whether a JSON value is, or holds, anything that could be an amount.
func hasNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return true
	case string:
		return writtenAmount.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, hasNumber)
	case map[string]any:
		for _, field := range value {
			if hasNumber(field) {
				return true
			}
		}
	}
	return false
}

// raises reports whether going from one JSON value to another may ask for more. Leaving
// a number out does, since many backends then take the whole amount. So does making
// it more negative, and so does any change to a flag, a currency, or an amount that can't be read.
func raises(from, to any) bool {
	was, is := number(from), number(to)
	fromFields, fromObject := from.(map[string]any)
	toFields, toObject := to.(map[string]any)
	fromItems, fromList := from.([]any)
	toItems, toList := to.([]any)
	switch {
	case reflect.DeepEqual(from, to):
		return false
	case was != nil && is != nil:
		return is.Cmp(was) > 0 || is.Cmp(was) < 0 && is.Sign() < 0
	case fromObject && toObject:
		for _, fields := range []map[string]any{fromFields, toFields} {
			for name := range fields {
				if raises(fromFields[name], toFields[name]) {
					return true
				}
			}
		}
		return false
	case fromList && toList:
		return raisesList(fromItems, toItems)
	}
	return hasNumber(from) || hasNumber(to) || scalesAmount(from) || scalesAmount(to)
}

// scalesAmount reports whether a value is a flag, such as "in full", or a currency's code.
func scalesAmount(value any) bool {
	_, isFlag := value.(bool)
	code, _ := value.(string)
	_, err := currency.ParseISO(code)
	return isFlag || err == nil
}

// raisesList is false if items were only dropped or lowered. An item that is new, or
// is now about something else, raises its numbers from nothing.
func raisesList(from, to []any) bool {
	if len(to) == 0 || len(to) > len(from) {
		return true
	}
	if !hasNumber(from) && !hasNumber(to) {
		return false
	}
	for _, item := range to {
		i := slices.IndexFunc(from, func(old any) bool { return !raises(old, item) && sameButForNumbers(old, item) })
		if i < 0 {
			return true
		}
		from = from[i+1:]
	}
	return false
}

func sameButForNumbers(from, to any) bool {
	fields, isObject := from.(map[string]any)
	others, _ := to.(map[string]any)
	for name, value := range fields {
		if !sameButForNumbers(value, others[name]) {
			return false
		}
	}
	_, isList := from.([]any) // which raisesList has compared
	return isObject || isList || number(from) != nil || reflect.DeepEqual(from, to)
}
