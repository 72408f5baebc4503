package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/backend/help/site"
	"github.com/okaygate/okaygate/internal/text/term"
)

// Skipped is a file or folder of the help centre that was left out, in whole or in part.
type Skipped struct{ File, Why string }

const unreadLink = "only relative links to files inside the folder are read"

// A helpFolder is one reading of the help centre's folder.
type helpFolder struct {
	*helpCentre
	files    fs.FS
	language language.Tag // of an article that names none
	layout   *site.Site
	articles []help.Article
	fileOf   map[string]string // by the article's name
	hiding   map[string]bool   // the files whose child pages are left out too
	skipped  []Skipped
	problems Problems
}

// read returns a folder's articles, and all that it left out.
func (h *helpCentre) read(files fs.FS, usual language.Tag) ([]help.Article, []Skipped, error) {
	f := &helpFolder{helpCentre: h, files: files, language: usual, fileOf: map[string]string{}, hiding: map[string]bool{}}
	f.layout = site.Open(files, f.text, slices.ContainsFunc(site.DocusaurusConfigs, func(name string) bool {
		_, err := os.Stat(filepath.Join(h.folder, "..", name))
		return err == nil && filepath.Base(h.folder) == "docs"
	}))
	if err := fs.WalkDir(files, ".", f.visit); err != nil {
		return nil, nil, err
	}
	f.articles = slices.DeleteFunc(f.articles, func(a help.Article) bool {
		file := f.fileOf[a.Name]
		under := slices.ContainsFunc(f.layout.Parents(file), func(parent string) bool { return f.hiding[parent] })
		if under {
			f.skip(file, "it is under a hidden page")
		}
		return under
	})
	switch {
	case f.problems != nil:
		return nil, nil, f.problems
	case len(f.articles) == 0:
		return nil, nil, h.problem("%s has no articles; add a .md file that is not empty, hidden, a draft or a link out of the folder", h.configPath)
	}
	return f.articles, f.skipped, nil
}

func (f *helpFolder) visit(file string, entry fs.DirEntry, err error) error {
	isFolder := entry != nil && entry.IsDir()
	switch why := f.layout.Excluded(file, isFolder); {
	case why != "" && isFolder:
		f.skip(file, why)
		return fs.SkipDir
	case why != "":
		if f.layout.IsContents(file) {
			f.checkContents(file)
		}
		f.skip(file, why)
		return nil
	case err != nil:
		return f.problem("%s can't be read in %s: %v", file, f.configPath, withoutPath(err))
	case isFolder:
		return nil
	}
	l := &loader{file: f.shown(file)}
	name, isMarkdown := help.Name(file)
	info, err := fs.Stat(f.files, file)
	switch link := entry.Type() == fs.ModeSymlink; {
	case link && (err != nil || info.IsDir()):
		f.skip(file, unreadLink)
	case !isMarkdown, err == nil && !info.Mode().IsRegular():
		f.skip(file, "it is not a .md, .markdown or .mdx file")
	case err == nil && info.Size() > maxFileBytes:
		l.report(1, "this is larger than %d MiB; split it, or move it out of the help centre", maxFileBytes>>20)
	default:
		if a, why := f.article(l, file); why != "" {
			f.skip(file, why)
		} else if f.fileOf[name] != "" {
			l.report(1, "this would have the same link as %s; rename one", f.fileOf[name])
		} else {
			f.articles, f.fileOf[name] = append(f.articles, a), file
		}
	}
	f.problems = append(f.problems, l.problems.sorted()...)
	return nil
}

// checkContents reports a damaged table of contents. To ignore it would publish the pages that it leaves out.
func (f *helpFolder) checkContents(file string) {
	l := &loader{file: f.shown(file)}
	if text := f.textOrReport(l, file); len(l.problems) == 0 && strings.TrimSpace(text) == "" {
		l.report(1, "this is empty; list the pages to publish, or delete it to publish them all")
	}
	f.problems = append(f.problems, l.problems...)
}

// textOrReport reads a file of the folder, or tells l why it can't.
func (f *helpFolder) textOrReport(l *loader, file string) string {
	text, err := f.text(file)
	if found, ok := errors.AsType[Problems](err); ok {
		l.problems = found
	} else if err != nil {
		l.report(1, "this can't be read: %v", withoutPath(err))
	}
	return text
}

func (f *helpFolder) skip(file, why string) {
	f.skipped = append(f.skipped, Skipped{f.shown(file), why})
}

// shown returns a file's path for messages.
func (f *helpFolder) shown(file string) string {
	return term.Printable(filepath.Join(f.displayPath, file))
}

// text reads a file of the folder.
func (f *helpFolder) text(file string) (string, error) {
	if info, err := fs.Stat(f.files, file); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("it is not a file of up to %d MiB", maxFileBytes>>20)
	}
	raw, err := fs.ReadFile(f.files, file)
	if err != nil {
		return "", err
	}
	return decodeText(f.shown(file), raw)
}
