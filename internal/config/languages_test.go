package config_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// This test is here because package config links every package that defines lines.
func TestEveryShippedLanguageHasEveryLineAndPlaceholder(t *testing.T) {
	const folder = "../messages/translations/"
	assert.Equal(t, "the number of files", len(assert.Must(os.ReadDir(folder))), len(messages.Shipped))
	for _, language := range messages.Shipped {
		assert.Contains(t, language, string(assert.Must(os.ReadFile(folder+language+".json"))), "written by a language model")
		lines := messages.ShippedLines(language)
		if missing := slices.DeleteFunc(messages.CustomerCodes(), func(code string) bool { return lines[code] != "" }); len(missing) > 0 {
			t.Errorf("%s.json lacks %s", language, strings.Join(missing, ", "))
		}
		for code, line := range lines {
			if err := messages.CheckLine(code, line, nil); err != nil {
				t.Errorf("%s.json: %v", language, err)
			}
		}
	}
}

func TestProblemsWithLanguages(t *testing.T) {
	const summary = `Refund {{money .args.cents "USD"}} on order {{.args.order_id}}`
	for text, want := range map[string]string{
		shop + "locale: German":                                      `46: locale can't be "German"`,
		shop + "messages: {Deutsch: {released: x}}":                  `46: a language of messages can't be "Deutsch"`,
		shop + "messages:\n  de:\n    chat.sned: x":                  `48: no line for customers has the code "chat.sned"; did you mean chat.send?`,
		shop + "messages: {de: {tools.refund_order.cent: x}}":        "did you mean tools.refund_order.cents?",
		shop + "messages: {de: {action_delayed: Dauert.}}":           "46: action_delayed lacks the placeholder {{.summary}}",
		edit(t, shop, summary, `{en: Refund, de: "{{.args.cent}}"}`): "37: summary in de: args has no field cent",
		edit(t, shop, summary, `{pt-BR: a, pt_br: b}`):               "37: pt-BR is given twice",
		edit(t, shop, summary, `{}`):                                 "37: summary is empty",
		edit(t, shop, `"USD"`, `"IDR"`):                              "37: summary: IDR has 2 decimal places in ISO 4217 and 0 in common use",
	} {
		_, err := config.Parse("okaygate.yaml", []byte(text), env())
		assert.Contains(t, "the error", fmt.Sprint(err), want)
	}
}
