package pgtest

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/okaygate/okaygate/internal/testutil/ports"
)

// ErrNoPooler means that PgBouncer is not installed.
var ErrNoPooler = errors.New("pgbouncer is neither on PATH nor in /usr/sbin")

// A PoolMode says how long PgBouncer gives a client one session.
type PoolMode string

// The modes.
const (
	SessionMode     PoolMode = "session"
	TransactionMode PoolMode = "transaction"
)

// A Pooler is PgBouncer, with its default settings but for its mode and its number of clients.
type Pooler struct {
	URL string // of the same store, through the pooler

	cmd *exec.Cmd
}

// StartPooler starts PgBouncer in front of a store's URL. Each setting is a further line of its config.
func StartPooler(direct string, mode PoolMode, settings ...string) (*Pooler, error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			return nil, ErrNoPooler
		}
	}
	target, err := url.Parse(direct)
	if err != nil {
		return nil, err
	}
	port, err := ports.Free()
	if err != nil {
		return nil, err
	}
	config := fmt.Sprintf(`[databases]
* = host=%s port=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = %s
max_client_conn = 300
`, target.Hostname(), target.Port(), target.User.Username(), port, mode) + strings.Join(settings, "\n")
	target.Host = "127.0.0.1:" + port

	p := &Pooler{URL: target.String(), cmd: exec.Command(program, "--quiet", "pgbouncer.ini")}
	if p.cmd.Dir, err = os.MkdirTemp("", "okaygate-pgbouncer"); err != nil {
		return nil, err
	}
	p.cmd.Env = []string{}
	if err = errors.Join(os.WriteFile(filepath.Join(p.cmd.Dir, "pgbouncer.ini"), []byte(config), 0o644), avoidRoot(p.cmd)); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.cmd.Dir))
	}
	if err := awaitListener(target.Host); err != nil {
		return nil, errors.Join(fmt.Errorf("pgbouncer did not start: %w", err), p.Close())
	}
	return p, nil
}

// NewPooler starts PgBouncer for a test. Without it, it skips the test, or fails it when CI is set.
func NewPooler(t testing.TB, direct string, mode PoolMode, settings ...string) *Pooler {
	t.Helper()
	p, err := StartPooler(direct, mode, settings...)
	skipOrFail(t, err)
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// SetMode has the pooler change its mode soon, while its clients stay connected.
func (p *Pooler) SetMode(mode PoolMode) error {
	path := filepath.Join(p.cmd.Dir, "pgbouncer.ini")
	config, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, fmt.Appendf(config, "\npool_mode = %s\n", mode), 0o644), p.cmd.Process.Signal(syscall.SIGHUP))
}

// Close stops the pooler.
func (p *Pooler) Close() error {
	_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	return os.RemoveAll(p.cmd.Dir)
}

func awaitListener(address string) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return err
		}
	}
}
