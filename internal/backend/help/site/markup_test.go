package site_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/backend/help/site"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func withPartials() *site.Site {
	files := fstest.MapFS{
		"_terms.mdx":             {Data: []byte("---\ntitle: T\n---\nWithin 30 days.{/* secret */}\n")},
		".gitbook/includes/a.md": {Data: []byte("It is free.")},
		"_loop.md":               {Data: []byte(`Again{% include "_loop.md" %}`)},
		".env":                   {Data: []byte("secret")},
	}
	return site.Open(files, func(file string) (string, error) {
		text, err := fs.ReadFile(files, file)
		return string(text), err
	}, false)
}

func TestASitesSyntaxBecomesMarkdown(t *testing.T) {
	for _, c := range []struct {
		text, want string
		notes      int
	}{
		{"import Tabs from '@theme/Tabs';\nimport {\n  A,\n} from \"b\"\nimport './a.css'\n\nText", "Text", 0},
		{"export const A = () => {\n  go()\n\n  secret()\n};\n\nText", "Text", 0},
		{"import duties from Spain apply.\nexport fees too.", "import duties from Spain apply. export fees too.", 0},
		{"a {/* secret\n\n*/}b{' '}c {price}\n## Tax {#tax}", "a b c {price} ## Tax", 0},
		{"<Tabs values={[{a: 1 > 0}]}>\n<TabItem\n  label=\"EU > 5\">\nFree\n</TabItem></Tabs><></>", "**EU > 5** Free", 0},
		{`<b style={{color: "red"}}>5</b> <6 <a href="x">`, `<b>5</b> <6 <a href="x">`, 0},
		{"<Col>5</Col><Col>9</Col>{% column %}1{% endcolumn %} un<B>used</B>", "5 9 1 unused", 0},
		{":::warning\nNo.\n:::\n::::tip[Sale]\nYes.\n::::\n:::note Old style\nA\n:::", "**Warning** No. **Sale** Yes. **Old style** A", 0},
		{"import Terms from './_terms.mdx';\n\n<Terms />", "Within 30 days.", 0},
		{"import Terms from '@site/docs/_terms.mdx';\n\n<Terms />", "Within 30 days.", 0},
		{"`<A/>` \\{% a %}\n```js\nimport a from 'a'\n{% if %}\n```\n<A/>b", "`<A/>` \\{% a %} ```js import a from 'a' {% if %} ``` b", 0},
		{`{% hint style="info" %}5% off{% endhint %}{% tab title="EU 5%" %}Free{% endtab %} {% embed url="https://a.example" %}`, "5% off **EU 5%** Free https://a.example", 0},
		{"a {% if visitor.staff %}secret\n```\nsecret\n```\n{% if b %}secret{% endif %}secret{% endif %}b {% if c %}secret", "a b", 1},
		{`{% raw %}{% a %}{% endraw %}{% comment %}secret{% endcomment %}`, "{% a %}", 0},
		{`{% include ".gitbook/includes/a.md" %}`, "It is free.", 0},
		{`{% include "_loop.md" %}{% include "../out.md" %}{% include ".env" %}`, "Again", 3},
		{strings.Repeat(`{% include ".gitbook/includes/a.md" %}`, 200), strings.Repeat("It is free.", 100), 1},
	} {
		got, notes := withPartials().Markdown("a.mdx", c.text)
		assert.Equal(t, c.text, []any{strings.Join(strings.Fields(got), " "), len(notes)}, []any{c.want, c.notes})
	}
}

func TestWhatIsInsideAComponentIsNotCode(t *testing.T) {
	got, _ := withPartials().Markdown("a.mdx", "<Tabs>\n  <TabItem>\n    - a\n      - b\n  </TabItem>\n</Tabs>\n\n- c\n  - d")
	assert.Equal(t, "the text", strings.TrimSpace(got), "- a\n  - b\n\n\n\n- c\n  - d")
}

func TestPlainMarkdownIsUnchanged(t *testing.T) {
	const text = "import a from 'b'\n\n    code\n\n<DEL>5</DEL> {a} 10:30 \\\n`a"
	got, _ := withPartials().Markdown("a.md", text)
	assert.Equal(t, "the text", got, text)
}

func TestAnyTextCanBeConverted(t *testing.T) {
	s := withPartials()
	piece := rapid.SampledFrom([]string{"\n", "\n\n", " ", "```", "`", "\\", "{", "}", "{/*", "*/", "{%", "%}", " if ", "endif", "raw", "include", "<", ">", "<A", "</A>", "\"",
		":::", "import A from '_terms.mdx'", "export const ", "{#a}", "é"})
	rapid.Check(t, func(t *rapid.T) {
		if got, _ := s.Markdown("a.mdx", "Start\n"+strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "text"), "")); !strings.HasPrefix(got, "Start") || strings.Contains(got, "secret") {
			t.Fatal(got)
		}
	})
}
