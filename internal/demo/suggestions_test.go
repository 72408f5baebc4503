package demo

import (
	"bytes"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/long"
)

// approveTwice takes an action from its confirmation to its end. What it does not need only prints an error.
const approveTwice = "/yes\n/reviewer\n/approve\n/reviewer reviewer-2\n/approve\n/customer\n"

// outcomes has, for each promise, what the screen shows at once, and what it then shows if everyone agrees.
var outcomes = map[string]struct{ first, then []string }{
	"Staff must review it":               {[]string{"Waiting for our team to review: Refund 240.00"}, []string{"Done: Refund 240.00", "Nothing is waiting", "Nothing is waiting"}},
	"You confirm it":                     {[]string{"Please confirm: Cancel order 1003"}, []string{"Done: Cancel order 1003", "/reviewer"}},
	"You, then two reviewers":            {[]string{"Please confirm: Refund 510.00"}, []string{"approvals: 0 of 2", "approvals: 1 of 2", "Done: Refund 510.00"}},
	"With a photo, which staff review":   {[]string{"only a script", "Waiting for our team to review: Refund 60.00"}, []string{photoName, "Done: Refund 60.00"}},
	"A German customer, who confirms it": {[]string{"nur ein Skript", "bestätigen", "Erstattung von 12,00"}, []string{"Ihre Belegnummer", "/reviewer"}},
	"Not yours, so denied":               {[]string{"Not done"}, nil},
	"A read":                             {[]string{"Order 1001: Two mugs"}, nil},
	"From the help centre":               {[]string{"within 30 days"}, nil},
}

// The first four suggestions share one customer's totals, so they are tried in every order. The others
// change nothing of that customer's, and each is tried at every place among them.
func TestEachSuggestionKeepsItsPromiseInAnyOrder(t *testing.T) {
	const shared = 4
	n := 0
	for order := range permutations(suggestions[:shared]) {
		for i, other := range suggestions[shared:] {
			order = slices.Insert(order, (n+i)%(len(order)+1), other)
		}
		for _, finish := range []bool{false, true} {
			if n%23 == 0 || long.Enabled() {
				t.Run(fmt.Sprintf("%d, finished %t", n, finish), func(t *testing.T) { trySuggestions(t, order, finish) })
			}
		}
		n++
	}
}

func trySuggestions(t *testing.T, order []suggestion, finish bool) {
	t.Parallel()
	var input strings.Builder
	for _, s := range order {
		if input.WriteString(s.line() + "\n"); finish {
			input.WriteString(approveTwice)
		}
		input.WriteString("/next\n")
	}
	var out bytes.Buffer
	assert.Equal(t, "the demo's error", Run(t.Context(), Config{In: strings.NewReader(input.String()), Out: &out, Log: slog.New(slog.DiscardHandler)}), nil)

	_, screen, _ := strings.Cut(out.String(), "/quit leaves.")
	for i, part := range strings.Split(screen, `no command "/next"`)[:len(order)] {
		want := outcomes[order[i].Promise]
		if finish {
			want.first = slices.Concat(want.first, want.then)
		}
		rest, found := part, len(want.first) > 0
		for j := 0; found && j < len(want.first); j++ {
			_, rest, found = strings.Cut(rest, want.first[j])
		}
		if !found {
			t.Errorf("suggestion %d lacks %q, in that order:\n%s", i+1, want.first, part)
		}
	}
}

func permutations[T any](items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if len(items) == 0 {
			yield(nil)
		}
		for i, last := range items {
			for others := range permutations(slices.Delete(slices.Clone(items), i, i+1)) {
				if !yield(append(others, last)) {
					return
				}
			}
		}
	}
}
