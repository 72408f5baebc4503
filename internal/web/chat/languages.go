package chat

import (
	"cmp"
	"net/http"
	"sync"

	"github.com/okaygate/okaygate/internal/messages"
)

// codePrefix turns the key of some words into their code in the catalogue.
const codePrefix = "chat."

var titleCode = messages.Define(codePrefix+"title", defaultTitle)

func init() {
	for key, english := range defaultWords {
		messages.Define(messages.Code(codePrefix+key), english)
	}
}

// A wording is the chat's fixed text in one language.
type wording struct {
	Locale string            `json:"locale"`
	Dir    string            `json:"dir"`
	Title  string            `json:"title"`
	Words  map[string]string `json:"words"`
}

// A translator has the chat's text in every language.
type translator struct {
	Appearance
	catalogue *messages.Catalogue
}

// in returns the text for a locale that the catalogue has, or for "" if no locale is set anywhere.
func (t translator) in(locale string) wording {
	lines := t.catalogue.For(locale)
	w := wording{Locale: cmp.Or(locale, "en"), Title: lines.Say(titleCode), Words: map[string]string{}}
	w.Dir = messages.Direction(w.Locale)
	reader, standard := messages.LanguageOf(w.Locale), messages.LanguageOf(t.catalogue.Locale())
	if language, custom := lines.Source(titleCode); t.Title != "" && (!custom || language != reader) {
		w.Title = t.Title // which is often a name, and so is for every language
	}
	for key := range defaultWords {
		code := messages.Code(codePrefix + key)
		w.Words[key] = lines.Say(code)
		if t.Words[key] == "" {
			continue
		}
		// The team's Words are in its default language. If it has set none, they may be in any,
		// so every reader gets them. Only its own line in the reader's language comes first.
		language, custom := lines.Source(code)
		if translated := language == reader && (custom || standard != "" && standard != reader); !translated {
			w.Words[key] = t.Words[key]
		}
	}
	return w
}

// localeOf returns the locale in which a request is answered. It is always one that the catalogue
// has, so that a page does not claim to be in a language in which it has no words.
func (t translator) localeOf(r *http.Request) string {
	locale, err := messages.ParseLocale(r.URL.Query().Get("locale"))
	switch {
	case err != nil:
		return t.catalogue.Choose(nil, r.Header.Get("Accept-Language"))
	case !t.catalogue.Has(locale):
		return t.catalogue.Locale()
	}
	return locale
}

// maxCached limits how many forms of one file are kept, since anyone can ask for any region.
const maxCached = 64

// serve returns a handler for a file that is written once for each locale.
func (t translator) serve(extension string, write func(wording) ([]byte, error)) http.Handler {
	var mu sync.Mutex
	files := map[string]http.Handler{}
	fileFor := func(locale string) (http.Handler, error) {
		mu.Lock()
		defer mu.Unlock()
		if files[locale] == nil {
			content, err := write(t.in(locale))
			if err != nil {
				return nil, err
			}
			if len(files) == maxCached {
				clear(files)
			}
			files[locale] = serveFile(extension, content)
		}
		return files[locale], nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept-Language")
		file, err := fileFor(t.localeOf(r))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		file.ServeHTTP(w, r)
	})
}
