package site

import (
	"regexp"
	"slices"
	"strings"
)

var templateTag = regexp.MustCompile(`^\{%-?[\s\p{Zs}]*(/?[\w@/-]+)((?:[^%{]|%[^}]|\{[^%])*?)-?%\}`)

// templateTag replaces one of GitBook's tags, such as {% tab title="EU" %}, with what it shows.
func (c *converter) templateTag() bool {
	m := templateTag.FindStringSubmatch(c.rest)
	if m == nil {
		return false
	}
	c.take(len(m[0]))
	name, attributes, target := m[1], m[2], ""
	if quoted := quotedText.FindStringSubmatch(attributes); quoted != nil {
		target = quoted[1]
	}
	switch last := len(c.skipping) - 1; {
	case slices.Contains([]string{"if", "unless", "comment"}, name):
		// A condition is about the visitor, and may keep the text for staff or for one plan.
		if c.skipping = append(c.skipping, name); name != "comment" {
			c.notes = append(c.notes, "the text under a condition")
		}
	case last >= 0 && (name == "end"+c.skipping[last] || name == "/"+c.skipping[last]):
		c.skipping = c.skipping[:last]
	case name == "raw":
		c.write(strings.TrimSuffix(c.takeThrough("{% endraw %}"), "{% endraw %}"))
	case name == "include" && target != "":
		c.include(target)
	case name == "include":
		c.include(strings.TrimSpace(attributes))
	case name == "embed":
		c.write(target)
	default:
		c.writeLabel(attributes)
	}
	return true
}
