package help

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/gate"
)

// ToolName is the name of the search tool.
const ToolName = "search_help"

const (
	description = "Search the help centre's articles, for policies and for how things work. Search before you answer such a " +
		"question, and answer only from what you find. It matches words, not meanings, so try other words if it finds nothing " +
		"that helps. The customer is shown links to the articles that it finds: do not write their URLs yourself."
	nothingFound = "Nothing was found in the help centre. Try other words, or say that you don't know."

	maxResultBytes       = 12 << 10
	maxArticles          = 3
	maxShortArticleBytes = 4000 // an article up to this size is returned whole, since its exceptions may not match the query

	// minScoreRatio is the fraction of the best score below which a section is left out. Each
	// article that is found becomes a link, so one unrelated word must not be enough.
	minScoreRatio = 0.4
)

// A Result is what a search returns to the model, and what the conversation's record stores.
type Result struct {
	Articles []Found `json:"articles"` // best first
	Note     string  `json:"note,omitzero"`
}

// Found is an article in a [Result].
type Found struct {
	Title    string    `json:"title"`
	URL      string    `json:"url"`
	Partial  bool      `json:"partial,omitzero"` // whether the article has other sections too
	Sections []section `json:"sections"`         // in the article's order
}

type input struct {
	Query string `json:"query" jsonschema:"The question or its key words, in the language of the articles."`
}

// Tool returns the search, which is open to every customer and guest.
func (c *Centre) Tool() okaygate.Tool {
	anyone := okaygate.Read[input]{Authorize: okaygate.Anyone[input], IgnoresClaims: true, Guests: true}
	tool := okaygate.NewTool(ToolName, description, anyone, func(ctx context.Context, _ okaygate.Call, in input) (Result, error) {
		return c.search(ctx, in.Query, gate.LocaleOf(ctx))
	})
	sealed.Unwrap(tool).Sources = sources
	return tool
}

func sources(answer string) []record.Source {
	var r Result
	_ = json.Unmarshal([]byte(answer), &r) // an eval may replace the result with any text
	all := []record.Source{}
	for _, a := range r.Articles {
		all = append(all, record.Source{Title: a.Title, URL: a.URL})
	}
	return all
}

func (c *Centre) search(ctx context.Context, question, locale string) (Result, error) {
	hits, err := c.index.search(ctx, question)
	if err != nil || len(hits) == 0 {
		return Result{Articles: []Found{}, Note: nothingFound}, err
	}
	articles, wanted := c.choose(c.prefer(hits, locale))
	included := []int{wanted[0]} // if even this section is too large, the gate reports it
	for _, s := range wanted[1:] {
		if text, err := json.Marshal(c.result(articles, append(included, s))); err == nil && len(text) <= c.maxBytes {
			included = append(included, s)
		}
	}
	return c.result(articles, included), nil
}

// choose picks the best articles, and lists their sections by priority: the best section of
// each article, then the other matching sections, then the rest of each short article.
func (c *Centre) choose(hits []hit) (articles []*article, wanted []int) {
	var others []int
	for _, h := range hits {
		switch a := c.sections[h.section].article; {
		case h.score < hits[0].score*minScoreRatio:
		case slices.Contains(articles, a):
			others = append(others, h.section)
		case len(articles) < maxArticles:
			articles, wanted = append(articles, a), append(wanted, h.section)
		}
	}
	wanted = append(wanted, others...)
	for _, a := range articles {
		for s := a.first; s < a.end && len(a.Markdown) <= maxShortArticleBytes; s++ {
			if !slices.Contains(wanted, s) {
				wanted = append(wanted, s)
			}
		}
	}
	return articles, wanted
}

func (c *Centre) result(articles []*article, included []int) (r Result) {
	included = slices.Sorted(slices.Values(included))
	for _, a := range articles {
		found := Found{Title: a.Title, URL: a.link()}
		for _, s := range included {
			if c.sections[s].article == a {
				found.Sections = append(found.Sections, c.sections[s])
			}
		}
		if found.Partial = len(found.Sections) < a.end-a.first; found.Sections != nil {
			r.Articles = append(r.Articles, found)
		}
	}
	return r
}
