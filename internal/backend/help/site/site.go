// Package site knows how Docusaurus and GitBook publish a folder of Markdown: which files become
// pages, where, in which language, and what their own syntax means.
package site

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Site is a folder of articles. Its methods take paths from the folder, with slashes.
type Site struct {
	read       func(file string) (string, error)
	names      map[string]bool // of its files and folders
	docusaurus *docusaurus     // nil if the folder is not from Docusaurus
	summaries  map[string]summary
}

// Open looks through a folder. The function read returns a file's text. With inDocusaurus, the
// folder is known to be from Docusaurus. Files that can't be read are left for the caller to report.
func Open(folder fs.FS, read func(file string) (string, error), inDocusaurus bool) *Site {
	s := &Site{read: read, names: map[string]bool{}, summaries: map[string]summary{}}
	var pages []string
	_ = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && neverRead(file) != "" {
			return fs.SkipDir
		}
		if s.names[file] = true; IsMarkdown(file) && neverRead(file) == "" {
			pages = append(pages, file)
		}
		inDocusaurus = inDocusaurus || docusaurusFile.MatchString(file)
		return nil
	})
	for _, file := range pages {
		if path.Base(file) == summaryFile && !inDocusaurus {
			s.readSummary(file)
		}
	}
	// One page that was copied from another site must not publish all that a table of contents leaves out.
	if inDocusaurus || len(s.summaries) == 0 && slices.ContainsFunc(pages, s.hasSidebarKey) {
		s.docusaurus = s.openDocusaurus()
	}
	return s
}

// IsMarkdown reports whether a file's name is that of an article.
func IsMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
}

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

const partial = "its name starts with _"

// neverRead returns why a file or folder is left out of any site, or "".
func neverRead(file string) string {
	switch name := path.Base(file); {
	case file != "." && name[0] == '.':
		return "its name starts with a dot"
	case name == "node_modules":
		return "it holds programs"
	case slices.Contains([]string{"_drafts", "_partials", "_includes", "_snippets"}, name),
		name[0] == '_' && IsMarkdown(name) && !strings.HasPrefix(name, "_index."): // Hugo's name for a folder's page
		return partial
	}
	return ""
}

// Excluded returns why a file or folder is not published, whatever it contains, or "".
func (s *Site) Excluded(file string, isFolder bool) string {
	switch why := neverRead(file); {
	case why != "" || file == ".":
		return why
	case s.IsContents(file) && s.summaries[path.Dir(file)] == nil:
		return "it lists none of the folder's articles, so it leaves none out"
	case path.Base(file) == summaryFile:
		return "it is a table of contents"
	case s.docusaurus != nil:
		return s.docusaurus.excluded(file, isFolder, s.names)
	}
	if contents := s.summaryOf(file); contents != nil && !isFolder && IsMarkdown(file) {
		if _, listed := contents[file]; !listed {
			return summaryFile + " does not list it"
		}
	}
	return ""
}

// Naming is what an article's front matter says about its address.
type Naming struct {
	Slug, ID    string
	KeepNumbers bool
}

// A Place is where an article is on its site.
type Place struct {
	Path     string // from the site's root, not escaped. That of a folder's own page is empty or ends with /
	Language string // of its folder, or ""
	Topic    string // the same for the translations of one article
}

// Place returns where a file that is not excluded is published.
func (s *Site) Place(file string, n Naming) Place {
	var p Place
	root, inner := "", file // an absolute slug starts from root
	if s.docusaurus != nil {
		root, p.Language, inner = s.docusaurus.split(file)
	}
	p.Topic = withoutExtension(inner)
	if p.Language == "" {
		p.Language, p.Topic = s.localeFolder(inner)
	}

	folder, name := path.Split(withoutExtension(inner))
	isIndex := slices.Contains([]string{"index", "_index", "readme"}, strings.ToLower(name))
	if s.docusaurus != nil {
		isIndex = isIndex || strings.EqualFold(name, path.Base(folder))
		if !n.KeepNumbers {
			folder, name = withoutNumbers(folder), withoutNumbers(name)
		}
		if n.ID != "" {
			name = n.ID
		}
	}
	switch {
	case strings.HasPrefix(n.Slug, "/"):
		folder, name = "", n.Slug
	case n.Slug != "":
		name = n.Slug
	case isIndex:
		name = "/"
	}
	p.Path = path.Join("/", root, path.Join("/", folder, name))[1:] // so that .. can't leave the root
	if p.Path != "" && strings.HasSuffix(name, "/") {
		p.Path += "/"
	}
	return p
}

// Text between two --- lines may be Markdown instead. Front matter always starts with a key.
var frontMatter = regexp.MustCompile(`\A(\s*---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*[^#:\n]+:.*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)

// SplitFrontMatter returns a file's front matter, with its opening line, and the text after it.
func SplitFrontMatter(text string) (front, body string) {
	if found := frontMatter.FindStringSubmatch(text); found != nil {
		return found[1], text[len(found[0]):]
	}
	return "", text
}
