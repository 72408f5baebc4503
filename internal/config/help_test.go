package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// openHelp loads a config whose first line is the key help_centre.
func openHelp(t *testing.T, dir, key string) (*config.Config, string) {
	t.Helper()
	c, err := config.Load(write(t, dir, "okaygate.yaml", "help_centre: "+key+"\n"+minimal), env())
	if err == nil {
		err = c.OpenHelp()
	}
	if err != nil {
		return nil, filepath.ToSlash(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), ""))
	}
	return c, ""
}

// withArticles returns a folder that has these names and texts under help.
func withArticles(t *testing.T, pairs ...string) string {
	dir, files := t.TempDir(), fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	assert.Equal(t, "copying", os.CopyFS(filepath.Join(dir, "help"), files), nil)
	return dir
}

func searchHelp(t *testing.T, dir, key, query string) (found []string) {
	t.Helper()
	c, problems := openHelp(t, dir, key)
	if problems != "" {
		t.Fatal(problems)
	}
	tool := sealed.Unwrap(c.Agent.Tools[len(c.Agent.Tools)-1])
	tool.Policy, tool.Timeout = gate.Policy{MaxDepth: 9, MaxResult: 9999}, 1<<40
	_, text := tool.Read(t.Context(), identity.Customer{ID: "ann"}, fmt.Appendf(nil, `{"query":%q}`, query))
	var r help.Result
	assert.Equal(t, "decoding", json.Unmarshal([]byte(text), &r), nil)
	for _, a := range r.Articles {
		found = append(found, a.Title+" | "+a.URL+" | "+a.Sections[0].Text)
	}
	return found
}

func TestAnArticleReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\ntitle: Café\nkeywords: [coffee]\nlayout: page\n---\n# Other\n\nOne\ntwo.\n"
	utf16 := func(order unicode.Endianness) string {
		return assert.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean))
	}
	for _, text := range []string{
		clean, "\ufeff" + clean, "\n" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "---", "--- "), strings.Replace(clean, "[coffee]", "tea, coffee", 1), utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
	} {
		assert.Equal(t, text, searchHelp(t, withArticles(t, "a.md", text), "help", "coffee"), []string{"Café | help/a | One\ntwo."})
	}
}

func TestTitlesAndLinksOfArticles(t *testing.T) {
	dir := withArticles(t, "a/vat.MD", "---\n# Tax\nalpha\n\n---\n", "plain.markdown", "beta", "own.md", "---\ntitle:\nurl: https://else.example/x\n---\n## Own\ngamma")
	const site = "{folder: help, base_url: 'https://shop.example/help'}"
	for _, c := range [][3]string{
		{"help", "alpha", "Tax | help/a/vat | alpha\n\n---"},
		{"help", "beta", "plain | help/plain | beta"},
		{"help", "gamma", "Own | https://else.example/x | gamma"},
		{site, "beta", "plain | https://shop.example/help/plain | beta"},
		{site, "gamma", "Own | https://else.example/x | gamma"},
	} {
		assert.Equal(t, c[0], searchHelp(t, dir, c[0], c[1]), c[2:])
	}
	for own, want := range map[string]string{"/faq#a": "faq#a", "faq": "help/faq"} {
		assert.Equal(t, own, searchHelp(t, withArticles(t, "a.md", "---\nurl: "+own+"\n---\nbeta"), site, "beta"), []string{"a | https://shop.example/" + want + " | beta"})
	}
}

func TestWhatIsNotAnArticleIsNotRead(t *testing.T) {
	dir := withArticles(t, ".a.md", "word", ".git/a.md", "word", "_drafts/a.md", "word", "a.txt", "word", "empty.md", " \n", "folder.md/a.png", "\xff",
		"draft.md", "---\ndate créée: 2026\ndraft: true\n---\nword", "later.md", "---\npublished: false\n---\nword", "..data/mounted.md", "word")
	outside := write(t, dir, "private.md", "word")
	for name, target := range map[string]string{"up.md": "../private.md", "absolute.md": outside, "parent": "..", "mounted.md": "..data/mounted.md"} {
		if err := os.Symlink(target, filepath.Join(dir, "help", name)); err != nil {
			t.Skipf("this system makes no links: %v", err)
		}
	}
	assert.Equal(t, "found", searchHelp(t, dir, "help", "word"), []string{"mounted | help/mounted | word"})
	c, _ := openHelp(t, dir, "help")
	assert.Equal(t, "articles", c.Help.Len(), 1)
	assert.Equal(t, "what is named as skipped", skippedNames(c), strings.Fields(
		"..data .a.md .git _drafts a.txt absolute.md draft.md empty.md folder.md/a.png later.md parent up.md"))
}

func TestProblemsInAHelpCentre(t *testing.T) {
	for _, c := range [][3]string{
		{"nowhere", "", "okaygate.yaml:1: there is no folder nowhere;"},
		{"help", "", "okaygate.yaml:1: help has no articles;"},
		{"help/a.md", "", "okaygate.yaml:1: help/a.md can't be read:"},
		{"", "", "okaygate.yaml:1: help_centre has no value;"},
		{"{base_url: 'https://a.example'}", "", "okaygate.yaml:1: help_centre has no folder;"},
		{"{folder: help, base_url: a.example}", "", "okaygate.yaml:1: base_url is not a public URL;"},
		{"help\ninstructions_file: help/a.md", "Be kind.", "okaygate.yaml:1: help holds instructions_file"},
		{"help\ntools: [{name: search_help}]", "", "okaygate.yaml:2: search_help is the help centre's tool;"},
		{"help", "One\ncaf\xe9", "help/a.md:2: this is not UTF-8"},
		{"help", "---\na: b\ntitle: Refunds: how\n---\nText", "help/a.md:3: this is not valid YAML"},
		{"help", "---\ndraft: true\n\nText", "help/a.md:1: the front matter does not end;"},
		{"help", "---\ndraft: maybe\n---\nText", "help/a.md:2: draft can't be"},
		{"help", "+++\ndraft = true\n+++\nText", "help/a.md:1: this front matter is TOML;"},
		{"help", "---\nurl: javascript:go()\n---\nText", "help/a.md:2: url can't be"},
		{"{folder: help, base_url: 'https://a.example'}", "---\nurl: javascript:go()\n---\nText", "help/a.md:2: url can't be"},
	} {
		if _, got := openHelp(t, withArticles(t, "a.md", c[1]), c[0]); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %q", c, got)
		}
	}
	_, got := openHelp(t, withArticles(t, "a.md", "One", "a.markdown", "Two"), "help")
	assert.Equal(t, "two files of one name", got, "help/a.md:1: this would have the same link as a.markdown; rename one")
}
