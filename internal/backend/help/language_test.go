package help_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func inLanguage(tag, topic, text string) help.Article {
	return help.Article{Name: tag + "/" + topic, Title: tag + " " + topic, Topic: topic, Language: language.MustParse(tag), Primary: tag == "en", Markdown: text}
}

func TestWordsAreStemmedInTheArticlesLanguage(t *testing.T) {
	for _, c := range [][3]string{
		{"de", "Rückerstattungen", "Rückerstattung"}, {"de-CH", "Rückerstattungen", "ruckerstattung"}, {"de", "Straßen", "STRASSE"},
		{"fr", "remboursés", "rembourser"}, {"fr", "livrée", "livree"}, {"es", "devoluciones", "devolución"}, {"es", "devolución", "devolucion"},
		{"pt", "pagamentos", "pagamento"}, {"it", "rimborsi", "rimborso"}, {"nl", "betalingen", "betaling"}, {"ru", "подпиской", "подписки"},
		{"tr", "SİPARİŞLER", "sipariş"}, {"sv", "betalningar", "betalning"}, {"ar", "الطلبات", "طلب"}, {"ja", "Kettles の返品", "kettle"},
	} {
		centre := assert.Must(help.New([]help.Article{inLanguage(c[0], "a", c[1]), inLanguage("en", "b", "Other")}, 0))
		assert.Equal(t, c[2], titles(search(t, centre, largeLimit, c[2])), c[0]+" a")
	}
	centre := assert.Must(help.New([]help.Article{inLanguage("de", "a", "Das ist die Antwort, für Sie.")}, 0))
	assert.Equal(t, "stop words", titles(search(t, centre, largeLimit, "Wo ist die Rechnung für mich?")), "")
}

func TestTheCustomersLanguageIsPreferred(t *testing.T) {
	c := assert.Must(help.New([]help.Article{
		inLanguage("en", "pay", "We accept PayPal."), inLanguage("de", "pay", "Wir nehmen PayPal.\n\n## Raten\nNein."),
		inLanguage("pt-BR", "pay", "Aceitamos PayPal e boleto."), inLanguage("pt-PT", "pay", "Aceitamos PayPal."),
		inLanguage("en", "gifts", "Vouchers never expire."),
		inLanguage("en", "post", "DHL."), inLanguage("de", "versand", "DHL liefert."),
	}, 0))
	for _, want := range [][3]string{
		{"de-AT", "paypal", "de pay"}, {"en-GB", "paypal", "en pay"}, {"pt-PT", "paypal", "pt-PT pay"}, {"pt", "paypal", "pt-BR pay"},
		{"de", "accept", "de pay"},    // the model searched in the default language
		{"de", "voucher", "en gifts"}, // there is no translation
		{"en", "boleto", "pt-BR pay"}, // the customer wrote in another language than their browser's
		{"de", "dhl", "de versand, en post"}, {"", "paypal", "en pay"},
	} {
		var r help.Result
		_, text := call(gate.WithLocale(t.Context(), want[0]), c, largeLimit, want[1])
		assert.Equal(t, "decoding", json.Unmarshal([]byte(text), &r), nil)
		assert.Equal(t, strings.Join(want[:2], " asks "), titles(r), want[2])
	}
}

func TestAPageIsAlsoAtItsSlugAndNamesItsLanguage(t *testing.T) {
	a := inLanguage("de", "vat", "Text.")
	a.Path = "de/steuer/"
	c := assert.Must(help.New([]help.Article{a}, 0))
	for _, path := range []string{"de/vat", "de/vat.mdx", "de/steuer", "de/steuer/"} {
		w := get(c, path)
		assert.Equal(t, path, w.Code, http.StatusOK)
		assert.Contains(t, path, w.Body.String(), `<html lang="de">`)
	}
}
