package site

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
)

// DocusaurusConfigs are the names that a Docusaurus site's config file can have.
var DocusaurusConfigs = []string{"docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs", "docusaurus.config.cjs", "docusaurus.config.mts"}

const docsPlugin = "docusaurus-plugin-content-docs"

var (
	docusaurusFile = regexp.MustCompile(`^docusaurus\.config\.|(?:^|/)_category_\.(?:json|ya?ml)$|^i18n/[^/]+/` + docsPlugin + `$`)
	sidebarKey     = regexp.MustCompile(`(?m)^sidebar_(?:position|label):`)
	routeBasePath  = regexp.MustCompile(`(?m)\bdocs:\s*\{(?:[^}]*?\n)??[^}/\n]*routeBasePath:\s*["']([^"']*)`)

	// A date or a version, such as 2026-01-sale or 7.0-notes, is no number prefix.
	numberPrefix  = regexp.MustCompile(`^\d+\s*[-_.]+\s*([^-_.\s].*)`)
	dateOrVersion = regexp.MustCompile(`^\d+[-_.]\d`)
)

// docusaurus is the layout of a whole Docusaurus site, or of its docs folder alone.
type docusaurus struct {
	docs    string // the folder of the published version, with a slash; "" if that is the folder itself
	version string // the name of that version among the translations
	route   string // the path of the docs on the site
}

func (s *Site) hasSidebarKey(file string) bool {
	text, _ := s.read(file)
	front, _ := SplitFrontMatter(text)
	return sidebarKey.MatchString(front)
}

func (s *Site) openDocusaurus() *docusaurus {
	d, config, whole := &docusaurus{version: "current"}, "", s.names["i18n"] && s.names["docs"]
	for _, name := range DocusaurusConfigs {
		if text, err := s.read(name); err == nil {
			config, whole = text, true
		}
	}
	if !whole {
		return d
	}
	d.docs, d.route = "docs/", "docs"
	if m := routeBasePath.FindStringSubmatch(config); m != nil {
		d.route = m[1]
	}
	// On a site with versions, docs holds the next version, which is not released.
	var versions []string
	if text, _ := s.read("versions.json"); json.Unmarshal([]byte(text), &versions) == nil && len(versions) > 0 {
		d.version = "version-" + versions[0]
		d.docs = "versioned_docs/" + d.version + "/"
	}
	return d
}

// folderOf returns the folder of docs that a path is in or leads to, and its locale if it holds translations.
func (d *docusaurus) folderOf(file string) (folder, locale string) {
	if rest, ok := strings.CutPrefix(file, "i18n/"); ok {
		if locale, _, _ = strings.Cut(rest, "/"); d.docs != "" || localeName.MatchString(locale) {
			return path.Join("i18n", locale, docsPlugin, d.version) + "/", locale
		}
	}
	return d.docs, ""
}

// split returns the path on the site of the docs that a file belongs to, their locale, and the file's path among them.
func (d *docusaurus) split(file string) (root, locale, inner string) {
	folder, locale := d.folderOf(file)
	return path.Join(locale, d.route), locale, strings.TrimPrefix(file, folder)
}

func (d *docusaurus) excluded(file string, isFolder bool, names map[string]bool) string {
	switch folder, _ := d.folderOf(file); {
	case isFolder && (file == "i18n" || strings.HasPrefix(folder, file+"/")):
		return ""
	case !strings.HasPrefix(file, folder):
		return "it is not among the site's published docs"
	case path.Base(file)[0] == '_':
		return partial
	case !isFolder && !names[d.docs+strings.TrimPrefix(file, folder)]:
		return "it translates a file that is gone"
	}
	return ""
}

// withoutNumbers removes the numbers that put files and folders in order, as in 01-billing/02-vat.
func withoutNumbers(file string) string {
	names := strings.Split(file, "/")
	for i, name := range names {
		if m := numberPrefix.FindStringSubmatch(name); m != nil && !dateOrVersion.MatchString(name) {
			names[i] = m[1]
		}
	}
	return strings.Join(names, "/")
}
