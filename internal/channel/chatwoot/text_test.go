package chatwoot

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestOrdinaryTextIsSentUnchanged(t *testing.T) {
	for _, text := range []string{"Refund $1,050.00 on order ord_10_02 (50% off) - R&D, #4.", "3.50 EUR {net}", "注文 1002 を返金します。"} {
		assert.Equal(t, "as text", fromText(text), text)
	}
	const reply = "**Done!** See [the policy](https://shop.example/a_b).\n\n1. `one`\n2. two"
	assert.Equal(t, "as Markdown", fromMarkdown(reply), reply)
}

func TestNoTextBecomesATemplateAMentionOrMarkup(t *testing.T) {
	pieces := []string{"{", "{{", "%", "}}", "`", "!", "[", "](https://a.example)", "(mention:", "//user/1/a)", "*", "_", "~~", "<b>", "&amp;", "\\", "|",
		"\n# ", "\n- ", "\n1. ", "\n> ", "\n===", "\n---", "a", "é", "1"}
	active := regexp.MustCompile("\\{[{%`]|mention://|!\\[")
	markdown, random := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table)), rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := "a"
		for range 8 {
			text += pieces[random.IntN(len(pieces))]
		}
		if got := fromMarkdown(text); active.MatchString(got) || strings.ReplaceAll(got, joiner, "") != text {
			t.Fatalf("the Markdown %q became %q", text, got)
		}
		var page strings.Builder
		if err := markdown.Convert([]byte(fromText(text)), &page); err != nil {
			t.Fatal(err)
		}
		shown := html.UnescapeString(strings.NewReplacer("<p>", "", "</p>", "", joiner, "").Replace(page.String()))
		if active.MatchString(fromText(text)) || strings.Join(strings.Fields(shown), " ") != strings.Join(strings.Fields(text), " ") {
			t.Fatalf("the text %q is sent as %q, and shown as %q", text, fromText(text), page.String())
		}
	}
}

func TestALongTextIsSplitToFit(t *testing.T) {
	text := strings.Repeat("{*é", 60_000)
	parts := split(text)
	for _, part := range parts {
		if n := utf8.RuneCountInString(fromText(part)); n > 150_000 {
			t.Errorf("a part has %d characters", n)
		}
	}
	assert.Equal(t, "all of it is kept", strings.Join(parts, "") == text, true)
	assert.Equal(t, "the parts of a blank text", len(split(" \n")), 0)
}
