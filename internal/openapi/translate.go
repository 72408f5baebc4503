package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These bound one tool's input, which references can make far larger than the file.
const (
	maxSteps = 20_000
	maxDepth = 24
)

var (
	errTooLarge = errors.New("its schemas are too large once their references are written out")
	errNoValue  = errors.New("its schema allows no value that can be sent")
	errReadOnly = errors.New("it is readOnly")
)

// A translator turns the schemas of one operation into those of an input. It
// writes references out and merges each allOf, since the config would close
// each object on its own. What is optional and can't be translated is left out,
// so an input allows less than the specification does, unless a note says otherwise.
type translator struct {
	spec  *Spec
	notes []string
	steps int
}

func (t *translator) note(format string, args ...any) {
	if note := cut(oneLine(fmt.Sprintf(format, args...)), 400); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

// leaveOut notes why something is left out, or fails if the request needs it.
func (t *translator) leaveOut(what string, required bool, why error) error {
	switch {
	case why == nil, errors.Is(why, errTooLarge):
		return why
	case required:
		return fmt.Errorf("%s: %w", what, why)
	}
	t.note("Left out %s: %v.", what, why)
	return nil
}

// A source is a schema of the file.
type source struct {
	value any
	via   []string // the references that led to it
}

// A part is one of the schemas that a value must satisfy, less its $ref and allOf.
type part struct {
	keywords object
	via      []string
}

func (p part) child(value any) source { return source{value, p.via} }

// A place is where a value stands in a request.
type place struct {
	name   string // for notes, such as items[].sku
	depth  int
	asText bool // it is in a URL, a header or a form, which have no null
}

func (p place) in(suffix string) place {
	return place{strings.TrimPrefix(p.name+suffix, "."), p.depth + 1, p.asText}
}

func (p place) String() string { return cmp.Or(p.name, "the body") }

// schema returns the schema of the values that satisfy all the sources.
func (t *translator) schema(at place, sources ...source) (*schema, error) {
	var all conjunction
	for _, s := range sources {
		if err := t.gather(&all, s); err != nil {
			return nil, err
		}
	}
	return t.merge(at, all)
}

// A conjunction is all that is said of one value.
type conjunction struct {
	parts []part
	refs  []string // that have been followed
}

// gather adds a schema, what it refers to, and its allOf.
func (t *translator) gather(all *conjunction, s source) error {
	if t.steps++; t.steps > maxSteps {
		return errTooLarge
	}
	keywords, ok := s.value.(object)
	switch {
	case s.value == nil, s.value == true:
		return nil
	case s.value == false:
		return errNoValue
	case !ok:
		return errors.New("its schema is not an object")
	}
	ref, refers := keywords["$ref"].(string)
	var more []source
	if !refers || !t.spec.is30 { // which ignores what stands beside a $ref
		all.parts = append(all.parts, part{keywords, s.via})
		for _, value := range as[[]any](keywords["allOf"]) {
			more = append(more, source{value, s.via})
		}
	}
	if refers && !slices.Contains(all.refs, ref) {
		if slices.Contains(s.via, ref) {
			return fmt.Errorf("%s holds itself", ref)
		}
		target, err := t.spec.lookup(ref)
		if err != nil {
			return err
		}
		all.refs, more = append(all.refs, ref), append(more, source{target, append(slices.Clip(s.via), ref)})
	}
	for _, s := range more {
		if err := t.gather(all, s); err != nil {
			return err
		}
	}
	return nil
}

// values returns what the parts give for a keyword, the outermost first.
func (c conjunction) values(keyword string) (values []any) {
	for _, p := range c.parts {
		if value, ok := p.keywords[keyword]; ok {
			values = append(values, value)
		}
	}
	return values
}

func (c conjunction) has(keyword string) bool { return len(c.values(keyword)) > 0 }

func (c conjunction) says(keyword string, value any) bool {
	return slices.Contains(c.values(keyword), value)
}

func (c conjunction) first(keyword string) any {
	if values := c.values(keyword); len(values) > 0 {
		return values[0]
	}
	return nil
}

func (c conjunction) sources(keyword string) (sources []source) {
	for _, p := range c.parts {
		if value, ok := p.keywords[keyword]; ok {
			sources = append(sources, p.child(value))
		}
	}
	return sources
}

// unchecked are the keywords that are dropped with a note.
var unchecked = []string{"not", "if", "contains", "propertyNames", "patternProperties", "dependentRequired", "dependentSchemas"}

func (t *translator) merge(at place, all conjunction) (*schema, error) {
	switch t.steps += len(all.parts); {
	case all.says("readOnly", true) && at.depth > 0:
		return nil, errReadOnly
	case at.depth > maxDepth:
		return nil, errors.New("it is nested too deep")
	case all.says("format", "binary"):
		return nil, errors.New("it is a file")
	case all.has("$dynamicRef"):
		return nil, errors.New("$dynamicRef is not translated")
	case slices.ContainsFunc(all.values("not"), allowsAll):
		return nil, errNoValue
	}
	for i, p := range all.parts {
		for _, keyword := range []string{"oneOf", "anyOf"} {
			if len(as[[]any](p.keywords[keyword])) > 0 {
				return t.union(at, all, i, keyword)
			}
		}
	}

	s := &schema{Description: all.description()}
	if err := t.typeAndEnum(s, at, all); err != nil {
		return nil, err
	}
	t.limits(s, at, all)
	for _, keyword := range unchecked {
		if all.has(keyword) {
			t.note("Not checked: the %s of %s, which is not translated.", keyword, at)
		}
	}
	if s.Type.has("array") {
		if err := t.array(s, at, all); err != nil {
			return nil, err
		}
	}
	if s.Type.has("object") {
		return s, t.object(s, at, all)
	}
	return s, nil
}

func allowsAll(schema any) bool {
	keywords, ok := schema.(object)
	return schema == true || ok && len(keywords) == 0
}

func (c conjunction) description() string {
	text := prose(words(c.first("description")))
	if c.says("deprecated", true) {
		return strings.TrimSpace("Deprecated. " + text)
	}
	return text
}

// union gives each alternative of one part all else that is said of the value,
// so that each is whole and can be closed.
func (t *translator) union(at place, all conjunction, index int, keyword string) (*schema, error) {
	holder := all.parts[index]
	rest := slices.Clone(all.parts)
	rest[index].keywords = maps.Clone(holder.keywords)
	delete(rest[index].keywords, keyword)

	s := &schema{Description: all.description()}
	var kept []*schema
	reasons := map[int]error{}
	choices := as[[]any](holder.keywords[keyword])
	// A schema that extends one with a discriminator is that alternative, and no other.
	extended := func(choice any) bool { return slices.Contains(all.refs, words(as[object](choice)["$ref"])) }
	if i := slices.IndexFunc(choices, extended); i >= 0 && holder.keywords["discriminator"] != nil {
		choices = choices[i : i+1]
	}
	for i, choice := range choices {
		one := conjunction{slices.Clone(rest), slices.Clone(all.refs)}
		err := t.gather(&one, holder.child(choice))
		var alternative *schema
		if err == nil {
			one.parts = append(one.parts, discriminate(holder.keywords, choice)...)
			alternative, err = t.merge(at.in(""), one)
		}
		switch {
		case errors.Is(err, errTooLarge):
			return nil, err
		case err != nil:
			reasons[i] = err
		default:
			if s.Description != "" && alternative.Description == s.Description { // it is said once, and the alternative has its own
				alternative.Description = conjunction{parts: one.parts[len(rest):]}.description()
			}
			kept = append(kept, alternative)
		}
	}
	if len(kept) == 0 {
		return nil, reasons[0]
	}
	for i := range choices {
		if why := reasons[i]; why != nil && why != errNoValue { //nolint:errorlint // if it is wrapped, only a property has no value
			t.note("Left out alternative %d of %s: %v.", i+1, at, why)
		}
	}
	switch {
	case len(kept) == 1:
		kept[0].Description = cmp.Or(s.Description, kept[0].Description)
		return kept[0], nil
	case keyword == "oneOf":
		s.OneOf = kept
	default:
		s.AnyOf = kept
	}
	return s, nil
}

// discriminate returns what a union's discriminator asks of one alternative.
func discriminate(holder object, choice any) []part {
	discriminator, ref := as[object](holder["discriminator"]), words(as[object](choice)["$ref"])
	name, mapping := words(discriminator["propertyName"]), as[object](discriminator["mapping"])
	if name == "" || ref == "" {
		return nil
	}
	implied := ref[strings.LastIndex(ref, "/")+1:]
	var values []any
	for _, value := range slices.Sorted(maps.Keys(mapping)) {
		if mapping[value] == ref || mapping[value] == implied {
			values = append(values, value)
		}
	}
	if values == nil {
		values = []any{implied}
	}
	return []part{{keywords: object{"required": []any{name}, "properties": object{name: object{discriminated: values}}}}}
}

// discriminated holds the enum of a discriminator that has none of its own. No
// file can have this key, which is not UTF-8.
const discriminated = "\xffenum"

// tuple returns the schemas of an array's first items, and that of the others.
// Draft 7 has its own keywords for them.
func (p part) tuple() (first []any, others any) {
	if first, ok := p.keywords["items"].([]any); ok {
		return first, p.keywords["additionalItems"]
	}
	return as[[]any](p.keywords["prefixItems"]), p.keywords["items"]
}

func (t *translator) array(s *schema, at place, all conjunction) error {
	for i := 0; ; i++ {
		var sources []source
		listed := false
		for _, p := range all.parts {
			if first, others := p.tuple(); i < len(first) {
				sources, listed = append(sources, p.child(first[i])), true
			} else if others != nil {
				sources = append(sources, p.child(others))
			}
		}
		if sources == nil {
			return nil
		}
		switch item, err := t.schema(at.in("[]"), sources...); {
		case listed && at.asText:
			return errors.New("it is a tuple, which only JSON can hold")
		case i > 0 && errors.Is(err, errNoValue):
			if most := json.Number(strconv.Itoa(i)); s.MaxItems == "" || compare(most, s.MaxItems) < 0 {
				s.MaxItems = most
			}
			return nil
		case err != nil, !listed:
			s.Items = item
			return err
		default:
			s.PrefixItems = append(s.PrefixItems, item)
		}
	}
}

func (t *translator) object(s *schema, at place, all conjunction) error {
	declared, required := map[string][]source{}, map[string]bool{}
	for _, p := range all.parts {
		for name, value := range as[object](p.keywords["properties"]) {
			declared[name] = append(declared[name], p.child(value))
		}
		for _, name := range as[[]any](p.keywords["required"]) {
			required[words(name)] = true
		}
	}
	t.steps += len(declared) + len(required)
	others := slices.Concat(all.sources("additionalProperties"), all.sources("unevaluatedProperties"))
	freeForm := len(declared) == 0
	for name := range required {
		if declared[name] == nil {
			declared[name] = others
		}
	}
	names := slices.Sorted(maps.Keys(declared))
	for _, needed := range []bool{true, false} {
		for _, name := range names {
			if required[name] != needed {
				continue
			}
			inside := at.in("." + name)
			value, err := t.schema(inside, declared[name]...)
			if err == nil {
				s.add(name, value, needed)
			} else if !errors.Is(err, errReadOnly) { // which only a response has, even if it is required
				if needed {
					return t.leaveOut(name, true, err)
				} else if err := t.leaveOut(inside.name, false, err); err != nil {
					return err
				}
			}
		}
	}
	if others == nil && !freeForm || all.says("additionalProperties", false) || all.says("unevaluatedProperties", false) {
		return nil
	}
	var err error
	s.Additional, err = t.schema(at.in(".*"), others...)
	return t.leaveOut("the other properties of "+at.String(), false, err)
}
