package evaltest_test

import (
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/evaltest"
)

// Every scenario in the folder evals is run against okaygate.yaml.
func ExampleRun() {
	_ = func(t *testing.T) { // such as TestScenarios
		evaltest.Run(t, "okaygate.yaml", "evals")
	}
}

// Each scenario is given new tools, so that none sees what another refunded.
func ExampleRunGo() {
	_ = func(t *testing.T) { // such as TestScenarios
		evaltest.RunGo(t, func(t *testing.T) okaygate.Config {
			return refunds(t) // your agent's config, with its tools on a fake backend
		}, "testdata/refunds.yaml")
	}
}
