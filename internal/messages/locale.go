package messages

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// The limits on what names a language.
const (
	MaxLocaleBytes = 35  // the least that RFC 5646 lets a program accept
	MaxLanguages   = 100 // of a team's lines, and of one summary or reason

	maxAcceptBytes = 512 // of an Accept-Language header; the rest is ignored
)

// ParseLocale returns the usual form of a language tag, with only its language, script and
// region. The error completes a sentence that starts with the setting's name.
func ParseLocale(tag string) (string, error) {
	if len(tag) > MaxLocaleBytes {
		return "", fmt.Errorf("has %d bytes; the limit is %d", len(tag), MaxLocaleBytes)
	}
	parsed, err := language.Parse(tag)
	base, script, region := parsed.Raw()
	parsed, composeErr := language.Compose(base, script, region)
	if errors.Join(err, composeErr) != nil || base == (language.Base{}) || base.String() == "mul" {
		return "", fmt.Errorf("can't be %q; use a language tag, such as de or pt-BR", tag)
	}
	return parsed.String(), nil
}

// LanguageOf returns the language of a locale that is in its usual form, such as "pt" for "pt-BR".
func LanguageOf(locale string) string {
	base, _, _ := strings.Cut(locale, "-")
	return base
}

// Direction returns "rtl" if a locale is written from right to left, and otherwise "ltr".
func Direction(locale string) string {
	if slices.Contains([]string{"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}, scriptOf(locale)) {
		return "rtl"
	}
	return "ltr"
}

// scriptOf returns the script that a locale names, or else its most likely one.
func scriptOf(locale string) string {
	script, _ := language.Make(locale).Script()
	return script.String()
}

// match returns those of some sorted locales that suit a reader, best first. They are the reader's
// own and its parents or, if there is none of those, another region's form of the same language.
func match(reader string, offered []string) (found []string) {
	for tag := reader; tag != ""; tag = tag[:max(strings.LastIndexByte(tag, '-'), 0)] {
		if slices.Contains(offered, tag) {
			found = append(found, tag)
		}
	}
	if len(found) > 0 && (found[0] == reader || scriptOf(found[0]) == scriptOf(reader)) {
		return found
	}
	for _, tag := range offered {
		if LanguageOf(tag) == LanguageOf(reader) && scriptOf(tag) == scriptOf(reader) {
			return append([]string{tag}, found...)
		}
	}
	return found
}

// ClaimedLocale returns the usual form of the claim "locale", or "" if that is no language tag.
func ClaimedLocale(claims map[string]any) (locale string) {
	if claim, _ := claims["locale"].(string); claim != "" {
		locale, _ = ParseLocale(claim)
	}
	return locale
}

// Choose returns the locale of a customer who has asked for none. That is their claim "locale", or
// else the first language of an Accept-Language header that the catalogue has, or else the default.
// A claim or a header that can't be read is passed over.
func (c *Catalogue) Choose(claims map[string]any, acceptLanguage string) string {
	if locale := ClaimedLocale(claims); locale != "" {
		return locale
	}
	if acceptLanguage == "" {
		return c.locale
	}
	if len(acceptLanguage) > maxAcceptBytes {
		acceptLanguage = acceptLanguage[:max(strings.LastIndexByte(acceptLanguage[:maxAcceptBytes], ','), 0)]
	}
	tags, _, _ := language.ParseAcceptLanguage(acceptLanguage)
	for _, tag := range tags {
		locale, err := ParseLocale(tag.String())
		switch {
		case err != nil || !c.Has(locale):
		case c.locale == "" && LanguageOf(locale) == "en":
			// Every browser sends the header, so English in it is no reason to change how amounts are written.
			return ""
		default:
			return locale
		}
	}
	return c.locale
}
