// Package help is the help centre: a tool that searches Markdown articles, and a page for each
// article. Its index is in memory, so it does not use the store. Package config reads the
// articles from their folder.
package help

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/messages"
)

// An Article is one file. Only Name and Markdown are required.
type Article struct {
	Name     string // see [Name]
	Title    string
	URL      string // where the article is published, if okaygate does not serve it
	Keywords []string
	Markdown string
}

// Name returns a file's path without its extension, if the file is Markdown.
func Name(file string) (name string, ok bool) {
	extension := path.Ext(file)
	if !slices.Contains([]string{".md", ".markdown"}, strings.ToLower(extension)) {
		return file, false
	}
	return strings.TrimSuffix(file, extension), true
}

// Address returns the URL of an article on a site that is built from the folder.
func Address(site *url.URL, name string) string {
	if folder, file := path.Split(name); slices.Contains([]string{"index", "_index", "readme"}, strings.ToLower(file)) {
		name = cmp.Or(folder, "/")
	}
	return site.JoinPath(escapePath(name)).String()
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// A Centre is a set of articles. It never changes, and is safe for concurrent use.
type Centre struct {
	catalogue *messages.Catalogue // nil for English
	articles  map[string]*article // by name
	sections  []section           // in the order of their articles and of their text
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
	c := &Centre{articles: map[string]*article{}, maxBytes: min(cmp.Or(resultBytes, maxResultBytes), maxResultBytes)}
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
	}
	var err error
	if c.index, err = newIndex(c.sections); err != nil {
		return nil, fmt.Errorf("the help centre can't be indexed: %w", err)
	}
	return c, nil
}

// Len counts the articles.
func (c *Centre) Len() int { return len(c.articles) }
