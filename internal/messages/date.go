package messages

import (
	"slices"
	"time"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/en_GB"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/ja"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pt"
)

// calendars have CLDR's dates for the shipped languages. Each language is linked separately, so others have none.
var calendars = map[string]func() locales.Translator{
	"de": de.New, "en": en_GB.New, "es": es.New, "fr": fr.New, "it": it.New, "ja": ja.New, "nl": nl.New, "pt": pt.New,
}

// localDate writes a plain date in a locale's long form, in which the day can't be taken for the month.
func localDate(plain, locale string) string {
	calendar := calendars[LanguageOf(locale)]
	if slices.Contains([]string{"en", "en-US", "en-CA", "en-PH"}, locale) {
		calendar = en.New
	}
	day, err := time.Parse(time.DateOnly, plain)
	if calendar == nil || err != nil {
		return plain
	}
	return calendar().FmtDateLong(day)
}
