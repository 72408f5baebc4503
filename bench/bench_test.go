//go:build unix

package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	serveMockIfAsked()
	os.Exit(m.Run())
}

// Each side checks its own work, so this shows that the measures run. It judges no time.
func TestEveryMeasureRuns(t *testing.T) {
	var out strings.Builder
	err := run(t.Context(), regexp.MustCompile(""), 0.002, func(what, format string, args ...any) {
		fmt.Fprintln(&out, what, fmt.Sprintf(format, args...))
	})
	if err != nil || strings.Count(out.String(), "\n") < len(measures) {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestACaseThatWasNotDoneFails(t *testing.T) {
	if done("1", answer, 1) != nil || done("1", answer, 2) == nil || done("1", answer, 0) == nil || done("1", delta, 1) == nil {
		t.Error("only the whole answer and one refund should pass")
	}
}
