// Package help is the help centre: a tool that searches Markdown articles, and a page for each
// article. Its index is in memory, so it does not use the store. Package config reads the
// articles from their folder.
package help

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/backend/help/site"
	"github.com/okaygate/okaygate/internal/messages"
)

// An Article is one file. Only Name and Markdown are required.
type Article struct {
	Name     string // see [Name]
	Title    string
	URL      string // where the article is published, if okaygate does not serve it
	Keywords []string
	Markdown string

	Path     string       // a second path at which okaygate serves it, which other articles may link to
	Language language.Tag // English, if it is not set
	Topic    string       // the same for the translations of one article
	Primary  bool         // whether it is in the default language, in which the model may search for any customer
}

// Name returns a file's path without its extension, if the file is Markdown.
func Name(file string) (name string, ok bool) {
	if !site.IsMarkdown(file) {
		return file, false
	}
	return strings.TrimSuffix(file, path.Ext(file)), true
}

// Address returns the URL of a [site.Place]'s path, on the site at base.
func Address(base *url.URL, path string) string {
	return base.JoinPath(escapePath(cmp.Or(path, "/"))).String()
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// A Centre is a set of articles. It never changes, and is safe for concurrent use.
type Centre struct {
	catalogue *messages.Catalogue // nil for English
	articles  map[string]*article // by name
	paths     map[string]*article // by Path, without a final slash
	topics    map[string][]*article
	locale    string    // that of a primary article, for readers who have none
	sections  []section // in the order of their articles and of their text
	index     *index
	maxBytes  int // the size limit of a search result
}

type article struct {
	Article
	first, end int // the range of its sections in Centre.sections
}

// link returns the URL at which a customer reads the article. It is relative to the server's
// root, unless the article is published elsewhere.
func (a *article) link() string { return cmp.Or(a.URL, "help/"+escapePath(a.Name)) }

// New indexes the articles. A search result fits in resultBytes, unless resultBytes is zero.
func New(articles []Article, resultBytes int) (*Centre, error) {
	c := &Centre{
		articles: map[string]*article{}, paths: map[string]*article{}, topics: map[string][]*article{},
		maxBytes: min(cmp.Or(resultBytes, maxResultBytes), maxResultBytes),
	}
	for _, given := range articles {
		a := &article{Article: given, first: len(c.sections)}
		a.Markdown = withoutHTML(a.Markdown)
		heading, sections := splitSections(a.Markdown, min(maxSectionBytes, c.maxBytes/4))
		a.Title = cmp.Or(oneLine(a.Title), heading, oneLine(path.Base(a.Name)))
		for _, s := range sections {
			s.article = a
			c.sections = append(c.sections, s)
		}
		a.end, c.articles[a.Name] = len(c.sections), a
		if a.Path != "" {
			c.paths[strings.TrimSuffix(a.Path, "/")] = a
		}
		if a.Primary && c.locale == "" {
			c.locale = a.Language.String()
		}
		if a.Topic != "" {
			c.topics[a.Topic] = append(c.topics[a.Topic], a)
		}
	}
	var err error
	if c.index, err = newIndex(c.sections); err != nil {
		return nil, fmt.Errorf("the help centre can't be indexed: %w", err)
	}
	return c, nil
}

// Len counts the articles.
func (c *Centre) Len() int { return len(c.articles) }
