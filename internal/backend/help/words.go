package help

import (
	"net/http"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/messages"
)

var (
	notFoundTitle = messages.Define("help.not_found", "Article not found")
	notFoundText  = messages.Define("help.moved", "It may have been moved or removed.")
)

// Translate has the pages' own words follow each reader's language. Call it before [Centre.Mount].
func (c *Centre) Translate(catalogue *messages.Catalogue) {
	if c != nil {
		c.catalogue = catalogue
	}
}

// notFound returns the page for an article that does not exist.
func (c *Centre) notFound(r *http.Request) Article {
	var words messages.Translator
	if c.catalogue != nil {
		words = c.catalogue.For(c.catalogue.Choose(nil, r.Header.Get("Accept-Language")))
	}
	return Article{Title: words.Say(notFoundTitle), Markdown: words.Say(notFoundText), Language: language.Make(words.Locale())}
}
