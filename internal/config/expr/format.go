package expr

import (
	"cmp"
	"regexp"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/okaygate/okaygate/internal/messages"
)

const format = "format"

var formatClause = regexp.MustCompile(`%(?:\.(\d+))?(.)`)

// writeNumbers returns the operands of "...".format([...]) with the numbers for %f, %d and %s
// already formatted. CEL would round them, or not recognize them as numbers.
func writeNumbers(operands []ref.Val) []ref.Val {
	pattern, isText := operands[0].(types.String)
	list, isList := operands[1].(traits.Lister)
	if !isText || !isList {
		return operands
	}
	var items []ref.Val
	for it := list.Iterator(); it.HasNext() == types.True; {
		items = append(items, it.Next())
	}
	at := -1
	written := formatClause.ReplaceAllStringFunc(string(pattern), func(clause string) string {
		if clause == "%%" {
			return clause
		}
		if at++; at >= len(items) {
			return clause
		}
		text, ok := writeNumber(clause, items[at])
		if !ok {
			return clause
		}
		items[at] = types.String(text)
		return "%s"
	})
	return []ref.Val{types.String(written), types.NewRefValList(adapter{}, items)}
}

// writeNumber formats one number. It returns false for a value that CEL should format or refuse.
func writeNumber(clause string, v ref.Val) (string, bool) {
	r, ok := rational(v)
	if !ok {
		return "", false
	}
	switch m := formatClause.FindStringSubmatch(clause); {
	case m[2] == "f":
		places, err := strconv.Atoi(cmp.Or(m[1], "6"))
		if err == nil && places <= messages.MaxPlaces {
			return r.FloatString(places), true
		}
	case m[2] == "s", m[2] == "d" && r.IsInt():
		text, err := decimal(r)
		return string(text), err == nil
	}
	return "", false
}
