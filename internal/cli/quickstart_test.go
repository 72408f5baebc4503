package cli_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/browsertest"
	"github.com/okaygate/okaygate/internal/testutil/ports"
)

func freeAddress() string { return "127.0.0.1:" + assert.Must(ports.Free()) }

// shellIn returns the first block of shell commands under a heading of a page.
func shellIn(page, heading string) string {
	_, section, _ := strings.Cut(strings.ReplaceAll(string(assert.Must(os.ReadFile(page))), "\r", ""), heading)
	return regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(section)[1]
}

// quickStart runs the README's commands and then some more, as they are written but on free ports.
// It returns what they printed, and the server's URL. The servers run until the test ends.
func quickStart(t *testing.T, more string) (output, url string) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("the quick start needs %s: %v", program, err)
		}
	}
	p, api, sandbox := emptyProject(t), freeAddress(), freeAddress()
	const done = "THE COMMANDS HAVE RUN"
	script := fmt.Sprintf(`set -e
exec 2>&1
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
okaygate() {
  case $1 in
  init) "$OKAYGATE" init; sed -i.old 's/127.0.0.1:8080/%[1]s/; s/127.0.0.1:8081/%[2]s/' okaygate.yaml .env ;;
  sandbox) exec "$OKAYGATE" sandbox --listen %[2]s ;;
  serve) exec "$OKAYGATE" serve ;;
  *) "$OKAYGATE" "$@" ;;
  esac
}
`, api, sandbox) + strings.NewReplacer("127.0.0.1:8080", api, "127.0.0.1:8081", sandbox).Replace(
		shellIn("../../README.md", "## Quick start")+
			"for server in 127.0.0.1:8080 127.0.0.1:8081; do curl -s -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused $server; done\n"+
			more+"echo "+done+"\nread -r until_the_test_ends || true\n")

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute) // only so that a hang fails
	cmd := exec.CommandContext(ctx, "bash", "-c", script)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that the trap stops the servers
	cmd.Dir, cmd.Env = p.dir, slices.Concat(p.env, []string{"OKAYGATE=" + assert.Must(os.Executable()), "PATH=" + os.Getenv("PATH")})
	stdin, stdout := assert.Must(cmd.StdinPipe()), assert.Must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer cancel()
		assert.Equal(t, "ending the script", errors.Join(stdin.Close(), cmd.Wait()), nil)
	})
	for lines := bufio.NewReader(stdout); !strings.Contains(output, done); {
		line, err := lines.ReadString('\n')
		if output += line; err != nil {
			t.Fatalf("the commands stopped early:\n%s", output)
		}
	}
	return output, "http://" + api
}

func TestTheQuickStartEndsInARefundThroughTheChatAndTheInbox(t *testing.T) {
	output, url := quickStart(t, "")
	customer, staff := browsertest.New(t), browsertest.New(t)
	customer.Go(regexp.MustCompile(`http://\S+#token=\S+`).FindString(output))
	customer.Type("textarea", "Refund $240 on order 1002\r")
	customer.WaitText("body", "Waiting for our team to review")

	staff.Go(url + "/inbox")
	staff.Type("#token", regexp.MustCompile(`okr_\w+`).FindString(output))
	staff.Click("#sign-in")
	staff.Click(".row")
	staff.Click("#approve")
	customer.WaitText("body", "Done: Refund 240.00 USD")
}

func TestTheAPIPagesCommandsEndInOneRefund(t *testing.T) {
	output, _ := quickStart(t, "okaygate check\nokaygate smoke --customer cus_demo --message 'Where is order 1002?'\n"+shellIn("../../docs/http-api.md", "## A refund with curl"))
	inOrder(t, output, "No mistakes", "SMOKE_OK", "evidence=1", `"status":"needs_review"`, "awaiting_review  cus_demo",
		`"state":"approved"`, "Done: Refund 240.00 USD", "approve by curl", `"receipt":"R-0001"`)
}
