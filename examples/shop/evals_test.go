package shop_test

import (
	"testing"

	"github.com/okaygate/okaygate/evaltest"
)

func TestScenarios(t *testing.T) {
	evaltest.Run(t, "okaygate.yaml", "evals")
}
