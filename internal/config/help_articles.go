package config

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/backend/help/site"
)

var (
	unclosed    = regexp.MustCompile(`\A\s*---[ \t]*\n[\w-]+:`)
	leadingRule = regexp.MustCompile(`\A(\s*---[ \t]*(\n|\z))+`)
)

// frontMatter holds an article's keys. Those that okaygate does not know belong to other programs.
type frontMatter []*node

func (f frontMatter) key(name string) *node {
	for _, n := range f {
		if strings.EqualFold(n.name, name) && n.kind != null {
			return n
		}
	}
	return nil
}

// splitArticle returns a file's front matter and its text. Front matter that can't be read is a
// problem, since it might say that the article is not to be published.
func (l *loader) splitArticle(text string) (frontMatter, string) {
	switch front, body := site.SplitFrontMatter(text); {
	case front != "":
		return l.entries(l.parseYAML(front)), body
	case unclosed.MatchString(text):
		l.report(1, "the front matter does not end; put a line of --- after it")
	case strings.HasPrefix(text, "+++"):
		l.report(1, "this front matter is TOML; write it as YAML, between lines of ---")
	}
	return nil, leadingRule.ReplaceAllString(text, "")
}

// unpublished returns why front matter leaves its article out, or "", and whether that goes for the pages under it too.
func (l *loader) unpublished(front frontMatter) (why string, withChildren bool) {
	switch noIndex := front.key("noIndex"); {
	case l.boolean(front.key("hidden")):
		return "it has hidden: true", true
	case front.key("if") != nil:
		return "it has a condition on who may read it", true
	case l.boolean(front.key("draft")):
		return "it has draft: true", false
	case l.boolean(front.key("unlisted")):
		return "it has unlisted: true", false
	case front.key("published") != nil && !l.boolean(front.key("published")):
		return "it has published: false", false
	case noIndex != nil && noIndex.name == "noIndex" && l.boolean(noIndex): // elsewhere than GitBook, noindex is only for search engines
		return "it has noIndex: true", false
	}
	return "", false
}

// article reads a file, or returns why it is left out.
func (f *helpFolder) article(l *loader, file string) (a help.Article, why string) {
	front, text := l.splitArticle(f.textOrReport(l, file))
	if why, f.hiding[file] = l.unpublished(front); why != "" {
		return a, why
	}
	text, notes := f.layout.Markdown(file, text)
	if strings.TrimSpace(text) == "" {
		return a, "it has no text"
	}
	for _, note := range notes {
		f.skip(file, "only "+note)
	}

	numbers := front.key("parse_number_prefixes")
	place := f.layout.Place(file, site.Naming{
		Slug: strings.TrimSpace(l.text(front.key("slug"))), ID: textOf(front.key("id")), KeepNumbers: numbers != nil && !l.boolean(numbers),
	})
	a = help.Article{Title: l.text(front.key("title")), Markdown: text, Path: place.Path, Topic: place.Topic}
	a.Name, _ = help.Name(file)
	a.URL = l.articleURL(front.key("url"), place.Path, f.helpCentre)
	a.Language = cmp.Or(l.articleLanguage(front.key("lang")), language.Make(place.Language), f.language)
	own, _ := a.Language.Base()
	usual, _ := f.language.Base()
	a.Primary = own == usual
	if keywords := front.key("keywords"); keywords != nil && keywords.kind == list {
		a.Keywords = l.textList(keywords)
	} else {
		a.Keywords = []string{l.text(keywords)}
	}
	return a, ""
}

func (l *loader) articleLanguage(n *node) language.Tag {
	written := strings.TrimSpace(l.text(n))
	tag, err := language.Parse(written)
	if written != "" && err != nil {
		l.report(n.line, "lang can't be %.40q; write a language tag, such as de or pt-BR", written)
	}
	return tag
}

// articleURL returns where an article is published, or "" if okaygate is to serve it.
func (l *loader) articleURL(n *node, path string, h *helpCentre) string {
	own := strings.TrimSpace(l.text(n))
	switch {
	case own == "" && h.site == nil:
		return ""
	case own == "":
		return help.Address(h.site, path)
	case h.site != nil:
		if resolved, err := h.site.JoinPath("/").Parse(own); err == nil {
			own = resolved.String()
		}
	}
	u, ok := webURL(own)
	if !ok {
		l.report(n.line, "url can't be %q; start it with https://, or make it a path and give help_centre a base_url", n.text)
		return ""
	}
	return u.String()
}
