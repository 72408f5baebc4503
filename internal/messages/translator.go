package messages

import (
	"cmp"
	"maps"
	"strings"
)

// A Translator puts texts into words for one reader. Get one from [Catalogue.For]. The zero
// Translator gives the English of [Text.String], which is what staff and models read.
type Translator struct {
	locale   string     // of amounts and dates, and of what the team wrote
	fallback string     // the default locale
	sets     []*lineSet // where to look for a line, in order; the English in Go comes after them
}

// Locale returns the reader's locale, or "" if none is set anywhere.
func (t Translator) Locale() string { return t.locale }

// Say returns the line of a code. The parameters are those of [New].
func (t Translator) Say(code Code, params ...any) string { return t.Text(New(code, params...)) }

// Text returns a text in the reader's language.
func (t Translator) Text(text Text) string {
	if t.isPlain() {
		return text.String()
	}
	return t.join(text, " ")
}

func (t Translator) isPlain() bool { return t.locale == "" && len(t.sets) == 0 }

func (t Translator) join(text Text, separator string) string {
	parts := make([]string, len(text))
	for i, p := range text {
		parts[i] = t.part(p)
	}
	return strings.Join(parts, separator)
}

func (t Translator) part(p Part) string {
	switch {
	case p.Code == composed:
		return t.composed(p)
	case p.Code == request:
		return t.request(p)
	case !forCustomers[p.Code]:
		return p.String()
	}
	params := Params{}
	for name, value := range t.Params(p) {
		params[name] = Literal(value)
	}
	for _, set := range t.sets {
		if line, ok := set.fill(p.Code, t.withoutEnglishTitle(set, p, params)); ok {
			return strings.TrimSpace(line) // a placeholder at one end may be empty
		}
	}
	return Part{Code: p.Code, Params: params}.fillEnglish()
}

// withoutEnglishTitle leaves a tool's name out of a line in another language, unless the team has translated it.
func (t Translator) withoutEnglishTitle(set *lineSet, p Part, params Params) Params {
	if !namesTool(p.Code) || LanguageOf(set.tag) == "en" {
		return params
	}
	if title, language := t.title(toolTitle(p.Params["tool"].String())); title == "" || language == "en" {
		params = maps.Clone(params)
		delete(params, "tool")
	}
	return params
}

// Params returns the values that a part's line is filled in with, in the reader's language.
func (t Translator) Params(p Part) map[string]string {
	if len(p.Params) == 0 {
		return nil
	}
	values := make(map[string]string, len(p.Params))
	for name, value := range p.Params {
		switch {
		case name == "tool" && namesTool(p.Code):
			title, _ := t.title(toolTitle(value.String()))
			values[name] = cmp.Or(title, strings.Join(wordsOf(value.String()), " "))
		case name == "facts":
			values[name] = t.join(value, "\n")
		default:
			values[name] = t.Text(value)
		}
	}
	return values
}

// namesTool reports whether a line shows its parameter "tool" to a customer, as a title.
func namesTool(code Code) bool { return code == WriteStopped || code == NoPrerequisite }

// Source returns the language of the line that the reader gets for a code with no
// parameters, and whether the team wrote that line.
func (t Translator) Source(code Code) (language string, custom bool) {
	for _, set := range t.sets {
		if _, ok := set.fill(code, nil); ok {
			return LanguageOf(set.tag), set.custom[string(code)] != ""
		}
	}
	return "en", false
}
