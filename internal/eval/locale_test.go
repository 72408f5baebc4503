package eval_test

import (
	"testing"

	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestAScenarioIsPlayedAndCapturedInItsLocale(t *testing.T) {
	t.Parallel()
	runner := shopRunner(t)
	german := change(t, refund, "said: IS  PAID", `said: "Erledigt: Erstattung von 5,00 $ für Bestellung 1 (Mug)."`)
	checkPasses(t, runnerFor(t, string(shop.Config)+"\nlocale: de\n"), german)

	german = change(t, german, "    backend:", "    locale: de_DE\n    backend:")
	checkPasses(t, runner, german)
	captured := assert.Must(runner.PlayAndCapture(t.Context(), assert.Must(runner.Load(save(t, "s.yaml", german)))[0]))[0]
	assert.Contains(t, "the capture", captured, "locale: de-DE")
	checkPasses(t, runner, captured)
}
