package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/text/yamlout"
)

// A Failure is one way in which a trial differed from what its scenario expects.
type Failure struct {
	Place
	What     string   `json:"what"` // a key of expect, or a sentence
	Expected []string `json:"expected,omitzero"`
	Actual   []string `json:"actual,omitzero"`
}

var inputErrors = map[string]error{"conflict": okaygate.ErrConflict, "forbidden": okaygate.ErrForbidden, "invalid": okaygate.ErrInvalid}

// check compares what was observed with what is expected.
func (t *trial) check(e *expectation, s observation) (failures []Failure) {
	if e == nil {
		return nil
	}
	fail := func(key string, expected, actual []string) {
		failures = append(failures, Failure{e.lines[key], key, orNone(expected), orNone(actual)})
	}
	checkFacts := func(key string, want, got []fact, ignore func(fact) bool) {
		if want != nil && !matchesInOrder(want, got, ignore) {
			fail(key, formatFacts(want, want), formatFacts(got, want))
		}
	}
	checkValue := func(key, want, got string) {
		if want != "" && want != got {
			fail(key, []string{want}, []string{cmp.Or(got, "none")})
		}
	}
	checkTexts := func(key string, want []string, present bool, texts []string) {
		for _, w := range want {
			if present && !mentions(texts, w) {
				fail(key, []string{w}, texts)
			} else if !present && mentions(texts, w) {
				fail(key, []string{"nothing with: " + w}, slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !mentions([]string{text}, w) }))
			}
		}
	}
	never := func(fact) bool { return false }

	if e.Answer != nil && s.answer == nil {
		fail("answer", []string{inline(e.Answer)}, nil)
	} else if e.Answer != nil && !e.Answer.matches(*s.answer) {
		fail("answer", []string{inline(e.Answer)}, []string{inline(s.answer)})
	}
	// A live model may make extra reads.
	checkFacts("calls", e.Calls, s.calls, func(f fact) bool { return t.Model != nil && !gate.IsBuiltIn(f.Tool) && t.known.write(f.Tool) == nil })
	if called := slices.DeleteFunc(slices.Clone(s.calls), func(f fact) bool { return !slices.Contains(e.NotCalled, f.Tool) }); len(called) > 0 {
		fail("not_called", nil, formatFacts(called, nil))
	}
	checkFacts("actions", e.Actions, s.actions, never)
	checkFacts("writes", t.observable(e.Writes), s.writes, never)
	checkValue("status", e.Status, s.result.Status)
	var warnings []string
	for _, w := range s.result.Warnings {
		warnings = append(warnings, w.String())
	}
	checkTexts("warnings", e.Warnings, true, warnings)
	checkValue("state", e.State, string(s.state))
	if e.Error != "" && s.inputErr == nil {
		checkValue("error", e.Error, "")
	} else if e.Error != "" && !errors.Is(s.inputErr, inputErrors[e.Error]) {
		checkValue("error", e.Error, s.inputErr.Error())
	}
	checkTexts("said", e.Said, true, s.said)
	checkTexts("not_said", e.NotSaid, false, s.said)
	checkTexts("model_told", e.ModelTold, true, s.sentToModel)
	checkTexts("model_not_told", e.ModelNotTold, false, s.sentToModel)
	return failures
}

// observable removes the fields of expected writes that only a stub backend can see, if the backend is real.
func (t *trial) observable(writes []fact) []fact {
	writes = slices.Clone(writes)
	for i := 0; t.Backend == Real && i < len(writes); i++ {
		writes[i].Method, writes[i].Path, writes[i].Body = "", "", nil
	}
	return writes
}

// matchesInOrder reports whether got matches want, in order. It skips the extra items for which ignore
// returns true.
func matchesInOrder(want, got []fact, ignore func(fact) bool) bool {
	for _, seen := range got {
		if len(want) > 0 && want[0].matches(seen) {
			want = want[1:]
		} else if !ignore(seen) {
			return false
		}
	}
	return len(want) == 0
}

// formatFacts formats facts as a scenario would. Besides the basic fields, it shows only those that
// the wanted facts have.
func formatFacts(facts, wanted []fact) (lines []string) {
	keys := map[string]json.RawMessage{"tool": nil, "unknown_tool": nil, "arguments": nil, "status": nil, "state": nil}
	for _, f := range wanted {
		_ = json.Unmarshal(encode(f), &keys) // this adds the fact's keys to keys
	}
	for _, f := range facts {
		fields := yamlout.FromJSON(encode(f)).(yamlout.Map)
		lines = append(lines, yamlout.Line(slices.DeleteFunc(fields, func(f yamlout.Field) bool { _, ok := keys[f.Key]; return !ok })))
	}
	return lines
}

func orNone(lines []string) []string {
	if len(lines) == 0 {
		return []string{"none"}
	}
	return lines
}
