package gate

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
)

// totals returns what this call adds to each total, and each total with it:
// the sum over open actions of any age and those that succeeded in its window.
func (k *Check) totals(l Ledger, counts func(*action.Action) bool) (amounts map[string]json.Number, totals map[string]*big.Rat, err error) {
	amounts, totals = map[string]json.Number{}, map[string]*big.Rat{}
	for _, total := range k.tool.Write.Totals {
		amount, err := evaluate(l, total.Amount, k.request)
		if err != nil {
			return nil, nil, fmt.Errorf("total %s: %w", total.Name, err)
		}
		places, finite := amount.FloatPrec()
		if amount.Sign() < 0 || !finite {
			// A negative one would make room under a limit for other calls.
			return nil, nil, fmt.Errorf("total %s: the amount is negative, or is no decimal", total.Name)
		}
		sum := total.sum(l, counts)
		sum.Add(sum, amount)
		amounts[total.Name], totals[total.Name] = json.Number(amount.FloatString(places)), sum
	}
	return amounts, totals, nil
}

func (total Total) sum(l Ledger, counts func(*action.Action) bool) *big.Rat {
	sum := new(big.Rat)
	for _, past := range l.Actions {
		recent := past.State == action.Succeeded && l.Now.Sub(past.MovedAt) < total.Window
		if (past.State.Open() || recent) && counts(past) {
			if added, ok := new(big.Rat).SetString(string(past.Amounts[total.Name])); ok {
				sum.Add(sum, added)
			}
		}
	}
	return sum
}

// Standing returns the total over all of a ledger, as a decimal.
func (total Total) Standing(l Ledger) string {
	sum := total.sum(l, func(*action.Action) bool { return true })
	places, _ := sum.FloatPrec()
	return sum.FloatString(places)
}

// asks reports whether other arguments would give the tool what this call's do.
func (k *Check) asks(arguments json.RawMessage) bool {
	meaning, err := k.tool.Meaning(arguments)
	return err == nil && meaning == k.meaning
}

// summary puts the write in words, falling back on its name and arguments.
func (k *Check) summary(l Ledger) string {
	if f := k.tool.Write.Summary; f != nil {
		words, err := evaluate(l, f, k.request)
		if err != nil {
			l.Log.Error("a summary could not be made", "tool", k.tool.Name, "error", err)
		} else if strings.TrimSpace(words) != "" {
			return words
		}
	}
	return k.tool.Name + " " + string(k.Arguments)
}

// watch picks dotted paths out of a subject's canonical JSON.
func watch(subject json.RawMessage, paths []string) map[string]json.RawMessage {
	if len(subject) == 0 || len(paths) == 0 {
		return nil
	}
	watched := make(map[string]json.RawMessage, len(paths))
	for _, path := range paths {
		if watched[path] = subject; path != WholeSubject {
			watched[path] = pick(subject, strings.Split(path, "."))
		}
	}
	return watched
}

// pick follows a path through objects, and through each item of an array. What
// is missing is null.
func pick(value json.RawMessage, path []string) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && items != nil {
		for i := range items {
			items[i] = pick(items[i], path)
		}
		if picked, err := canon.Marshal(items); err == nil {
			return picked
		}
		return value // watching too much is safe
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil || fields[path[0]] == nil {
		return json.RawMessage("null")
	}
	return pick(fields[path[0]], path[1:])
}
