package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

const onSite = "{folder: help, base_url: 'https://s.example/'}"

// skippedNames lists what was skipped, by its path in the folder help.
func skippedNames(c *config.Config) (names []string) {
	for _, s := range c.HelpSkipped {
		_, name, _ := strings.Cut(filepath.ToSlash(s.File), "/help/")
		names = append(names, name)
	}
	return names
}

// linkTo returns the path on the site of the best article for a query, or "none".
func linkTo(t *testing.T, dir, key, query string) string {
	found := searchHelp(t, dir, key, query)
	if found == nil {
		return "none"
	}
	return strings.TrimPrefix(strings.Split(found[0], " | ")[1], "https://s.example")
}

func withFront(keys, text string) string { return "---\n" + keys + "\n---\n" + text }

func TestLinksFollowTheSitesRules(t *testing.T) {
	for _, c := range []struct{ file, keys, plain, docusaurus string }{
		{"a/vat.md", "slug: tax", "/a/tax", "/a/tax"},
		{"a/vat.mdx", "slug: /tax/", "/tax/", "/tax/"},
		{"a/vat.md", "slug: /", "/", "/"},
		{"a/b/vat.md", "slug: ../../../tax", "/tax", "/tax"},
		{"a/README.md", "id: x", "/a/", "/a/"},
		{"a/index.md", "slug: x", "/a/x", "/a/x"},
		{"a/A.md", "x: y", "/a/A", "/a/"},
		{"01-a/02 - vat.md", "x: y", "/01-a/02%20-%20vat", "/a/vat"},
		{"01-a/02-vat.md", "id: tax", "/01-a/02-vat", "/a/tax"},
		{"01-a/02-vat.md", "parse_number_prefixes: false", "/01-a/02-vat", "/01-a/02-vat"},
		{"2026-01-sale.md", "x: y", "/2026-01-sale", "/2026-01-sale"},
		{"a/_index.md", "x: y", "/a/", "none"},
		{"_docs/vat.md", "x: y", "/_docs/vat", "none"},
		{"_vat.md", "x: y", "none", "none"},
		{"vat.md", "unlisted: true", "none", "none"},
		{"vat.md", "noIndex: true", "none", "none"},
		{"vat.md", "noindex: true", "/vat", "/vat"},
	} {
		for sign, want := range map[string]string{"x: y": c.plain, "sidebar_position: 1": c.docusaurus} {
			dir := withArticles(t, c.file, withFront(c.keys, "zebra"), "other.md", withFront(sign, "Text."))
			assert.Equal(t, c.file+" with "+c.keys+" beside "+sign, linkTo(t, dir, onSite, "zebra"), want)
		}
	}
}

func TestAWholeDocusaurusSite(t *testing.T) {
	const german = "i18n/de/docusaurus-plugin-content-docs/"
	files := []string{
		"docusaurus.config.ts", "docs: {\n  // routeBasePath: 'old',\n  routeBasePath: 'faq',\n}", "README.md", "yarn", "blog/a.md", "news", "node_modules/a/README.md", "\xff",
		"docs/01-a/vat.md", "current", german + "current/01-a/vat.md", withFront("slug: /steuer", "Zahlungsmethoden"),
		"versioned_docs/version-2/vat.md", "released", german + "version-2/vat.md", "Rechnungen", german + "current/old.md", "yarn",
	}
	dir := withArticles(t, files...)
	for query, want := range map[string]string{"current": "/faq/a/vat", "Zahlungsmethode": "/de/faq/steuer", "yarn news released Rechnung": "none"} {
		assert.Equal(t, query, linkTo(t, dir, onSite, query), want)
	}
	c, _ := openHelp(t, dir, "help")
	assert.Equal(t, "skipped", skippedNames(c), []string{"README.md", "blog", "docusaurus.config.ts", german + "current/old.md", german + "version-2", "node_modules", "versioned_docs"})
	assert.Equal(t, "the docs alone", linkTo(t, dir, "{folder: help/docs, base_url: 'https://s.example/faq'}", "current"), "/faq/a/vat")

	dir = withArticles(t, append(files, "versions.json", `["2", "1"]`)...)
	for query, want := range map[string]string{"released": "/faq/vat", "Rechnung": "/de/faq/vat", "current Zahlungsmethode": "none"} {
		assert.Equal(t, query, linkTo(t, dir, onSite, query), want)
	}
}

func TestWhatGitBookHidesIsLeftOut(t *testing.T) {
	pages := []string{
		"README.md", withFront("sidebar_position: 1", "Welcome"), "a b_c.md", "Open", "old/README.md", withFront("hidden: true", "Old"), "old/child.md", "Child", "moved.md", "Moved",
		"staff.md", withFront("if: visitor.claims.staff", "Staff"), "stray.md", "Stray",
	}
	c, _ := openHelp(t, withArticles(t, append(pages, "SUMMARY.md",
		"# Contents\n\n* 📦 **[Old](old/README.md)**\n  * [Child](old/child.md)\n    * [Moved](moved.md#top)\n\n## More\n\n* [Open](<a b\\_c.md>)\n* [Staff](staff.md)\n")...), "help")
	assert.Equal(t, "with a table of contents", skippedNames(c), strings.Fields("SUMMARY.md old/README.md staff.md stray.md moved.md old/child.md"))
	c, _ = openHelp(t, withArticles(t, pages...), "help")
	assert.Equal(t, "without one", skippedNames(c), strings.Fields("old/README.md staff.md old/child.md"))
}

func TestADamagedTableOfContentsPublishesNothing(t *testing.T) {
	for contents, want := range map[string]string{
		"# Contents\n* [R\xfcckgabe](a.md)\n": "help/SUMMARY.md:2: this is not UTF-8 text",
		"* [A](a.md)\x00":                     "help/SUMMARY.md:1: this is not UTF-8 text",
		"\n":                                  "help/SUMMARY.md:1: this is empty",
	} {
		_, problems := openHelp(t, withArticles(t, "a.md", "Open", "unlisted.md", "Secret", "SUMMARY.md", contents), "help")
		assert.Contains(t, "the problems", problems, want)
	}
}

func TestPlainMarkdownKeepsWhatFollowsAnUnclosedComment(t *testing.T) {
	dir := withArticles(t, "a.md", "{/* yarn */} Type {/* to match any folder.\n\nzebra")
	assert.Equal(t, "the text after it", linkTo(t, dir, "help", "zebra"), "help/a")
	assert.Equal(t, "a comment", linkTo(t, dir, "help", "yarn"), "none")
}

func TestAnArticlesLanguage(t *testing.T) {
	dir := withArticles(t, "a.md", "Zahlungsmethoden", "b.md", withFront("lang: ru", "Подписки"), "pt-BR/a.md", "devoluções", "it/a.md", "spedizioni", "en/c.md", "shipped")
	for query, want := range map[string]string{"Zahlungsmethode": "a", "подписка": "b", "devolucoes": "pt-BR/a", "spedizione": "it/a", "shipping": "en/c"} {
		assert.Equal(t, query, linkTo(t, dir, "help\nlocale: de", query), "help/"+want)
	}
	assert.Equal(t, "a folder that is no language", linkTo(t, withArticles(t, "it/a.md", "shipped"), "help", "shipping"), "help/it/a")
	_, problem := openHelp(t, withArticles(t, "a.md", withFront("lang: Deutsch", "Text")), "help")
	assert.Contains(t, "the problem", problem, `help/a.md:2: lang can't be "Deutsch"`)
}
