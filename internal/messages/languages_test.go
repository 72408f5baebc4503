package messages

import (
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/bojanz/currency"
	textcurrency "golang.org/x/text/currency"
	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

type lines = map[string]map[string]string

var tools = Tools{"refund_order": {"cents", "order_id"}}

func reader(standard, locale string, custom lines) Translator {
	return assert.Must(NewCatalogue(standard, custom, tools)).For(locale)
}

func plainSpaces(text string) string {
	return strings.NewReplacer("\u00a0", " ", "\u202f", " ").Replace(text)
}

func TestWhereALineComesFrom(t *testing.T) {
	custom := lines{"de": {"tool_failed": "Kaputt."}, "de-CH": {"released": "Grüezi."}, "pl": {"released": "Cześć."}, "en-GB": {"released": "Hello again."}}
	for _, c := range []struct {
		standard, locale string
		code             Code
		want             string
	}{
		{"", "de-CH", Released, "Grüezi."},
		{"", "de-CH", ToolFailed, "Kaputt."},
		{"", "de-CH", Yes, "Ja"},
		{"", "pt-PT", Yes, "Sim"},
		{"", "pl", Released, "Cześć."},
		{"", "pl", Yes, "Yes"},
		{"fr", "pl", Yes, "Oui"},
		{"fr", "", Yes, "Oui"},
		{"fr", "en-US", Yes, "Yes"},
		{"", "en-US", Released, english[Released]},
		{"", "en-GB", Released, "Hello again."},
		{"de", "de", Paused, english[Paused]},
	} {
		assert.Equal(t, fmt.Sprint(c), reader(c.standard, c.locale, custom).Say(c.code), c.want)
	}
}

func TestEnglishIsTheSameThroughATranslator(t *testing.T) {
	for code, line := range english {
		var params []any
		for _, p := range placeholders(line) {
			params = append(params, strings.Trim(p, "{.}"), Join(Literal("a_b"), New(ToolFailed)))
		}
		text := New(code, params...)
		assert.Equal(t, string(code), reader("", "en-GB", nil).Text(text), text.String())
	}
}

func TestNoNoticeShowsAToolsIdentifier(t *testing.T) {
	stopped := New(WriteStopped, "tool", "refund_order", "reason", New(NoPrerequisite, "tool", "createLabel"))
	done := New(ActionSucceeded, "summary", Request("refund_order", []byte(`{"cents":18446744073709551617,"order_id":"7","x":[{"inFull":true},null]}`), map[string]string{"cents": "Amount"}))
	titled := lines{"de": {"tools.refund_order": "Erstattung", "tools.refund_order.cents": "Cent"}, "en": {"tools.refund_order": "Refund"}}

	assert.Contains(t, "English", stopped.String(), `Not done: refund order. It can be done only after "create label"`)
	assert.Contains(t, "with a title", reader("", "", titled).Text(stopped), "Not done: Refund. It")
	assert.Contains(t, "German", reader("", "de", titled).Text(stopped), "Nicht ausgeführt: Erstattung. Das ist erst nach einem vorherigen Schritt")
	for _, language := range Shipped {
		assert.Lacks(t, language, strings.ToLower(reader("", language, lines{"en": titled["en"]}).Text(stopped)), "refund", "label")
	}
	assert.Equal(t, "no summary", done.String(), "Done: Refund order (Amount: 18446744073709551617; Order ID: 7; X: (In full: Yes), –).")
	assert.Contains(t, "no summary, in German", reader("", "de", titled).Text(done), "Erledigt: Erstattung (Cent: 18446744073709551617;", "Ja")
}

func TestATeamsLinesAreChecked(t *testing.T) {
	for _, c := range [][3]string{
		{"handed_ovr", "x", "did you mean handed_over?"},
		{"paused", "x", "no line for customers"},
		{"tools.refund_order.nope", "x", "names no write"},
		{"handed_over", " ", "is empty"},
		{"handed_over", strings.Repeat("x", 2001), "at most 2000"},
		{"handed_over", "{{.summary}}", "takes no placeholders"},
		{"action_succeeded", "{{.title}} {{.notes}}", "has {{.title}}, but its placeholders are {{.notes}}, {{.summary}}"},
		{"action_succeeded", "{{.notes}}", "lacks the placeholder {{.summary}}"},
		{"action_succeeded", "{{if .summary}}ok{{end}} {{.notes}}", "lacks the placeholder {{.summary}}"},
		{"action_succeeded", "{{.summary} {{.notes}}", "not a valid template"},
	} {
		_, err := NewCatalogue("", lines{"de": {c[0]: c[1]}}, tools)
		assert.Contains(t, c[0], fmt.Sprint(err), c[2])
	}
	_, err := NewCatalogue("German", lines{"?": nil, "pt_br": nil, "pt-BR": nil}, nil)
	assert.Contains(t, "bad tags", fmt.Sprint(err), `the locale can't be "German"`, `can't be "?"`, "pt-BR twice")
}

func TestChoose(t *testing.T) {
	for _, c := range [][4]string{ // the default, the claim, the header and the choice
		{"", "", "", ""},
		{"fr", "", "", "fr"},
		{"fr", "sv_se", "de", "sv-SE"},
		{"fr", "not a tag", "de", "de"},
		{"fr", "", "sv, ja;q=0.2, de-AT-u-nu-arab;q=0.9", "de-AT"},
		{"fr", "", "sv, *", "fr"},
		{"fr", "", "de;q=0", "fr"},
		{"fr", "", ";;;", "fr"},
		{"fr", "", strings.Repeat("sv,", 500) + "de", "fr"},
		{"fr", "", "en-GB, de", "en-GB"},
		{"", "", "en-GB, de", ""},
	} {
		assert.Equal(t, fmt.Sprintf("%.20q", c), assert.Must(NewCatalogue(c[0], nil, nil)).Choose(map[string]any{"locale": c[1]}, c[2]), c[3])
	}
}

func TestASummaryIsStoredOnceForEveryReader(t *testing.T) {
	c := &Composer{Zone: time.FixedZone("", 3600)}
	sum, day := assert.Must(c.Money(big.NewInt(123456), "eur")), c.Date(time.Date(2026, 1, 30, 23, 30, 0, 0, time.UTC))
	written := c.Translated(map[string]string{
		"en": "Refund " + sum + " by " + day + " (11234.56 EUR)",
		"de": sum + " bis " + day,
		"ja": day + "に" + sum + "を返金",
		"fr": "Rembourser " + assert.Must(c.Money(big.NewInt(999), "EUR")),
	})
	text, err := c.Text(written)
	assert.Contains(t, "the error", fmt.Sprint(err), "the text in fr is left out, because its amounts differ")
	var stored Text
	assert.Equal(t, "decoding", codec.Unmarshal(assert.Must(codec.Marshal(text)), &stored), nil)
	assert.Equal(t, "for staff", stored.String(), "Refund 1234.56 EUR by 2026-01-31 (11234.56 EUR)")
	for locales, want := range map[[2]string]string{
		{"", ""}:        stored.String(),
		{"", "de-AT"}:   "€ 1.234,56 bis 31. Januar 2026",
		{"", "ja"}:      "2026年1月31日に€1,234.56を返金",
		{"", "fr"}:      "Refund 1 234,56 € by 31 janvier 2026 (11234.56 EUR)",
		{"de", "sv"}:    "1 234,56 € bis 2026-01-31",
		{"de", "en-US"}: "Refund €1,234.56 by January 31, 2026 (11234.56 EUR)",
	} {
		assert.Equal(t, fmt.Sprint(locales), plainSpaces(reader(locales[0], locales[1], nil).Text(stored)), want)
	}
}

func TestEveryLocaleShowsTheSameDigits(t *testing.T) {
	digits := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		minor, _ := new(big.Int).SetString(rapid.StringMatching(`-?[0-9]{1,45}`).Draw(t, "minor"), 10)
		code := rapid.SampledFrom([]string{"EUR", "JPY", "KWD", "IDR", "BTC", "POINTS"}).Draw(t, "code")
		c := &Composer{}
		plain := assert.Must(c.Money(minor, code, rapid.IntRange(0, MaxPlaces).Draw(t, "places")))
		locale := rapid.SampledFrom(append([]string{"en-IN", "de-CH", "pt-PT"}, Shipped...)).Draw(t, "locale")
		local := reader("", locale, nil).Text(assert.Must(c.Text(plain)))
		assert.Equal(t, local, digits(local), digits(plain))
		assert.Equal(t, "the sign of "+local, strings.ContainsAny(local, "-−"), minor.Sign() < 0)
	})
}

func TestMoneyNeedsPlacesWhereTheTablesDisagree(t *testing.T) {
	var disputed []string
	for _, code := range currency.GetCurrencyCodes() {
		unit, err := textcurrency.ParseISO(code)
		if err != nil {
			continue
		}
		usual, _ := textcurrency.Standard.Rounding(unit)
		iso, _ := currency.GetDigits(code)
		_, err = new(Composer).Money(big.NewInt(1), code)
		assert.Equal(t, code+" is refused", err != nil, int(iso) != usual)
		if err != nil {
			disputed = append(disputed, code)
			assert.Equal(t, "with places", assert.Must(new(Composer).Money(big.NewInt(1250), code, 2)), "12.50 "+code)
		}
	}
	slices.Sort(disputed)
	list := strings.Join(disputed, ", ")
	assert.Contains(t, "the list", list, "COP", "IDR", "IQD", "PKR", "RSD")
	if manual := string(assert.Must(os.ReadFile("../../docs/languages.md"))); !strings.Contains(manual, "\n"+list+".") {
		t.Errorf("docs/languages.md must list %s.", list)
	}
}
