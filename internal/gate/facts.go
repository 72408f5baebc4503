package gate

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
)

// totals returns what this call adds to each total, and each total with it:
// the sum over open actions of any age and those that succeeded in its window.
func (k *Check) totals(l Ledger, counts func(*action.Action) bool) (amounts, totals map[string]int64, err error) {
	amounts, totals = map[string]int64{}, map[string]int64{}
	for _, total := range k.tool.Write.Totals {
		sum, err := evaluate(l, total.Amount, k.request)
		if err == nil && sum < 0 {
			// It would make room under a limit for other calls.
			err = fmt.Errorf("the amount %d is negative", sum)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("total %s: %w", total.Name, err)
		}
		amounts[total.Name] = sum
		for _, past := range l.Actions {
			recent := past.State == action.Succeeded && l.Now.Sub(past.MovedAt) < total.Window
			if (past.State.Open() || recent) && counts(past) {
				sum += min(past.Amounts[total.Name], math.MaxInt64-sum) // it must not wrap round
			}
		}
		totals[total.Name] = sum
	}
	return amounts, totals, nil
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
		watched[path] = pick(subject, strings.Split(path, "."))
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
