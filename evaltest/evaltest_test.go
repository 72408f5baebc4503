package evaltest_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/evaltest"
)

type refund struct {
	Cents int64 `json:"cents"`
}

func refunds(t *testing.T) okaygate.Config {
	left := int64(1000)
	tool := okaygate.NewTool("refund", "Refund part of the order.", okaygate.Write[refund, struct{}]{
		Authorize: func(_ context.Context, r okaygate.Request[refund, struct{}]) (bool, error) {
			return r.Customer.ID == "cus_1", nil
		},
		Rules: func(okaygate.Request[refund, struct{}]) okaygate.Rule {
			return okaygate.Rule{Name: "any refund", Then: okaygate.Review, Role: "finance"}
		},
	}, func(_ context.Context, _ okaygate.Call, in refund) (string, error) {
		if in.Cents > left {
			return "", okaygate.Fail("That is more than is left.")
		}
		left -= in.Cents
		t.Log("paid", in.Cents)
		return "paid", nil
	})
	return okaygate.Config{Tools: []okaygate.Tool{tool}}
}

func TestToolsInGo(t *testing.T) {
	evaltest.RunGo(t, refunds, "testdata/refunds.yaml")
}

// It runs itself again, as a test that is meant to fail.
func TestAFailureFailsItsSubtest(t *testing.T) {
	const variable = "EVALTEST_FILE"
	if file := os.Getenv(variable); file != "" {
		evaltest.RunGo(t, refunds, file)
		return
	}
	good, err := os.ReadFile("testdata/refunds.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string][2]string{
		"--- FAIL: TestAFailureFailsItsSubtest/Finance_approves": {"verdict: review", "verdict: allow"},
		"these are written in Go":                                {"scenarios:", "backend: []\nscenarios:"},
		"every scenario would be skipped":                        {"    steps:", "    only: live\n    steps:"},
	} {
		file := filepath.Join(t.TempDir(), "changed.yaml")
		if err := os.WriteFile(file, []byte(strings.ReplaceAll(string(good), change[0], change[1])), 0o600); err != nil {
			t.Fatal(err)
		}
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		again.Env = []string{variable + "=" + file}
		if out, err := again.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("want a failure with %q, got %v:\n%s", want, err, out)
		}
	}
}
