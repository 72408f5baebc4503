package config

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/backend/help"
)

// helpCentre holds the key help_centre. Its folder is read only by commands that call the
// model, so no article can slow down or stop a command for staff.
type helpCentre struct {
	file        string // the config file
	line        int
	configPath  string // the folder, as the config has it
	displayPath string // the folder, for messages about its files
	folder      string
	site        *url.URL // nil without a base_url
}

func (l *loader) helpCentre(top fields) *helpCentre {
	folder, h := top.at["help_centre"], &helpCentre{file: l.file}
	if folder == nil {
		return nil
	}
	if folder.kind == mapping {
		f := l.fields(folder, "folder", "base_url")
		folder = l.need(f, "folder", "help_centre", "give the path of a folder of Markdown files")
		if base := l.nonEmptyText(f.at["base_url"]); base != "" {
			var ok bool
			if h.site, ok = webURL(base); !ok || h.site.User != nil {
				l.report(f.at["base_url"].line, "base_url is not a public URL; write it like https://shop.example/help/")
			}
		}
	}
	path := l.nonEmptyText(folder)
	if path == "" {
		return nil
	}
	h.line, h.configPath, h.folder, h.displayPath = folder.line, folder.text, l.path(path), path
	if !filepath.IsAbs(path) {
		h.displayPath = filepath.Join(filepath.Dir(l.file), path)
	}

	if instructions := l.text(top.at["instructions_file"]); instructions != "" {
		inside, err := filepath.Rel(h.folder, l.path(instructions))
		if _, article := help.Name(inside); err == nil && article && !strings.HasPrefix(inside, ".") {
			l.report(h.line, "%s holds instructions_file, and every article is public; give the articles a folder of their own", h.configPath)
		}
	}
	for _, t := range l.items(top.at["tools"]) {
		if name := t.child("name"); textOf(name) == help.ToolName {
			l.report(name.line, "%s is the help centre's tool; use another name", help.ToolName)
		}
	}
	return h
}

// OpenHelp reads the help centre, if there is one, sets Help, and gives the agent the search
// tool. Errors in the folder are [Problems].
func (c *Config) OpenHelp() error {
	h := c.helpCentre
	if h == nil {
		return nil
	}
	root, err := os.OpenRoot(h.folder) // so that no link can lead out of the folder
	if errors.Is(err, fs.ErrNotExist) {
		return h.problem("there is no folder %s; give its path from this file's folder", h.configPath)
	} else if err != nil {
		return h.problem("%s can't be read: %v; help_centre takes a folder of Markdown files", h.configPath, withoutPath(err))
	}
	defer func() { _ = root.Close() }()
	return c.OpenHelpIn(root.FS())
}

// OpenHelpIn is like [Config.OpenHelp], but reads the given files instead of the folder.
func (c *Config) OpenHelpIn(folder fs.FS) error {
	articles, skipped, err := c.helpCentre.read(folder, language.Make(cmp.Or(c.Agent.Locale, "en")))
	if err != nil {
		return err
	}
	if c.Help, err = help.New(articles, c.Agent.Limits.ResultBytes); err != nil {
		return err
	}
	c.HelpSkipped = skipped
	c.Agent.Tools = append(slices.Clip(c.Agent.Tools), c.Help.Tool())
	c.Tools = append(c.Tools, ToolInfo{Name: help.ToolName, Effect: "read", Public: true, Guests: true})
	return nil
}

func (h *helpCentre) problem(format string, args ...any) Problems {
	l := loader{file: h.file}
	l.report(h.line, format, args...)
	return l.problems
}

// withoutPath leaves out an error's path, which may hold a variable's value.
func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// WarnOfSkippedLinks logs each link in the help centre's folder that [Config.OpenHelp] did not follow.
func (c *Config) WarnOfSkippedLinks(log *slog.Logger) {
	for _, s := range c.HelpSkipped {
		if s.Why == unreadLink {
			log.Warn("a link in the help centre was not read; "+unreadLink, "link", s.File)
		}
	}
}
