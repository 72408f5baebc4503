package schema

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
)

// HasPath reports whether the JSON of a type can have a field at a dotted
// path. The path passes through lists.
func HasPath(t reflect.Type, path string) bool {
	name, rest, nested := strings.Cut(path, ".")
	if name == "" {
		return false
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		return true
	}
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return HasPath(t.Elem(), path)
	case reflect.Map:
		return !nested || HasPath(t.Elem(), rest)
	case reflect.Struct:
		for field := range t.Fields() {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case field.Anonymous && tag == "":
				if HasPath(field.Type, path) {
					return true
				}
			case field.IsExported() && tag != "-" && cmp.Or(tag, field.Name) == name:
				return !nested || HasPath(field.Type, rest)
			}
		}
	}
	return false
}
