// Package layout holds the module to what docs/architecture.md says of it.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/assert"
)

const module = "github.com/okaygate/okaygate"

var root = os.DirFS("../..")

// sources returns the files that are not tests, by their folders.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	all := map[string][]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".go", strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, assert.Must(fs.ReadFile(root, name)), parser.SkipObjectResolution)
		all[path.Dir(name)] = append(all[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// imports returns the folders of the module that a file imports.
func imports(file *ast.File) (folders []string) {
	for _, spec := range file.Imports {
		if rest, ours := strings.CutPrefix(assert.Must(strconv.Unquote(spec.Path.Value)), module); ours {
			folders = append(folders, path.Clean("."+rest))
		}
	}
	return folders
}

var (
	layerRow    = regexp.MustCompile(`(?m)^\| (\d+)\. .*`)
	packageLink = regexp.MustCompile(`\]\(\.\./([^)]*)\)`)
)

// layers reads the map of packages, which links to each one's folder.
func layers() map[string]int {
	all := map[string]int{}
	for _, row := range layerRow.FindAllStringSubmatch(string(assert.Must(fs.ReadFile(root, "docs/architecture.md"))), -1) {
		for _, link := range packageLink.FindAllStringSubmatch(row[0], -1) {
			all[path.Clean(link[1])] = assert.Must(strconv.Atoi(row[1]))
		}
	}
	return all
}

func TestImportsRunOneWay(t *testing.T) {
	packages, layer := sources(t), layers()
	for folder := range layer {
		if _, err := fs.Stat(root, folder); err != nil {
			t.Errorf("the map in docs/architecture.md has %s, which is gone", folder)
		}
	}
	for folder := range packages {
		if parent, _, nested := strings.Cut(folder, "/internal/"); nested {
			layer[folder] = layer[parent]
		}
	}
	for folder, files := range packages {
		if layer[folder] == 0 {
			t.Errorf("%s is not on the map in docs/architecture.md; put it in a layer", folder)
			continue
		}
		for _, file := range files {
			for _, imported := range imports(file) {
				if above := layer[imported]; above != 0 && above < layer[folder] {
					t.Errorf("%s, in layer %d, imports %s from layer %d above it", folder, layer[folder], imported, above)
				}
			}
		}
	}
}

func TestTheLibraryLinksNoMoreThanItNeeds(t *testing.T) {
	const sdk = "anthropics/anthropic-sdk-go"
	unwanted := []string{"cel-go", "kin-openapi", "modelcontextprotocol", "slack-go", "danielgtaylor/huma"}
	linked := func(packages ...string) string {
		list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...)
		list.Stderr = t.Output()
		return string(assert.Must(list.Output()))
	}
	assert.Contains(t, "the binary", linked(module+"/cmd/okaygate"), append(unwanted, sdk)...) // or the names are out of date
	assert.Lacks(t, "a program on SQLite", linked(module, module+"/claude", module+"/sqlite"), unwanted...)
	assert.Lacks(t, "the root package", linked(module), sdk)
}

// opaque are the internal types that public ones are made of.
var opaque = []string{"gate.Sealed", "outbox.Sealed", "sqlstore.Source", "model.Sealed"}

// What a public type or function mentions is supported for good, fields and methods included.
func TestNoInternalTypeIsPublic(t *testing.T) {
	for folder, files := range sources(t) {
		for _, file := range files {
			if slices.Contains(strings.Split(folder, "/"), "internal") || file.Name.Name == "main" {
				continue
			}
			for _, name := range mentioned(file) {
				qualifier, _, _ := strings.Cut(name, ".")
				if slices.Contains(imports(file), "internal/"+qualifier) && !slices.Contains(opaque, name) {
					t.Errorf("package %s makes %s public", file.Name.Name, name)
				}
			}
		}
	}
}

// mentioned lists the qualified names in a file's exported types and signatures.
func mentioned(file *ast.File) (names []string) {
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Name.IsExported() && (n.Recv == nil || isExportedType(n.Recv.List[0].Type)) {
				ast.Inspect(n.Type, visit)
			}
			return false
		case *ast.ValueSpec:
			if n.Names[0].IsExported() && n.Type != nil {
				ast.Inspect(n.Type, visit)
			}
			return false
		case *ast.TypeSpec:
			return n.Name.IsExported()
		case *ast.StructType:
			inspectExported(n.Fields, visit)
			return false
		case *ast.InterfaceType:
			inspectExported(n.Methods, visit)
			return false
		case *ast.SelectorExpr:
			if qualifier, ok := n.X.(*ast.Ident); ok {
				names = append(names, qualifier.Name+"."+n.Sel.Name)
			}
		}
		return true
	}
	ast.Inspect(file, visit)
	return names
}

// inspectExported takes in what is embedded, too.
func inspectExported(members *ast.FieldList, visit func(ast.Node) bool) {
	for _, member := range members.List {
		if member.Names == nil || slices.ContainsFunc(member.Names, (*ast.Ident).IsExported) {
			ast.Inspect(member.Type, visit)
		}
	}
}

func isExportedType(receiver ast.Expr) bool {
	for n := range ast.Preorder(receiver) {
		if name, ok := n.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}
