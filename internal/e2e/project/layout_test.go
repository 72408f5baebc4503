// Package project tests the repository itself: its layout and its docs.
package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

const module = "github.com/okaygate/okaygate"

var root = os.DirFS(".")

// TestMain runs the tests from the module's root.
func TestMain(m *testing.M) {
	if err := os.Chdir("../../.."); err != nil {
		panic(err)
	}
	m.Run()
}

// sources returns the files that are not tests, by their folders.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	all := map[string][]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules":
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

// layers lists the module's folders from the top down. A package may import only
// from its own layer and from those below it. The longest matching folder decides.
var layers = [][]string{
	{"bench", "internal/e2e", "internal/testutil"},
	{"cmd", "examples", "internal/cli", "internal/demo"},
	{"evaltest", "internal/eval", "claudetest", "simulate", "configfile"},
	{"internal/config", "internal/importer", "internal/backend"},
	{"server", "internal/web", "internal/channel", "webhook", "email", "chatwoot", "claude", "sqlite", "postgres"},
	{"."},
	{"internal/engine"},
	{"internal/engine/callers", "internal/engine/channels"},
	{"internal/engine/turns", "internal/engine/reader", "internal/engine/admin", "internal/staff"},
	{"internal/engine/actions"},
	{"internal/engine/delivery"},
	{"internal/engine/worker"},
	{"internal/engine/txn"},
	{"internal/engine/live"},
	{"internal/store", "internal/telemetry"},
	{"internal/gate"},
	{"internal/core"},
	{"internal/messages", "internal/text"},
}

// layerOf returns the index of a folder's layer, or -1 if it is in none.
func layerOf(folder string) int {
	for {
		i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
		if folder = path.Dir(folder); i >= 0 || folder == "." {
			return i
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	for folder, files := range sources(t) {
		if layerOf(folder) < 0 {
			t.Errorf("%s is in no layer; add it to the layers in this file", folder)
		}
		for _, file := range files {
			for _, imported := range imports(file) {
				if layerOf(imported) < layerOf(folder) {
					t.Errorf("%s imports %s, which is in a layer above it", folder, imported)
				}
			}
		}
	}
}

// People copy the examples into modules of their own, where okaygate's internal packages are out of reach.
func TestExamplesImportNothingInternal(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Imports}} {{.TestImports}} {{.XTestImports}}", "./examples/...")
	imported := string(assert.Must(list.Output()))
	assert.Contains(t, "what the examples import", imported, module+"/sqlite")
	assert.Lacks(t, "what the examples import", imported, module+"/internal/")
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
var opaque = []string{"sealed.Value"}

// What a public type or function mentions is supported for good, fields and methods included.
func TestNoInternalTypeIsPublic(t *testing.T) {
	for folder, files := range sources(t) {
		for _, file := range files {
			if slices.Contains(strings.Split(folder, "/"), "internal") || file.Name.Name == "main" {
				continue
			}
			for _, name := range mentioned(file) {
				qualifier, _, _ := strings.Cut(name, ".")
				if slices.ContainsFunc(imports(file), func(folder string) bool {
					return strings.HasPrefix(folder, "internal/") && path.Base(folder) == qualifier
				}) && !slices.Contains(opaque, name) {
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
		case *ast.IndexExpr: // the argument of sealed.Value stays hidden
			if selector, ok := n.X.(*ast.SelectorExpr); ok && selector.Sel.Name == "Value" {
				visit(selector)
				return false
			}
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
