package help

import (
	"cmp"
	"slices"

	"golang.org/x/text/language"
)

// foreignWeight lowers the score of an article in another language than the customer's. It is
// still found if it is the only one, or much the best.
const foreignWeight = 0.5

// prefer reorders hits for a reader of a locale, and moves them to that reader's translations.
func (c *Centre) prefer(hits []hit, locale string) (preferred []hit) {
	reader, err := language.Parse(cmp.Or(locale, c.locale))
	if err != nil {
		return hits
	}
	matched := map[*article]bool{}
	for _, h := range hits {
		matched[c.sections[h.section].article] = true
	}
	for _, h := range hits {
		a := c.sections[h.section].article
		// A question that matches only a third language was asked in it, whatever the locale says.
		if t := c.translation(a, reader); t != a && (matched[t] || a.Primary) {
			switch {
			case t.end-t.first == a.end-a.first:
				h.section += t.first - a.first
			case len(t.Markdown) <= maxShortArticleBytes: // it is returned whole
				h.section = t.first
			case matched[t]:
				continue
			}
		}
		if closeness(reader, c.sections[h.section].article.Language) == 0 {
			h.score *= foreignWeight
		}
		preferred = append(preferred, h)
	}
	slices.SortStableFunc(preferred, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	seen := map[int]bool{}
	return slices.DeleteFunc(preferred, func(h hit) bool {
		repeated := seen[h.section]
		seen[h.section] = true
		return repeated
	})
}

// translation returns the version of an article that suits a reader best, which may be a itself.
func (c *Centre) translation(a *article, reader language.Tag) *article {
	for _, t := range c.topics[a.Topic] {
		if closeness(reader, t.Language) > closeness(reader, a.Language) {
			a = t
		}
	}
	return a
}
