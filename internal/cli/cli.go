// Package cli is the command line. Each command is a struct of its flags with a
// Run method, in a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/text/term"
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

type commands struct {
	Config  string           `help:"The config file." default:"okaygate.yaml" placeholder:"FILE"`
	EnvFile string           `help:"Read variables that are not set from this file. The default is .env beside the config, if there is one." placeholder:"FILE"`
	Version kong.VersionFlag `help:"Print the version."`

	Demo       demoCmd       `cmd:"" help:"Run a small shop's support agent, with no set-up. It talks to Claude if ANTHROPIC_API_KEY is set, and to a scripted model if not."`
	Init       initCmd       `cmd:"" help:"Write a commented config, and a .env with a new secret."`
	Import     importCmd     `cmd:"" help:"Draft tools from another description of them, for you to finish."`
	Sandbox    sandboxCmd    `cmd:"" help:"Serve a made-up shop and a scripted model, to try a config against."`
	Check      checkCmd      `cmd:"" help:"Check the config, calling nothing."`
	Smoke      smokeCmd      `cmd:"" help:"Make one real turn against the configured model. No write runs."`
	Eval       evalCmd       `cmd:"" help:"Run scenarios through the real loop and gates, on a throwaway store."`
	Capture    captureCmd    `cmd:"" help:"Turn a stored conversation into a scenario for eval."`
	Serve      serveCmd      `cmd:"" help:"Serve the HTTP API, the inbox and the chat until SIGINT or SIGTERM."`
	Token      tokenCmd      `cmd:"" help:"Print a customer's token, for development."`
	Reviewer   reviewerCmd   `cmd:"" help:"Manage the staff who review."`
	Agent      agentCmd      `cmd:"" help:"Manage the keys of outside agents."`
	Actions    actionsCmd    `cmd:"" help:"Work through the inbox."`
	Writes     writesCmd     `cmd:"" help:"Pause or resume all writes."`
	Backtest   backtestCmd   `cmd:"" help:"Check past write calls against a candidate config, calling nothing."`
	Audit      auditCmd      `cmd:"" help:"Export or verify the audit record."`
	Erase      eraseCmd      `cmd:"" help:"Erase a customer's conversations and actions permanently."`
	Backup     backupCmd     `cmd:"" help:"Copy the SQLite store, even while it is in use."`
	Restore    restoreCmd    `cmd:"" help:"Go back to a backup, with every server stopped."`
	Deliveries deliveriesCmd `cmd:"" help:"See and send again what has not reached a webhook, Slack, a mail server or Chatwoot."`
}

// An invocation holds what every command needs: the global flags and the standard streams.
type invocation struct {
	flags  *commands
	stdin  io.Reader
	stdout *output
	stderr io.Writer
}

// A usageError is a problem in the command line that the parser can't detect.
type usageError string

func (e usageError) Error() string { return string(e) }

// Run runs a command line, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	r := &invocation{flags: &commands{}, stdin: stdin, stdout: &output{w: stdout}, stderr: stderr}
	exited := false // true once --help or --version has printed its output
	parser := kong.Must(r.flags, kong.Name("okaygate"),
		kong.Description("A Claude support agent that acts on accounts behind authorization and human approval."),
		kong.Vars{"version": "okaygate " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { exited = true }))
	command, err := parser.Parse(args)
	switch {
	case exited:
		return exitOK
	case err != nil:
		return r.fail(usageError(err.Error()))
	}
	if err := errors.Join(command.Run(r), r.stdout.err); err != nil {
		return r.fail(err)
	}
	return exitOK
}

func (r *invocation) fail(err error) int {
	if problems, ok := errors.AsType[config.Problems](err); ok {
		r.note("%s", problems.Error()) // each line starts with FILE:LINE, for editors
		return exitFailure
	}
	message := strings.TrimPrefix(err.Error(), "okaygate: ")
	if errors.As(err, new(usageError)) {
		r.note("okaygate: %s; see okaygate --help", message)
		return exitUsage
	}
	if errors.Is(err, store.ErrNoStore) {
		message += "; check --config and its `store`, or make one with `okaygate serve`"
	}
	r.note("okaygate: %s", message)
	return exitFailure
}

// note prints a message that is not a result on standard error.
func (r *invocation) note(format string, args ...any) {
	_, _ = fmt.Fprintln(r.stderr, term.Lines(fmt.Sprintf(format, args...), ""))
}

// warnLogger returns the logger of every command except serve. It prints only warnings and errors.
func (r *invocation) warnLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(r.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// version returns the version that the Go toolchain recorded in the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
