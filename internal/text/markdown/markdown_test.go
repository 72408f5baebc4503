package markdown_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/clients"
	"github.com/okaygate/okaygate/internal/text/markdown"
)

// cases returns pairs of Markdown and HTML, which both renderers must agree with.
func cases(t *testing.T) (all [][2]string) {
	assert.Equal(t, "reading the cases", json.Unmarshal(assert.Must(os.ReadFile("testdata/cases.json")), &all), nil)
	return all
}

func oneLine(html string) string { return strings.ReplaceAll(html, "\n", "") }

func TestReplies(t *testing.T) {
	for _, c := range cases(t) {
		assert.Equal(t, c[0], oneLine(markdown.ReplyHTML(c[0])), c[1])
	}
}

func TestTheChatRendersRepliesAlike(t *testing.T) {
	node, dir := clients.Node(t), t.TempDir()
	assert.Equal(t, "copying the chat", os.CopyFS(dir, os.DirFS("../../web/chat/static")), nil)
	assert.Equal(t, "removing its dom.js", os.Remove(filepath.Join(dir, "dom.js")), nil)
	assert.Equal(t, "copying the cases", os.CopyFS(dir, os.DirFS("testdata")), nil)

	var shown []string
	assert.Equal(t, "decoding", json.Unmarshal([]byte(node.Run(t, nil, filepath.Join(dir, "render.js"))), &shown), nil)
	for i, c := range cases(t) {
		assert.Equal(t, c[0], shown[i], c[1])
	}
}

func TestArticles(t *testing.T) {
	for source, want := range map[string]string{
		"**注意：**2~4日、5~7日、2*3*4": "<p><strong>注意：</strong>2~4日、5~7日、2*3*4</p>",
		"见https://a.example/b。好": `<p>见<a href="https://a.example/b">https://a.example/b</a>。好</p>`,
		"1. a\n1. b":             "<ol><li>a</li><li>b</li></ol>",
		"3. Mai\n10. Mai":        `<ol start="3"><li>Mai</li><li value="10">Mai</li></ol>`,
		"+ 30 days":              "<ul><li>30 days</li></ul>",
	} {
		var html strings.Builder
		assert.Equal(t, "rendering", markdown.Article.Convert([]byte(source), &html), nil)
		assert.Equal(t, source, oneLine(html.String()), want)
	}
}

func TestAnyReplyIsSafe(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n\n", " ", "\t", "*", "**", "~", "~~", "_", "`", "> ", "+ ", "- ", "1. ", "2026. ", "5", "$", "注", "。", "\\", "|", "|-|-|",
		"[", "]", "](", ")", "![", "]: ", "<", ">", "\"", "<script>", "<img src=x>", "javascript:", "https", "://a.example", "www.", "a", "@a.example", "&#58;"})
	tag := regexp.MustCompile(`<[^>]*>?`)
	safe := regexp.MustCompile(`^</?(?:p|br|hr|h3|em|strong|del|code|pre|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|input|a)` +
		`(?: (?:(?:start|value|class|title|align|type|checked|disabled)="|href="(?:https?://|mailto:))[^"]*")*>$`)
	rapid.Check(t, func(t *rapid.T) {
		html := markdown.ReplyHTML(strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "text"), ""))
		for _, found := range tag.FindAllString(html, -1) {
			if !safe.MatchString(found) {
				t.Fatalf("%s has %s", html, found)
			}
		}
	})
}
