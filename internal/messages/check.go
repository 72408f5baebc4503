package messages

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/text/suggest"
)

const maxLineChars = 2000

// Tools has the names of each tool's arguments, by the tool's name.
type Tools map[string][]string

// CustomerCodes lists the codes that customers read, in order.
func CustomerCodes() (codes []string) {
	for _, code := range slices.Sorted(maps.Keys(forCustomers)) {
		codes = append(codes, string(code))
	}
	return codes
}

// CheckLine returns an error unless a line can stand for a code, or be the title of a tool or an argument.
func CheckLine(code, line string, tools Tools) error {
	switch {
	case !forCustomers[Code(code)] && !slices.Contains(tools.titleCodes(), code):
		if meant, ok := suggest.Find(code, append(CustomerCodes(), tools.titleCodes()...)); ok {
			return fmt.Errorf("no line for customers has the code %.80q; did you mean %s?", code, meant)
		}
		if strings.HasPrefix(code, toolTitle("")) {
			return fmt.Errorf("%.80q names no write, and no argument of one; remove it", code)
		}
		return fmt.Errorf("no line for customers has the code %.80q; docs/languages.md says where the codes are", code)
	case strings.TrimSpace(line) == "":
		return fmt.Errorf("%s is empty; give it some words, or leave it out", code)
	case !utf8.ValidString(line) || utf8.RuneCountInString(line) > maxLineChars:
		return fmt.Errorf("%s must be UTF-8 text of at most %d characters", code, maxLineChars)
	}
	return checkPlaceholders(Code(code), line)
}

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	parameter      = regexp.MustCompile(`\.[A-Za-z_]\w*`)
	scriptValue    = regexp.MustCompile(`\{\w+\}`) // which a page's script fills in
)

// placeholders lists those of a line, as a team would write them.
func placeholders(line string) (found []string) {
	for _, name := range parameter.FindAllString(strings.Join(templateAction.FindAllString(line, -1), " "), -1) {
		found = append(found, "{{"+name+"}}")
	}
	found = append(found, scriptValue.FindAllString(templateAction.ReplaceAllString(line, ""), -1)...)
	slices.Sort(found)
	return slices.Compact(found)
}

// checkPlaceholders fills a line in, and returns an error unless it shows all that the English does.
func checkPlaceholders(code Code, line string) error {
	wanted, params := placeholders(english[code]), Params{}
	for _, p := range placeholders(line) {
		if len(wanted) == 0 {
			return fmt.Errorf("%s has %s, but takes no placeholders; remove it", code, p)
		} else if !slices.Contains(wanted, p) {
			return fmt.Errorf("%s has %s, but its placeholders are %s", code, p, strings.Join(wanted, ", "))
		}
		params[strings.Trim(p, "{.}")] = Literal(p)
	}
	var shown strings.Builder
	t, err := template.New(string(code)).Option("missingkey=zero").Funcs(functions()).Parse(line)
	if err == nil {
		err = t.Execute(&shown, params)
	}
	if err != nil {
		return fmt.Errorf("%s is not a valid template (%w); write a placeholder as {{.NAME}}", code, err)
	}
	for _, p := range wanted {
		if optional := p == "{{.tool}}" && namesTool(code); !optional && !strings.Contains(shown.String(), p) {
			return fmt.Errorf("%s lacks the placeholder %s; add it", code, p)
		}
	}
	return nil
}
