package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// The manual's line for a command has all of its flags, and no other.
func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	spans, flag := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(string(manual), -1), regexp.MustCompile(`--([a-z-]+)`)
	for _, command := range kong.Must(&commands{}).Model.Leaves(false) {
		var has, listed []string
		for _, f := range command.Flags {
			has = append(has, f.Name)
		}
		mentioned := false
		for _, span := range spans {
			if strings.HasPrefix(span[1]+" ", command.Path()+" ") {
				mentioned = true
				for _, match := range flag.FindAllStringSubmatch(span[1], -1) {
					listed = append(listed, match[1])
				}
			}
		}
		slices.Sort(has)
		slices.Sort(listed)
		if listed = slices.Compact(listed); !mentioned || !slices.Equal(has, listed) {
			t.Errorf("%s has the flags %q; the manual mentions it: %t, with %q", command.Path(), has, mentioned, listed)
		}
	}
}
