package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

var goBlock = regexp.MustCompile("(?s)```go\r?\n(.*?)```")

func goBlocks(path string) (blocks []string) {
	for _, match := range goBlock.FindAllStringSubmatch(string(assert.Must(os.ReadFile(path))), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoInTheDocsIsCompiled(t *testing.T) {
	var compiled string
	for _, path := range []string{"example_test.go", "claude/example_test.go", "server/example_test.go", "configfile/example_test.go", "email/example_test.go", "notifier_example_test.go", "examples/shop/evals_test.go"} {
		compiled += squeeze(string(assert.Must(os.ReadFile(path))))
	}
	for _, page := range assert.Must(filepath.Glob("docs/*.md")) {
		for _, block := range goBlocks(page) {
			if !strings.Contains(compiled, squeeze(block)) {
				t.Errorf("%s has Go that no example has:\n%s", page, block)
			}
		}
	}
	assert.Contains(t, "examples/refund", squeeze(string(assert.Must(os.ReadFile("examples/refund/main.go")))), squeeze(goBlocks("README.md")[0]))
}

func TestTypeScriptInTheDocsIsCompiled(t *testing.T) {
	for page, source := range map[string]string{"docs/http-api.md": "client.ts", "docs/webhooks.md": "webhook.ts"} {
		_, code, _ := strings.Cut(string(assert.Must(os.ReadFile("internal/testutil/clients/node/src/openapi/"+source))), "\n") // after its comment
		assert.Contains(t, page, squeeze(string(assert.Must(os.ReadFile(page)))), squeeze("```ts\n"+code+"```"))
	}
}

func TestPythonInTheDocsIsFromTheExample(t *testing.T) {
	example := squeeze(string(assert.Must(os.ReadFile("examples/python-agent/agent.py"))))
	pythonBlock := regexp.MustCompile("(?s)```python\r?\n(.*?)```")
	for _, page := range []string{"README.md", "docs/mcp-server.md"} {
		for _, match := range pythonBlock.FindAllStringSubmatch(string(assert.Must(os.ReadFile(page))), -1) {
			assert.Contains(t, "the example that "+page+" quotes", example, squeeze(match[1]))
		}
	}
}

// The README's program, with its scripted model put in as the README says.
func TestTheReadmesProgramRunsInAnotherModule(t *testing.T) {
	t.Parallel()
	blocks := goBlocks("README.md")
	program := regexp.MustCompile(`model := claude\.New.*`).ReplaceAllLiteralString(blocks[0], blocks[1])
	program = strings.Replace(program, `okaygate/claude"`, `okaygate/claudetest"`, 1)

	dir := t.TempDir()
	ours := string(assert.Must(os.ReadFile("go.mod")))
	for name, content := range map[string]string{
		"main.go": program,
		"go.sum":  string(assert.Must(os.ReadFile("go.sum"))),
		"go.mod": strings.Replace(ours, "module github.com/okaygate/okaygate", "module shop", 1) +
			"\nrequire github.com/okaygate/okaygate v0.0.0\nreplace github.com/okaygate/okaygate => \"" + filepath.ToSlash(assert.Must(os.Getwd())) + "\"\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-o", "shop.exe", ".")
	build.Dir, build.Env = dir, append(os.Environ(), "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	run := exec.CommandContext(t.Context(), filepath.Join(dir, "shop.exe"))
	run.Dir, run.Env = dir, []string{}
	out, err := run.CombinedOutput()
	assert.Equal(t, "the error", err, nil)
	assert.Equal(t, "the output", string(out), "paying 9000 cents on order 1001\ncompleted - Your refund has been paid.\n")
}
