// Package configfile runs okaygate.yaml in a Go program, as `okaygate serve` does, with the tools and
// notifiers that the program adds. [Load] the file, change the [File], and then [File.Open] it.
// docs/config.md describes the file.
package configfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
	"github.com/okaygate/okaygate/internal/config"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/postgres"
	"github.com/okaygate/okaygate/server"
	"github.com/okaygate/okaygate/sqlite"
)

// A File is the agent and the server that a config file describes. Get one from [Load] or [Parse].
// It holds secrets, so do not log it.
type File struct {
	// Agent has the file's tools, including the help centre's search, and its notifiers, including
	// Slack. Append your own to them.
	Agent okaygate.Config

	// Server has the file's settings for the HTTP API, the inbox and the chat. [File.Open] sets its
	// Agent. Its Logger defaults to Agent.Logger.
	Server server.Config

	// Claude holds the settings that Agent.Model was made from. Change a copy to reach another
	// model in the same way.
	Claude claude.Config

	sealedConfig
	opened atomic.Bool
}

type sealedConfig = sealed.Box[*config.Config]

// Load reads a config file, and its help centre's articles. It starts nothing and makes no network
// request. Variables come from lookupEnv, such as [os.LookupEnv]; no .env file is read.
func Load(path string, lookupEnv func(string) (string, bool)) (*File, error) {
	cfg, err := config.Load(path, lookupEnv)
	if err != nil {
		return nil, err
	}
	return newFile(path, cfg)
}

// Parse is like [Load], for the text of a file. The name appears in errors, and paths in the file are
// relative to its folder.
func Parse(name string, text []byte, lookupEnv func(string) (string, bool)) (*File, error) {
	cfg, err := config.Parse(name, text, lookupEnv)
	if err != nil {
		return nil, err
	}
	return newFile(name, cfg)
}

func newFile(name string, cfg *config.Config) (*File, error) {
	if err := cfg.OpenHelp(); err != nil {
		return nil, err
	}
	customers, err := server.NewVerifier(cfg.Customers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &File{
		Agent: cfg.Agent, Claude: cfg.Model.ClaudeConfig(), sealedConfig: sealed.Wrap(cfg),
		Server: server.Config{
			Customers: customers, OIDC: cfg.OIDC, Origins: cfg.Origins, Chat: cfg.Chat, BackendToken: cfg.BackendToken,
			MaxBody: cfg.RequestBytes, MaxRequests: cfg.Requests, SignInURL: cfg.SignInURL,
		},
	}
	f.Agent.Model, f.Agent.ClaimChecker = claude.New(f.Claude), cfg.Model.Checker()
	if f.Agent.Store = postgres.New(postgres.Config{URL: cfg.Store, Connections: cfg.StoreConnections}); filepath.IsAbs(cfg.Store) {
		f.Agent.Store = sqlite.File(cfg.Store)
	}
	return f, nil
}

// config returns the settings that have no public field.
func (f *File) config() (*config.Config, error) {
	if cfg := sealed.Unwrap(f); cfg != nil {
		return cfg, nil
	}
	return nil, errNotLoaded
}

var errNotLoaded = errors.New("configfile: this File is empty; get one from Load or Parse")
