package site

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on what one article includes from other files.
const (
	maxIncludes     = 100
	maxIncludeBytes = 4 << 20
)

var (
	fence      = regexp.MustCompile("^[ \t]*(?:(?:[-*+>]|\\d+[.)])[ \t]+)*(?:(`{3,})[^`\n]*|(~{3,}).*)\n")
	codeSpan   = regexp.MustCompile("^(?:``[^\n]{1,1000}?``|`[^`\n]{1,1000}`|`+)")
	admonition = regexp.MustCompile(`^[ \t]*:{3,}[ \t]*(\w*)(?:\[(.*)\])?(?:\{.*\})?[ \t]*(.*)\n`)
	headingID  = regexp.MustCompile(`^\{#[\w-]+\}[ \t]*\n`)
	quotedText = regexp.MustCompile(`["']([^"']*)["']`)
	labelText  = regexp.MustCompile(`\b(?:label|title|summary)=(?:"([^"]*)"|'([^']*)')`)
	blankLines = regexp.MustCompile(`^(?:[ \t]*\n)*`)
)

// Markdown returns an article's text as plain Markdown: without MDX's code, comments and components,
// admonitions or GitBook's tags, and with the files that it includes. Nothing is evaluated. The
// notes say what a reader of the site may see but was left out.
func (s *Site) Markdown(file, text string) (plain string, notes []string) {
	a := &expansion{site: s}
	return a.convert(file, text), slices.Compact(a.notes)
}

// An expansion is the work on one article, across the files that it includes.
type expansion struct {
	site            *Site
	open            []string // the files that are being converted
	includes, bytes int
	notes           []string
}

// A converter rewrites one file from start to end.
type converter struct {
	*expansion
	file           string
	mdx            bool
	lastCommentEnd int    // how many bytes before the end of the file its last */ starts. After that, {/* in plain Markdown is text
	rest           string // what is left to read
	out            strings.Builder
	imports        map[string]string // the Markdown file of each component that is one
	indent         int               // how much of each line's indentation only shows the nesting of components
	skipping       []string          // the open tags whose content is not public
}

func (a *expansion) convert(file, text string) string {
	a.open = append(a.open, file)
	defer func() { a.open = a.open[:len(a.open)-1] }()
	c := &converter{expansion: a, file: file, rest: text + "\n", imports: map[string]string{}}
	c.mdx = a.site.docusaurus != nil || strings.EqualFold(path.Ext(file), ".mdx")
	c.lastCommentEnd = len(c.rest) - strings.LastIndex(c.rest, "*/")
	for c.rest != "" {
		c.dedent()
		if !c.codeBlock() && !c.admonition() && !c.script() {
			c.line()
		}
	}
	return strings.TrimSuffix(c.out.String(), "\n")
}

func (c *converter) write(text string) {
	if len(c.skipping) == 0 {
		c.out.WriteString(text)
	}
}

// take removes the next n bytes, and returns them.
func (c *converter) take(n int) (text string) {
	text, c.rest = c.rest[:n], c.rest[n:]
	return text
}

// takeThrough removes and returns everything up to and including end, or all that is left.
func (c *converter) takeThrough(end string) string {
	if i := strings.Index(c.rest, end); i >= 0 {
		return c.take(i + len(end))
	}
	return c.take(len(c.rest))
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

func (c *converter) dedent() { c.take(min(c.indent, indentOf(c.rest))) }

func (c *converter) codeBlock() bool {
	m := fence.FindStringSubmatch(c.rest)
	if m == nil {
		return false
	}
	c.write(c.take(len(m[0])))
	for marker := m[1] + m[2]; c.rest != ""; {
		c.dedent()
		line := c.takeThrough("\n")
		c.write(line)
		if line = strings.Trim(line, "> \t\n"); strings.HasPrefix(line, marker) && strings.Trim(line, marker[:1]) == "" {
			break
		}
	}
	return true
}

// admonition replaces a line such as ":::warning[Sale items]" with its title.
func (c *converter) admonition() bool {
	m := admonition.FindStringSubmatch(c.rest)
	if m == nil {
		return false
	}
	c.take(len(m[0]))
	title := strings.TrimSpace(m[2] + " " + strings.TrimRight(m[3], ": "))
	if title == "" && m[1] != "" {
		title = strings.ToUpper(m[1][:1]) + m[1][1:]
	}
	c.write(label(title) + "\n")
	return true
}

// label returns a title as a paragraph.
func label(title string) string {
	if title = strings.TrimSpace(title); title == "" {
		return ""
	}
	return "\n\n**" + title + "**\n\n"
}

// labelIn returns the title among a tag's attributes as a paragraph.
func labelIn(attributes string) string {
	if m := labelText.FindStringSubmatch(attributes); m != nil {
		return label(m[1] + m[2])
	}
	return ""
}

// writeLabel replaces a tag with its label, if it has one. Figures on both sides of the tag stay apart.
func (c *converter) writeLabel(attributes string) {
	c.write(labelIn(attributes))
	before, _ := utf8.DecodeLastRuneInString(c.out.String())
	if after, _ := utf8.DecodeRuneInString(c.rest); unicode.IsDigit(before) && unicode.IsDigit(after) {
		c.write(" ")
	}
}

// line converts the rest of a line, and any further lines that a tag or a comment on it takes up.
func (c *converter) line() {
	for {
		i := strings.IndexAny(c.rest, "\n\\`{<")
		if i < 0 {
			c.write(c.take(len(c.rest)))
			return
		}
		c.write(c.take(i))
		switch {
		case c.rest[0] == '\n':
			c.write(c.take(1))
			return
		case c.rest[0] == '\\' && len(c.rest) > 1 && c.rest[1] != '\n':
			c.write(c.take(2))
		case c.rest[0] == '`':
			c.write(c.take(len(codeSpan.FindString(c.rest))))
		case strings.HasPrefix(c.rest, "{/*") && (c.mdx || len(c.rest) > c.lastCommentEnd):
			c.takeThrough("*/")
			c.rest = strings.TrimPrefix(strings.TrimLeft(c.rest, " \t\n"), "}")
		case headingID.MatchString(c.rest):
			c.takeThrough("}")
		case c.mdx && (strings.HasPrefix(c.rest, `{" "}`) || strings.HasPrefix(c.rest, `{' '}`)):
			c.write(c.take(len(`{" "}`))[2:3])
		case !c.templateTag() && !c.component():
			c.write(c.take(1))
		}
	}
}

// include writes the text of a file that this one names.
func (c *converter) include(target string) {
	if len(c.skipping) > 0 {
		return
	}
	candidates := []string{path.Join(path.Dir(c.file), target)}
	if fromSite, ok := strings.CutPrefix(strings.TrimPrefix(target, "@site"), "/"); ok {
		_, fromDocs, _ := strings.Cut(fromSite, "/")
		candidates = []string{fromSite, fromDocs}
	}
	for _, file := range candidates {
		if !IsMarkdown(file) || slices.Contains(c.open, file) {
			continue
		}
		if c.includes >= maxIncludes || c.bytes >= maxIncludeBytes {
			c.notes = append(c.notes, fmt.Sprintf("what it includes beyond %d files or %d MiB", maxIncludes, maxIncludeBytes>>20))
			return
		}
		if text, err := c.site.read(file); err == nil {
			c.includes, c.bytes = c.includes+1, c.bytes+len(text)
			_, body := SplitFrontMatter(text)
			c.write(strings.TrimSpace(c.convert(file, body)))
			return
		}
	}
	c.notes = append(c.notes, fmt.Sprintf("%.200q, which can't be included from this folder", target))
}
