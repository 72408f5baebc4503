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

// plainValue matches what may be an amount or a date. It takes in the whole of a number or an identifier,
// so that "12.50 USD" is not found in "1,012.50 USD", nor "2026-01-31" in "INV-2026-01-31".
var plainValue = regexp.MustCompile(`-?\d[\d.,]* [A-Z]+|(?:\w[\w#./=-]*|[#/])?\d{4}-\d\d-\d\d(?:[./-]?\w)*`)

// replaceValues replaces each of some values wherever a text has it whole.
func replaceValues(text string, values []string, replace func(value string) string) string {
	return plainValue.ReplaceAllStringFunc(text, func(found string) string {
		if slices.Contains(values, found) {
			return replace(found)
		}
		if value, ok := strings.CutPrefix(found, "-"); ok && slices.Contains(values, value) {
			return "-" + replace(value) // the team wrote the sign, or a dash
		}
		return found
	})
}

// amountsIn returns the set of amounts in a text, sorted.
func (c *Composer) amountsIn(text string) (found []string) {
	replaceValues(text, c.values, func(value string) string {
		if strings.Contains(value, " ") {
			found = append(found, value)
		}
		return value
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
	var values []string
	for _, value := range p.Params[valuesParam] {
		values = append(values, value.Literal)
	}
	return replaceValues(text.String(), values, func(value string) string {
		if number, code, isAmount := strings.Cut(value, " "); isAmount {
			return withoutStrayMarks(localAmount(number, code, t.locale), text.String())
		}
		return localDate(value, t.locale)
	})
}
