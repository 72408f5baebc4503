package evaltest_test

import (
	"testing"

	"github.com/okaygate/okaygate/evaltest"
)

// Every scenario in the folder evals is run against okaygate.yaml.
func ExampleRun() {
	_ = func(t *testing.T) { // such as TestScenarios
		evaltest.Run(t, "okaygate.yaml", "evals")
	}
}

// The function refunds returns an agent's config, with its tools on a new fake
// backend. So no scenario sees what another has refunded.
func ExampleRunGo() {
	_ = func(t *testing.T) { // such as TestScenarios
		evaltest.RunGo(t, refunds, "testdata/refunds.yaml")
	}
}
