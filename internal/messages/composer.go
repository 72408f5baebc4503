package messages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// composed is the code of a summary or a reason that has translations, amounts or dates. Beside
// the parameters below, it has one for each translation, which is named by its language.
const composed Code = "composed"

const (
	textParam     = "text"     // as staff read it
	languageParam = "language" // of that text, if there are translations
	valuesParam   = "values"   // the amounts and dates, in the plain form that all the texts have
)

// A Composer helps a team's function to write a summary or a reason. The function gets plain
// strings. The composer remembers which are amounts, dates and translations, so that
// [Composer.Text] can store them for a reader whose locale may not be known yet.
//
// A nil Composer returns the same strings, and remembers nothing.
type Composer struct {
	Locale string         // the default
	Zone   *time.Location // of dates; nil for UTC

	values       []string
	translations map[string]map[string]string // by the text that staff read
	errs         []error
}

func (c *Composer) remember(value string) string {
	if c != nil && !slices.Contains(c.values, value) {
		c.values = append(c.values, value)
	}
	return value
}

// Date writes the day of a time, as in "2026-01-31".
func (c *Composer) Date(at time.Time) string {
	zone := time.UTC
	if c != nil && c.Zone != nil {
		zone = c.Zone
	}
	return c.Day(at.In(zone))
}

// Day is Date for a day that is the same in every time zone.
func (c *Composer) Day(day time.Time) string { return c.remember(day.Format(time.DateOnly)) }

// Report adds to the error of [Composer.Text].
func (c *Composer) Report(err error) {
	if c != nil {
		c.errs = append(c.errs, err)
	}
}

// Translated takes one text in several languages, and returns the one that staff read.
func (c *Composer) Translated(byLanguage map[string]string) string {
	if c == nil {
		c = &Composer{}
	}
	texts := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(byLanguage)) {
		switch tag, err := ParseLocale(given); {
		case err != nil:
			c.Report(fmt.Errorf("a language %w", err))
		case len(texts) == MaxLanguages:
			c.Report(fmt.Errorf("%s is left out, because the limit is %d languages", tag, MaxLanguages))
		case strings.TrimSpace(byLanguage[given]) != "":
			texts[tag] = strings.TrimSpace(byLanguage[given])
		}
	}
	if c.translations == nil {
		c.translations = map[string]map[string]string{}
	}
	text := texts[c.staffLanguage(texts)]
	c.translations[text] = texts
	return text
}

// staffLanguage picks English, or else the default language, or else the first in the alphabet.
func (c *Composer) staffLanguage(texts map[string]string) string {
	tags := slices.Sorted(maps.Keys(texts))
	return cmp.Or(slices.Concat(match("en", tags), match(c.Locale, tags), tags)...)
}

// Text returns the stored form of what a function wrote. A translation whose amounts differ from
// those that staff read is left out. The error says what was left out; the text is good even so.
func (c *Composer) Text(written string) (Text, error) {
	params, errs := Params{}, c.errs
	texts, all := c.translations[written], written
	if len(texts) > 1 {
		staff := c.staffLanguage(texts)
		params[languageParam] = Literal(staff)
		for _, tag := range slices.Sorted(maps.Keys(texts)) {
			if !slices.Equal(c.amountsIn(texts[tag]), c.amountsIn(written)) {
				errs = append(errs, fmt.Errorf("the text in %s is left out, because its amounts differ from those in %s", tag, staff))
			} else if tag != staff {
				params[tag], all = Literal(texts[tag]), all+"\n"+texts[tag]
			}
		}
	}
	for _, value := range c.values {
		if strings.Contains(all, value) {
			params[valuesParam] = append(params[valuesParam], Part{Literal: value})
		}
	}
	if len(params) == 0 {
		return Literal(written), errors.Join(errs...)
	}
	params[textParam] = Literal(written)
	return Text{{Code: composed, Params: params}}, errors.Join(errs...)
}

// plainValue matches what may be a date or an amount. It takes in the whole of a number, so
// that "12.50 USD" is not found in "1,012.50 USD".
var plainValue = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b|-?\d[\d.,]* [A-Z]+`)

// amountsIn returns the set of amounts in a text, sorted.
func (c *Composer) amountsIn(text string) []string {
	found := slices.DeleteFunc(plainValue.FindAllString(text, -1), func(value string) bool {
		return !strings.Contains(value, " ") || !slices.Contains(c.values, value)
	})
	slices.Sort(found)
	return slices.Compact(found)
}

// composed picks the reader's language, or else the default, and writes the values in the reader's locale.
func (t Translator) composed(p Part) string {
	text := p.Params[textParam]
	if t.locale == "" {
		return text.String()
	}
	tags := []string{p.Params[languageParam].String()}
	for name := range p.Params {
		if name != textParam && name != languageParam && name != valuesParam {
			tags = append(tags, name)
		}
	}
	slices.Sort(tags)
	if translation, ok := p.Params[cmp.Or(append(match(t.locale, tags), match(t.fallback, tags)...)...)]; ok {
		text = translation
	}
	return plainValue.ReplaceAllStringFunc(text.String(), func(value string) string {
		if !slices.ContainsFunc(p.Params[valuesParam], func(v Part) bool { return v.Literal == value }) {
			return value
		}
		if number, code, isAmount := strings.Cut(value, " "); isAmount {
			return localAmount(number, code, t.locale)
		}
		return localDate(value, t.locale)
	})
}
