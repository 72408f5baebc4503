package site

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

var localeName = regexp.MustCompile(`^[a-z]{2}(?:[-_][A-Za-z]{4})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?$`)

// onlyLanguages are the codes that a folder is unlikely to have as its name for another reason, as it, hr and uk may.
var onlyLanguages = strings.Fields("ar cs da de el en es fi fr he hu ja ko nb nl pl pt ro ru sv th tr vi zh")

// localeFolder returns the locale that one of a file's folders is named for, or "", and the file's
// path without that folder and without its extension.
func (s *Site) localeFolder(file string) (locale, topic string) {
	names := strings.Split(file, "/")
	for i, name := range names[:len(names)-1] {
		if !localeName.MatchString(name) {
			continue
		}
		tag, err := language.Parse(name)
		parent := path.Join(names[:i]...)
		original := path.Join(parent, path.Join(names[i+1:]...))
		besideLanguage := slices.ContainsFunc(onlyLanguages, func(code string) bool { return s.names[path.Join(parent, code)] })
		_, _, region := tag.Raw()
		if err == nil && (slices.Contains(onlyLanguages, name[:2]) || region.IsCountry() || besideLanguage || s.names[original]) {
			return tag.String(), withoutExtension(original)
		}
	}
	return "", withoutExtension(file)
}
