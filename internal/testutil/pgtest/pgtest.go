// Package pgtest runs a throwaway PostgreSQL server on loopback, for tests and
// the crash campaign.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/okaygate/okaygate/internal/testutil/ports"
)

// ErrAbsent means that PostgreSQL is not installed.
var ErrAbsent = errors.New("PostgreSQL's initdb is neither on PATH nor in /usr/lib/postgresql")

// A Server is a cluster in a temporary folder. It trusts every connection.
type Server struct {
	URL string

	bin, dir, options string
	port              string
}

// Start makes a cluster and starts it.
func Start() (*Server, error) { return start("") }

func start(options string) (*Server, error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		if len(debian) == 0 {
			return nil, ErrAbsent
		}
		initdb = debian[len(debian)-1]
	}
	if initdb, err = filepath.EvalSymlinks(initdb); err != nil { // the other programs are beside the real one
		return nil, err
	}
	port, err := ports.Free()
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, bin: filepath.Dir(initdb), port: port}
	s.URL = fmt.Sprintf("postgres://okaygate@127.0.0.1:%s/postgres?sslmode=disable", s.port)
	if s.dir, err = os.MkdirTemp("", "okaygate-postgres"); err == nil {
		err = s.run("initdb", "--pgdata", s.dir, "--username", "okaygate", "--auth", "trust", "--encoding", "UTF8", "--no-sync")
	}
	if err == nil {
		err = s.Restart()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

// New starts a server for a test. Without PostgreSQL it skips the test, or
// fails it when CI is set.
func New(t testing.TB) *Server {
	t.Helper()
	s, err := Start()
	skipOrFail(t, err)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func skipOrFail(t testing.TB, err error) {
	t.Helper()
	if (errors.Is(err, ErrAbsent) || errors.Is(err, ErrNoPooler)) && os.Getenv("CI") == "" {
		t.Skipf("this test needs a program that is not installed: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Crash stops the server with no checkpoint, as a power cut would.
func (s *Server) Crash() error {
	return s.run("pg_ctl", "stop", "--pgdata", s.dir, "--mode", "immediate")
}

// Restart starts a server that has stopped, and waits until it answers.
func (s *Server) Restart() error {
	return s.run("pg_ctl", "start", "--pgdata", s.dir, "--wait", "--log", filepath.Join(s.dir, "log"),
		"--options", fmt.Sprintf("-c listen_addresses=127.0.0.1 -c port=%s -c unix_socket_directories= -c max_connections=300 %s", s.port, s.options))
}

// Close stops the server if it is running, and removes it.
func (s *Server) Close() error {
	_ = s.Crash()
	return os.RemoveAll(s.dir)
}

// Command is one of PostgreSQL's programs, such as pg_dump, with an empty environment.
func (s *Server) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{}
	return cmd
}

func (s *Server) run(name string, args ...string) error {
	cmd := s.Command(name, args...)
	if err := avoidRoot(cmd); err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}

// Schema makes an empty schema in a server's database, and returns the URL of
// a store there.
func Schema(ctx context.Context, serverURL string) (string, error) {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return "", err
	}
	name := "test_" + strings.ToLower(rand.Text())
	_, err = conn.Exec(ctx, "CREATE SCHEMA "+name)
	return serverURL + "&search_path=" + name, errors.Join(err, conn.Close(ctx))
}
