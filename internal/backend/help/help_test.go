package help_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// newCentre names its articles 0, 1 and so on.
func newCentre(limit int, texts ...string) *help.Centre {
	var articles []help.Article
	for i, text := range texts {
		articles = append(articles, help.Article{Name: fmt.Sprint(i), Markdown: text})
	}
	return assert.Must(help.New(articles, limit))
}

func call(ctx context.Context, c *help.Centre, limit int, query string) (*gate.Check, string) {
	tool := sealed.Unwrap(c.Tool())
	tool.Policy, tool.Timeout = gate.Policy{MaxDepth: 64, MaxResult: limit}, 1<<40
	return tool.Read(ctx, identity.Customer{ID: "ann"}, assert.Must(json.Marshal(map[string]string{"query": query})))
}

// search goes through the gate, which refuses a result over the limit.
func search(t rapid.TB, c *help.Centre, limit int, query string) (r help.Result) {
	t.Helper()
	check, text := call(context.Background(), c, limit, query)
	if check.Stop != nil || json.Unmarshal([]byte(text), &r) != nil {
		t.Fatalf("%.80q: %v %s", query, check.Stop, text)
	}
	return r
}

func titles(r help.Result) string {
	var all []string
	for _, a := range r.Articles {
		all = append(all, a.Title)
	}
	return strings.Join(all, ", ")
}

const largeLimit = 64 << 10

var sampleArticles = []string{
	"# Returns\nYou can return anything within 30 days. See [the form](https://shop.example/zebra).",
	"# Shipping\nParcels take 3 days. We pay for shipping on returns.",
	"# Café\nNotre crème brûlée est livrée à Łódź et à la Große Straße.",
	"# Ελλάδα\nΟι επιστροφές είναι δωρεάν.",
	"# 退货\n商品可以在三十天内退货，鞋除外。",
	"# 配送について\nキャンセルは発送の前まで可能です。",
	"# 환불\n배송비는 무료입니다.",
	"# ไทย\nสามารถคืนสินค้าได้ภายในสามสิบวัน",
	"# हिन्दी\nवापसी मुफ़्त है",
	"# عربي\nالشَّحْن مجاني",
}

func TestQuestionsFindTheirArticles(t *testing.T) {
	c := newCentre(0, sampleArticles...)
	for query, want := range map[string]string{
		"Hi, can I return the teapot that I bought?": "Returns, Shipping",
		"when are things SHIPPED":                    "Shipping",
		"ｐａｒｃｅｌ":                                     "Shipping",
		"par\u00adcel":                               "Shipping",
		"creme brulee":                               "Café",
		"cre\u0300me":                                "Café",
		"lodz":                                       "Café",
		"strasse":                                    "Café",
		"ΕΠΙΣΤΡΟΦΕΣ":                                 "Ελλάδα",
		"我想退货怎么办":                                    "退货",
		"鞋":                                          "退货",
		"注文をｷｬﾝｾﾙしたい":                                "配送について",
		"배송비가 얼마예요":                                  "환불",
		"คืนสินค้า":                                  "ไทย",
		"वापसी":                                      "हिन्दी",
		"الشحن":                                      "عربي",
		`body: "parcels" NOT (x* AND ^y) NEAR/`:      "Shipping",
		"what can you do for me?":                    "",
		"zebra":                                      "",
		"'; DROP TABLE sections; --\x00":             "",
		" ":                                          "",
	} {
		r := search(t, c, largeLimit, query)
		if titles(r) != want || strings.HasPrefix(r.Note, "Nothing was found") != (want == "") {
			t.Errorf("%q found %q with the note %q; want %q", query, titles(r), r.Note, want)
		}
	}
}

func TestAnyQueryCanBeSearched(t *testing.T) {
	c := newCentre(0, sampleArticles...)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, "*", " OR ", " NEAR(", ":", "-", "\x00", "\u0301", "ー", "่", "{title}"}))
	rapid.Check(t, func(t *rapid.T) {
		if query := "parcels " + strings.Join(rapid.SliceOf(piece).Draw(t, "query"), ""); !strings.Contains(titles(search(t, c, largeLimit, query)), "Shipping") {
			t.Fatal("the article was not found")
		}
	})
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "w%d ", i)
	}
	for _, query := range []string{many.String(), strings.Repeat("x", 100_000)} {
		if got := titles(search(t, c, largeLimit, "parcels "+query)); got != "Shipping" {
			t.Errorf("a long query found %q", got)
		}
	}
}

func TestAWordThatMostArticlesHaveStillCounts(t *testing.T) {
	c := newCentre(0, "# Refunds\nA refund is paid to your card.", "# Gifts\nNo refund on gift cards.", "# Shipping\nParcels from abroad may take a week.")
	if got := titles(search(t, c, largeLimit, "does a refund take long")); !strings.Contains(got, "Refunds") {
		t.Errorf("got %q", got)
	}
}

func TestAShortArticleIsGivenWholeAndALongOneByItsBestSections(t *testing.T) {
	short := "Policy\n===\nReturn it in 30 days.\n\n## Except\n### Sales\nThose are final.\n```\n# not a heading\n```\nOther *cases*\n---\nAsk us."
	got := string(assert.Must(json.Marshal(search(t, newCentre(0, short), largeLimit, "return"))))
	if want := `{"articles":[{"title":"Policy","url":"help/0","sections":[{"text":"Return it in 30 days."},` +
		`{"heading":"Except \u003e Sales","text":"Those are final.\n` + "```\\n# not a heading\\n```" + `"},{"heading":"Other cases","text":"Ask us."}]}]}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	filler := strings.Repeat("Water is \"boiled\" here. ", 400)
	long := "# Manual\n" + filler + "\n## Care\n" + filler + "Use vinegar. " + filler + "\n## 其他\n" + strings.Repeat("水", 5000)
	for _, limit := range []int{400, 3000, largeLimit} {
		c := newCentre(limit, long)
		a := search(t, c, limit, "vinegar").Articles[0]
		if !a.Partial || len(a.Sections) != 1 || a.Sections[0].Heading != "Care" || !strings.Contains(a.Sections[0].Text, "Use vinegar.") {
			t.Errorf("within %d bytes: %+v", limit, a)
		}
		if a := search(t, c, limit, "water 水").Articles[0]; !a.Partial || strings.ContainsRune(fmt.Sprint(a.Sections), '\uFFFD') {
			t.Errorf("within %d bytes: %+v", limit, a)
		}
	}
}

func TestAnyArticleCanBeIndexedAndShown(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n\n", "# ", "#", "===", "---", "> ", "- ", "\t", "    ", "```", "`", "|", "|-|-|", "[^a]", "[a]: b", "[//]: # (a", "[", "](", ")",
		"<div>", "</div>", "<!--", "-->", "<script>", "</script>", "<b\n", ">", "<", "&lt;", "\\", "é", "水", "word "})
	rapid.Check(t, func(t *rapid.T) {
		c := newCentre(1000, "# Title\n"+strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "text"), ""))
		if page := get(c, "0").Body.String(); titles(search(t, c, 1000, "title")) != "Title" || strings.Contains(page, "<script") {
			t.Fatal(page)
		}
	})
}

func TestTheIndexOutlivesInterruptedSearches(t *testing.T) {
	c := newCentre(0, sampleArticles...)
	var searches sync.WaitGroup
	for range 50 {
		ctx, cancel := context.WithCancel(t.Context())
		searches.Go(func() { call(ctx, c, largeLimit, "parcels") })
		searches.Go(cancel)
	}
	searches.Wait()
	runtime.GC()
	if got := titles(search(t, c, largeLimit, "parcels")); got != "Shipping" {
		t.Errorf("got %q", got)
	}
}

func get(c *help.Centre, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.Mount(http.NotFoundHandler()).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/help/"+path, nil))
	return w
}

func TestAPageShowsItsArticleAndRunsNothing(t *testing.T) {
	c := assert.Must(help.New([]help.Article{
		{Name: "a b/50% off?", Markdown: "# Sale \\<now\\> &amp; *then*\n<!-- secret\n\nplan -->\n<details><summary>More</summary>Terms &lt;i&gt;</details><!-- a\n\n<b>secret</b> -->\n\n" +
			"<script>secret()</script>\n\nOne<br>two <img src=x onerror=secret()><!-- secret --> [x](javascript:go()) `<!-- code -->`"},
		{Name: "moved", URL: "https://shop.example/new", Markdown: "Text."},
	}, 0))
	found := search(t, c, largeLimit, "sale").Articles[0]
	if found.Title != "Sale <now> & then" || found.URL != "help/a%20b/50%25%20off%3F" || strings.Contains(fmt.Sprint(found), "secret") {
		t.Errorf("got %+v", found)
	}
	for _, extension := range []string{"", ".md"} {
		w := get(c, strings.TrimPrefix(found.URL, "help/")+extension)
		_, body, _ := strings.Cut(w.Body.String(), `<main dir="auto">`)
		want := `<h1>Sale &lt;now&gt; &amp; then</h1> <p>More Terms &lt;i&gt;</p> <p>One two <a href="">x</a> <code>&lt;!-- code --&gt;</code></p> </main>`
		if !slices.Equal(strings.Fields(body), strings.Fields(want)) || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("got %v %s", w.Header(), body)
		}
	}
	if to := get(c, "moved.md").Header().Get("Location"); to != "https://shop.example/new" {
		t.Errorf("got %q", to)
	}
	if w := get(c, "missing"); w.Code != http.StatusNotFound {
		t.Errorf("got %d", w.Code)
	}
}

func TestTheModelReadsWhatAnArticleMeans(t *testing.T) {
	for source, want := range map[string]string{
		"It is <DEL>$20</DEL> $10.":                              "It is ~~$20~~ $10.",
		"<p>It is <s>$20</s> $10.</p>":                           "It is ~~$20~~ $10.",
		"Only $19<sup>99</sup>, or $5<sup>1</sup>.":              "Only $19^99, or $5^1.",
		"<p>Pay $<b>1</b>5 if <i>un</i>used.</p><p>9</p>":        "Pay $15 if unused. 9",
		"| <p>5</p><p>9</p> | <ul><li>12</li><li>15</li></ul> |": "|  5  9  |   • 12  • 15   |",
		"<table><tr><th>Plan</th><th>Set-up</th><th>Fee</th></tr><tr><td>Pro</td><td></td><td>5</td></tr></table>": "| Plan | Set-up | Fee\n\n| Pro | | 5",
		"[//]: # (a secret)\n[note]: <> (another,\nlonger one)\n\nSee [this].\n\n[this]: a.md":                     "See [this].\n\n[this]: a.md",
		"```\n[//]: # (code)\n```": "```\n[//]: # (code)\n```",
	} {
		if got := search(t, newCentre(0, "# Title\n"+source), largeLimit, "title").Articles[0].Sections[0].Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHeadingCanBeLinkedToInAnyScript(t *testing.T) {
	c := newCentre(0, "# Title\n## Rückgabe & Co.\n## 返品\n## 返品\n## Sale items\n## ?\ntext")
	page := get(c, strings.TrimPrefix(search(t, c, largeLimit, "title").Articles[0].URL, "help/")).Body.String()
	assert.Contains(t, "the page", page, `id="rückgabe--co"`, `id="返品"`, `id="返品-1"`, `id="sale-items"`, `id="heading"`)
}

func TestAnArticlesAddressOnASite(t *testing.T) {
	site := assert.Must(url.Parse("https://shop.example/help?lang=en"))
	for name, want := range map[string]string{"vat": "vat", "a b/50%": "a%20b/50%25", "billing/": "billing/", "": ""} {
		if got := help.Address(site, name); got != "https://shop.example/help/"+want+"?lang=en" {
			t.Errorf("%s is at %s", name, got)
		}
	}
}
