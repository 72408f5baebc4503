package messages

import (
	"strings"
	"sync"
	"text/template"
)

// String returns the text in English.
func (t Text) String() string { return t.join(" ") }

func (t Text) join(separator string) string {
	parts := make([]string, len(t))
	for i, p := range t {
		parts[i] = p.String()
	}
	return strings.Join(parts, separator)
}

// String returns the part in English. A code that is not in the catalogue is shown as it is.
func (p Part) String() string {
	switch p.Code {
	case "":
		return p.Literal
	case composed:
		return p.Params[textParam].String()
	case request:
		return Translator{}.request(p)
	}
	if namesTool(p.Code) {
		return Translator{}.part(p)
	}
	return p.fillEnglish()
}

// fillEnglish returns the English line of a code, with the parameters as they are.
func (p Part) fillEnglish() string {
	var out strings.Builder
	if t := templateOf(p.Code); t == nil || t.Execute(&out, p.Params) != nil {
		return string(p.Code)
	}
	if cause := p.Params[causeParam]; cause != nil {
		return strings.TrimSuffix(out.String(), ".") + " (" + cause.String() + ")."
	}
	return out.String()
}

// functions returns those that a line may call, in any language.
func functions() template.FuncMap {
	return template.FuncMap{
		"sentence": func(t Text) string { return strings.TrimSuffix(t.String(), ".") + "." },
		"lines":    func(t Text) string { return t.join("\n") },
	}
}

// templates caches the parsed template of each code that has been shown.
var templates sync.Map

// templateOf returns a code's template, or nil if the catalogue lacks the code.
func templateOf(code Code) *template.Template {
	if t, ok := templates.Load(code); ok {
		return t.(*template.Template)
	}
	text, ok := english[code]
	if !ok {
		return nil
	}
	t := template.Must(template.New(string(code)).Option("missingkey=zero").Funcs(functions()).Parse(text))
	templates.Store(code, t)
	return t
}
