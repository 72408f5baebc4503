package site

import (
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/okaygate/okaygate/internal/text/markdown"
)

const summaryFile = "SUMMARY.md"

// A summary is a table of contents. It gives each file that it lists the files that it is listed under.
type summary map[string][]string

// IsContents reports whether a file is a table of contents, which decides what is published.
func (s *Site) IsContents(file string) bool {
	return path.Base(file) == summaryFile && s.docusaurus == nil
}

// readSummary reads a table of contents, unless it links to none of the folder's files.
func (s *Site) readSummary(file string) {
	written, _ := s.read(file)
	source, folder, contents := []byte(written), path.Dir(file), summary{}
	var visit func(n ast.Node, above []string)
	visit = func(n ast.Node, above []string) {
		if link, ok := n.(*ast.Link); ok {
			if page := s.linkedFile(folder, link); page != "" {
				contents[page] = above
			}
		}
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			visit(child, above)
			if link := firstLink(child); link != nil && n.Kind() == ast.KindListItem && child.Kind() != ast.KindList {
				above = append([]string{s.linkedFile(folder, link)}, above...)
			}
		}
	}
	visit(markdown.Article.Parser().Parse(text.NewReader(source)), nil)
	if len(contents) > 0 {
		contents[path.Join(folder, "README.md")] = nil // the first page need not be listed
		s.summaries[folder] = contents
	}
}

// firstLink returns the first link in a node, which may be in bold or follow an icon, or nil.
func firstLink(n ast.Node) *ast.Link {
	link, _ := n.(*ast.Link)
	for child := n.FirstChild(); link == nil && child != nil; child = child.NextSibling() {
		link = firstLink(child)
	}
	return link
}

// linkedFile returns the file that a link in a folder leads to, or "".
func (s *Site) linkedFile(folder string, link *ast.Link) string {
	target, _, _ := strings.Cut(string(util.UnescapePunctuations(link.Destination)), "#")
	unescaped, _ := url.PathUnescape(target)
	for _, name := range []string{target, unescaped, target + "/README.md"} {
		if file := path.Join(folder, name); target != "" && s.names[file] && IsMarkdown(file) {
			return file
		}
	}
	return ""
}

// summaryOf returns the nearest table of contents at or above a file's folder, or nil.
func (s *Site) summaryOf(file string) summary {
	for file != "." {
		if file = path.Dir(file); s.summaries[file] != nil {
			return s.summaries[file]
		}
	}
	return nil
}

// Parents lists the pages that a page is under: in the table of contents or, without one, the README.md of each subfolder that it is in.
func (s *Site) Parents(file string) (parents []string) {
	if contents := s.summaryOf(file); contents != nil {
		return contents[file]
	}
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		parents = append(parents, path.Join(folder, "README.md"))
	}
	return parents
}
