package schema

import (
	"maps"
	"slices"
)

// Names lists the arguments that the schema declares, in order.
func (s *Schema) Names() []string { return slices.Sorted(maps.Keys(s.compiled.Properties)) }

// Titles returns the title of each argument that has one.
func (s *Schema) Titles() (titles map[string]string) {
	for name, property := range s.compiled.Properties {
		title := property.Title
		if title == "" && property.Ref != nil {
			title = property.Ref.Title
		}
		if title != "" {
			if titles == nil {
				titles = map[string]string{}
			}
			titles[name] = title
		}
	}
	return titles
}
