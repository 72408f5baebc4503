package mailtest

import (
	"bytes"
	_ "embed" // for the script
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/testutil/assert"
	"github.com/okaygate/okaygate/internal/testutil/ports"
)

// The addresses that [NewReal] knows besides [Username]. It refuses all others.
const (
	Customer = "ada@customer.example"  // has a mailbox; its username is the address, with [Password]
	Stranger = "eve@stranger.example"  // has a mailbox too
	Bouncing = "gone@customer.example" // is accepted, and then bounces
)

//go:embed real.sh
var script string

// Real is Postfix, which delivers to mailboxes that Dovecot serves. Postfix needs a login. It checks
// no DMARC and removes no fields, so a test writes Authentication-Results itself.
type Real struct{ SMTPURL, IMAPURL string }

// NewReal starts Debian's Postfix and Dovecot with their own configuration, queue and mailboxes, and
// stops them at the end of the test. They need root; when CI is set, sudo will do. Without them it
// skips the test, or fails it when CI is set.
func NewReal(t testing.TB) *Real {
	t.Helper()
	shell, err := rootShell()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("this test needs real mail servers: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	smtp, imap := assert.Must(ports.Free()), assert.Must(ports.Free())
	cmd := exec.Command(shell[0], append(shell[1:], "-c", script, "mailtest", smtp, imap, Password, Bouncing, Username, Customer, Stranger)...)
	var log bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, &log, &log, Timeout
	stdin, err := cmd.StdinPipe() // the script ends when this closes, even if the test is killed
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil || t.Failed() {
			t.Errorf("the mail servers ended with the error %v, and logged:\n%s", err, &log)
		}
	})
	for _, port := range []string{smtp, imap} {
		if err := awaitGreeting("127.0.0.1:" + port); err != nil {
			t.Fatalf("a mail server did not start: %v", err)
		}
	}
	return &Real{SMTPURL: "smtp://127.0.0.1:" + smtp, IMAPURL: "imap://127.0.0.1:" + imap}
}

func rootShell() ([]string, error) {
	for _, program := range []string{"/usr/lib/postfix/sbin/master", "/usr/lib/dovecot/imap"} {
		if _, err := os.Stat(program); err != nil {
			return nil, fmt.Errorf("install Debian's postfix and dovecot-imapd: %w", err)
		}
	}
	switch {
	case os.Geteuid() == 0:
		return []string{"sh"}, nil
	case os.Getenv("CI") != "" && exec.Command("sudo", "-n", "true").Run() == nil:
		return []string{"sudo", "-n", "sh"}, nil
	}
	return nil, errors.New("only root can start Postfix")
}

func awaitGreeting(address string) error {
	for deadline := time.Now().Add(Timeout); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_ = conn.SetDeadline(deadline)
			_, err = textproto.NewConn(conn).ReadLine()
			_ = conn.Close()
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
