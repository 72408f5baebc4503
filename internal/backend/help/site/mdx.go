package site

import (
	"regexp"
	"strings"
)

// maxCodeBytes is how far the end of a tag or a statement is looked for.
const maxCodeBytes = 16 << 10

var (
	importStatement = regexp.MustCompile(`^import\s+(?:(\w+)?[\s,]*(?:\{[^}]*\}|\*\s+as\s+\w+)?\s*from\s*)?["']([^"'\n]+)["'].*\n`)
	exportStatement = regexp.MustCompile(`^export\s+(?:(?:const|let|var|function|default|class|async)\s|[{*])`)
	tagStart        = regexp.MustCompile(`^<(/?)(?:([A-Za-z][\w.]*)(?:\s|/?>)|>)`)
)

// script removes an import or an export, and remembers which components are Markdown files.
func (c *converter) script() bool {
	if !c.mdx {
		return false
	}
	if m := importStatement.FindStringSubmatch(c.rest); m != nil {
		if IsMarkdown(m[2]) {
			c.imports[m[1]] = m[2]
		}
		c.take(len(m[0]))
		return true
	}
	if !exportStatement.MatchString(c.rest) {
		return false
	}
	// It ends at the first blank line outside brackets.
	for depth, size := 0, 0; c.rest != ""; {
		code := c.takeThrough("\n\n")
		depth += strings.Count(code, "{") + strings.Count(code, "(") - strings.Count(code, "}") - strings.Count(code, ")")
		if size += len(code); depth <= 0 || size > maxCodeBytes {
			break
		}
	}
	c.write("\n")
	return true
}

// component replaces a component's tag with its label, or with the file that it stands for. It
// reduces an HTML tag with JSX attributes to its name, so that it is still taken for a tag.
func (c *converter) component() bool {
	m := tagStart.FindStringSubmatch(c.rest)
	if !c.mdx || m == nil {
		return false
	}
	tag, name := c.take(tagLength(c.rest)), m[2]
	switch {
	case tag == "":
		return false
	case name != "" && name[0] >= 'a':
		if strings.Contains(tag, "{") {
			tag = "<" + name + ">"
		}
		c.write(tag)
		return true
	case m[1] == "" && c.imports[name] != "":
		c.include(c.imports[name])
	default:
		c.writeLabel(tag)
	}
	// MDX has no indented code, so authors indent what is inside a component.
	if blank := blankLines.FindString(c.rest); blank != "" {
		c.indent = indentOf(c.rest[len(blank):])
	}
	return true
}

// tagLength returns the length of the JSX tag that text starts with, or 0 if it does not end.
func tagLength(text string) int {
	depth, quote := 0, byte(0)
	for i := 1; i < min(len(text), maxCodeBytes); i++ {
		switch char := text[i]; {
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '{':
			depth++
		case char == '}':
			depth--
		case depth > 0:
		case char == '"' || char == '\'':
			quote = char
		case char == '<':
			return 0
		case char == '>':
			return i + 1
		}
	}
	return 0
}
