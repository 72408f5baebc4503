// Package cli is the command line.
package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/internal/demo"
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

type commands struct {
	Demo struct {
		Terminal bool   `help:"Chat in the terminal. This is the default."`
		Data     string `help:"Keep the conversation and the shop in this folder, to carry on later." placeholder:"DIR"`
	} `cmd:"" help:"Run a small shop's support agent, with no set-up. It talks to Claude if ANTHROPIC_API_KEY is set, and to a scripted model if not."`
}

// Run runs a command line, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var cmds commands
	helped := false
	parser := kong.Must(&cmds, kong.Name("okaygate"),
		kong.Description("A Claude support agent that acts on accounts behind authorization and human approval."),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }))
	_, err := parser.Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "okaygate: %v; see okaygate --help\n", err)
		return exitUsage
	}

	cfg := demo.Config{Data: cmds.Demo.Data, In: stdin, Out: stdout, Log: slog.New(slog.NewTextHandler(stderr, nil))}
	if os.Getenv("ANTHROPIC_API_KEY") != "" {
		cfg.Claude = claude.New(claude.Config{})
	}
	if err := demo.Run(ctx, cfg); err != nil {
		_, _ = fmt.Fprintf(stderr, "okaygate: %s\n", strings.TrimPrefix(err.Error(), "okaygate: "))
		return exitFailure
	}
	return exitOK
}
