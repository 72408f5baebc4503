package messages

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	i18ntemplate "github.com/nicksnyder/go-i18n/v2/i18n/template"
	"golang.org/x/text/language"
)

//go:embed translations
var translations embed.FS

// Shipped lists the languages that have a file in translations.
var Shipped = []string{"de", "es", "fr", "it", "ja", "nl", "pt"}

// ShippedLines returns the lines in a language's file, by code. It is empty if there is no such file.
func ShippedLines(locale string) map[string]string {
	lines := map[string]string{}
	if file, err := translations.ReadFile("translations/" + locale + ".json"); err == nil {
		_ = json.Unmarshal(file, &lines) // a test reads each file
	}
	delete(lines, "_note")
	return lines
}

// A Catalogue has what one agent says to customers, in every language. It is safe for concurrent use.
type Catalogue struct {
	locale    string // the default; empty if none is set
	languages map[string]*lineSet
	tags      []string   // the keys of languages, sorted
	standard  Translator // for the default locale
}

// A lineSet is the lines of one language. They are loaded when a customer first needs them.
type lineSet struct {
	tag       string
	custom    map[string]string // the team's
	localizer func() *i18n.Localizer
}

// NewCatalogue returns the shipped languages, with a team's lines by language and code on top.
// The default locale may be empty. The tools are needed to check the codes of their titles.
func NewCatalogue(locale string, custom map[string]map[string]string, tools Tools) (*Catalogue, error) {
	c := &Catalogue{languages: map[string]*lineSet{}}
	var errs []error
	if locale != "" {
		var err error
		if c.locale, err = ParseLocale(locale); err != nil {
			errs = append(errs, fmt.Errorf("the locale %w", err))
		}
	}
	if len(custom) > MaxLanguages {
		return nil, fmt.Errorf("the messages have %d languages; the limit is %d", len(custom), MaxLanguages)
	}
	for _, given := range slices.Sorted(maps.Keys(custom)) {
		tag, err := ParseLocale(given)
		if err != nil {
			errs = append(errs, fmt.Errorf("a language of the messages %w", err))
		} else if c.languages[tag] != nil {
			errs = append(errs, fmt.Errorf("the messages have the language %s twice", tag))
		}
		for _, code := range slices.Sorted(maps.Keys(custom[given])) {
			if err := CheckLine(code, custom[given][code], tools); err != nil {
				errs = append(errs, fmt.Errorf("the messages for %.35s: %w", given, err))
			}
		}
		c.add(tag, maps.Clone(custom[given]))
	}
	for _, tag := range append([]string{"en", LanguageOf(c.locale)}, Shipped...) {
		if tag != "" && c.languages[tag] == nil {
			c.add(tag, nil)
		}
	}
	c.tags = slices.Sorted(maps.Keys(c.languages))
	c.standard = c.translator(c.locale)
	return c, errors.Join(errs...)
}

func (c *Catalogue) add(tag string, custom map[string]string) {
	c.languages[tag] = &lineSet{tag: tag, custom: custom, localizer: sync.OnceValue(func() *i18n.Localizer {
		lines := ShippedLines(tag)
		maps.Copy(lines, custom)
		// Each language has its own bundle, so that none changes once it is in use. A bundle's tag
		// only selects plural rules, which no line uses, and which some languages lack.
		bundle := i18n.NewBundle(language.English)
		for code, line := range lines {
			bundle.MustAddMessages(language.English, &i18n.Message{ID: code, Other: line})
		}
		return i18n.NewLocalizer(bundle)
	})}
}

// Locale returns the default locale, or "" if none is set.
func (c *Catalogue) Locale() string { return c.locale }

// Has reports whether the catalogue has a locale's language.
func (c *Catalogue) Has(locale string) bool { return len(match(locale, c.tags)) > 0 }

// For returns the translator for a locale in its usual form, or for the default if it is empty.
func (c *Catalogue) For(locale string) Translator {
	if locale == "" || locale == c.locale {
		return c.standard
	}
	return c.translator(locale)
}

func (c *Catalogue) translator(locale string) Translator {
	t := Translator{locale: locale, fallback: c.locale}
	tags := match(locale, c.tags)
	if LanguageOf(locale) != "en" { // which is complete, and so needs no other language
		tags = append(tags, match(c.locale, c.tags)...)
	}
	for _, tag := range append(tags, "en") {
		if set := c.languages[tag]; !slices.Contains(t.sets, set) && (LanguageOf(tag) != "en" || len(set.custom) > 0) {
			t.sets = append(t.sets, set)
		}
	}
	return t
}

// lineParser is the library's parser with our functions.
type lineParser struct{}

// Cacheable lets the library parse each line only once, since the functions never change.
func (lineParser) Cacheable() bool { return true }

// Parse compiles one line.
func (lineParser) Parse(line, left, right string) (i18ntemplate.ParsedTemplate, error) {
	return (&i18ntemplate.TextParser{Funcs: functions(), Option: "missingkey=zero"}).Parse(line, left, right)
}

// fill returns a line with its parameters, or false if this language has none that works.
func (s *lineSet) fill(code Code, params Params) (string, bool) {
	line, err := s.localizer().Localize(&i18n.LocalizeConfig{MessageID: string(code), TemplateData: params, TemplateParser: lineParser{}})
	return line, err == nil
}
