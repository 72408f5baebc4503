// Package openapi turns operations of a Swagger 2.0, OpenAPI 3.0 or 3.1 file into
// draft tools. docs/openapi.md says what becomes of each part.
//
// A specification is untrusted text. Only the one file is read, and an operation is decoded
// only when it is asked for, so an error affects only the operations that have it. Parameters,
// encodings and security schemes use kin-openapi's types. Schemas do not, since it keeps their
// numbers as float64. Its loader is not used either, since one bad $ref makes it refuse the
// whole file.
package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/importer/draft"
	"github.com/okaygate/okaygate/internal/text/suggest"
	"github.com/okaygate/okaygate/internal/text/textfile"
)

// A Spec is an OpenAPI file.
type Spec struct {
	Operations   []*Operation // by path
	SkippedPaths []string     // the paths whose operations are not known, each with the reason

	root      object
	is30      bool // whether its schemas are OpenAPI 3.0's, and not JSON Schema's
	isSwagger bool
}

// An Operation is a method of a path.
type Operation struct {
	Name    string `json:"name"`         // the name of its tool; unique in the Spec
	ID      string `json:"operation_id"` // may be empty
	Method  string `json:"method"`
	Path    string `json:"path"`
	Summary string `json:"summary"` // a short line

	own, item object // the operation, and the path item that holds it
}

// Load reads a file of YAML or JSON.
func Load(path string) (*Spec, error) {
	raw, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	s, err := parse(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

var (
	knownVersion = regexp.MustCompile(`^3\.[01](\.|$)`)
	methods      = []string{"get", "post", "put", "patch", "delete", "head", "options", "trace"}
)

func parse(raw []byte) (*Spec, error) {
	root, err := decodeFile(raw)
	if err != nil {
		return nil, err
	}
	s := &Spec{root: as[object](root)}
	version, swagger := scalarText(s.root["openapi"]), scalarText(s.root["swagger"])
	switch {
	case swagger != "" && version != "":
		return nil, errors.New("it has both the keys swagger and openapi; remove the one that is wrong")
	case swagger == "2.0", swagger == "2": // a YAML tool may rewrite an unquoted 2.0 as 2
		s.isSwagger = true
		s.upgradeRoot()
	case swagger != "", s.root["swaggerVersion"] != nil:
		return nil, fmt.Errorf("it is Swagger %.20q, and only 2.0 can be read", cmp.Or(swagger, scalarText(s.root["swaggerVersion"])))
	case version == "":
		return nil, errors.New("it is not an OpenAPI specification, which has a key such as openapi: 3.1.0 or swagger: \"2.0\"")
	case !knownVersion.MatchString(version):
		return nil, fmt.Errorf("it is OpenAPI %.20q, and only 3.0 and 3.1 can be read", version)
	}
	s.is30 = s.isSwagger || strings.HasPrefix(version, "3.0")

	paths, names := as[object](s.root["paths"]), namer{gate.HandOver: 1, gate.SignIn: 1}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := s.resolve(paths[path])
		if err != nil {
			s.SkippedPaths = append(s.SkippedPaths, fmt.Sprintf("%s: %v", path, err))
			continue
		}
		item = maps.Clone(item)
		maps.Copy(item, as[object](paths[path])) // a path item may have fields beside its $ref
		for _, method := range methods {
			if own, ok := item[method].(object); ok {
				op := &Operation{ID: scalarText(own["operationId"]), Method: strings.ToUpper(method), Path: path, own: own, item: item}
				op.Name = names.unique(draft.Name(cmp.Or(snakeCase(op.ID), snakeCase(method+" "+path))))
				op.Summary = truncate(oneLine(cleanDescription(cmp.Or(scalarText(own["summary"]), scalarText(own["description"])))), 80)
				s.Operations = append(s.Operations, op)
			}
		}
	}
	if len(s.Operations)+len(s.SkippedPaths) == 0 {
		return nil, errors.New("it has no operations under paths")
	}
	return s, nil
}

// Find returns an operation by its tool's name, its operationId, or a method
// and path such as "POST /refunds".
func (s *Spec) Find(choice string) (*Operation, error) {
	method, path, _ := strings.Cut(choice, " ")
	var found []*Operation
	var names []string
	for _, op := range s.Operations {
		names = append(names, op.Name)
		if choice != "" && (op.Name == choice || op.ID == choice) || strings.EqualFold(op.Method, method) && op.Path == path {
			found = append(found, op)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	} else if len(found) > 1 {
		return nil, fmt.Errorf("%d operations have the ID %q; choose one by its method and path, such as %q", len(found), choice, found[0].Method+" "+found[0].Path)
	}
	if meant, ok := suggest.Find(choice, names); ok {
		return nil, fmt.Errorf("there is no operation %q; did you mean %s?", choice, meant) //nolint:staticcheck,revive // a question
	}
	return nil, fmt.Errorf("there is no operation %q; name none, and they are listed", choice)
}

// lookup returns what a $ref names.
func (s *Spec) lookup(ref string) (any, error) {
	fragment, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil, fmt.Errorf("the $ref %.200q is outside the file, and nothing else is read; bundle the specification into one file", ref)
	}
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	pointer, err := jsonpointer.New(fragment)
	if err != nil {
		return nil, fmt.Errorf("the $ref %.200q is not a JSON pointer, such as #/components/schemas/Order", ref)
	}
	target, _, err := pointer.Get(s.root)
	if err != nil || target == nil {
		return nil, fmt.Errorf("the $ref %.200q names nothing in the file", ref)
	}
	return target, nil
}

// resolve follows the $ref of an object that is not a schema. It returns the object itself if it has no $ref.
func (s *Spec) resolve(value any) (object, error) {
	const maxHops = 32
	for range maxHops {
		fields, ok := value.(object)
		if !ok {
			return nil, errors.New("it is not an object")
		}
		ref, ok := fields["$ref"].(string)
		if !ok {
			return fields, nil
		}
		var err error
		if value, err = s.lookup(ref); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its $ref is circular")
}

// typed decodes some keys of an object into a kin-openapi type.
func typed[T any](fields object, keys ...string) (*T, error) {
	chosen := object{}
	for _, key := range keys {
		if value := fields[key]; value != nil {
			chosen[key] = value
		}
	}
	result := new(T)
	raw, err := json.Marshal(chosen)
	if err == nil {
		err = json.Unmarshal(raw, result)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid OpenAPI (%w)", err)
	}
	return result, nil
}
