package eval_test

import (
	"fmt"
	"testing"

	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAStepAttachesAFileFromTheDisk(t *testing.T) {
	t.Parallel()
	runner := shopRunner(t)
	attaching := func(value string) string {
		return change(t, refund, "- say: Refund $5.\n", "- say: Refund $5.\n        attach: "+value+"\n")
	}
	checkPasses(t, runner, attaching(fmt.Sprintf("[%q]", save(t, "dent.png", string(media.Placeholder("image/png"))))))

	_, text := run(t, runner, attaching("[s.yaml]")) // beside the scenario
	assert.Contains(t, "the report", text, "attach s.yaml: This kind of file can't be sent.")
	for value, want := range map[string]string{"[missing.png]": "can't be attached", "[{type: text/html}]": "image/jpeg", "[{name: a}]": "type"} {
		_, err := runner.Load(save(t, "s.yaml", attaching(value)))
		assert.Contains(t, "the problem with "+value, fmt.Sprint(err), want)
	}
}
