package shortcode_test

import (
	"strings"
	"testing"

	"golang.org/x/text/width"

	"github.com/okaygate/okaygate/internal/text/shortcode"
)

func TestACodeIsReadAndMaskedHoweverItIsWritten(t *testing.T) {
	for range 200 {
		code := shortcode.New()
		with := func(gap string) string { return strings.ReplaceAll(code, "-", gap) }
		for _, written := range []string{
			code, strings.ToLower(code), with(""), with(" "), with("\u2011"), with("-\r\n> > "), width.Widen.String(code),
		} {
			if got, ok := shortcode.Parse(" " + written + "\n"); got != code || !ok {
				t.Fatalf("Parse(%q) = %q, %v; want %q", written, got, ok, code)
			}
			for _, around := range []string{"%", "> Your code: %.", "*%*", "_%_", "コードは%です", "% and %", "%, %"} {
				text, want := strings.ReplaceAll(around, "%", written), strings.ReplaceAll(around, "%", shortcode.Masked)
				if got := shortcode.Mask(text); got != want {
					t.Fatalf("Mask(%q) = %q; want %q", text, got, want)
				}
			}
		}
		if got := shortcode.Mask("pdf " + code); strings.Contains(got, code) {
			t.Fatalf("after another run of consonants, %s is left in %q", code, got)
		}
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{"", "Angstschweiß", "XXX-XXX-XXX", "order BCD-FGH-JKL", "pdf csv xml", "ＢＣＤ－ＦＧＨ－ＪＫＬ"} {
		if got := shortcode.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
		if _, ok := shortcode.Parse(text); ok {
			t.Errorf("%q is taken for a code", text)
		}
	}
}
