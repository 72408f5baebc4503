package okaygate

import (
	"context"
	"fmt"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/store"
)

// An Agent holds conversations with customers, and runs the actions that result from them. It is
// safe for concurrent use.
//
// A method that takes input returns once the input is stored. The work that follows continues in
// the background, even if the method's context is cancelled.
type Agent struct {
	engine *engine.Engine
	sealedEngine
}

// Public types embed these types so that okaygate's own packages can get the internal value. See
// package sealed.
type (
	sealedEngine = sealed.Box[*engine.Engine]
	sealedGuest  = sealed.Box[identity.Customer]
	sealedStore  = sealed.Box[store.Source]
	sealedTool   = sealed.Box[*gate.Tool]
)

// Open checks the tools, opens the store, and resumes any unfinished work in the store.
func Open(ctx context.Context, cfg Config) (*Agent, error) {
	ec, err := cfg.engine()
	if err != nil {
		return nil, fmt.Errorf("okaygate: %w", err)
	}
	e, err := engine.Open(ctx, ec)
	if err != nil {
		return nil, fmt.Errorf("okaygate: %w", err)
	}
	return &Agent{e, sealed.Wrap(e)}, nil
}

// Close stops the agent and closes its store. It waits for writes that have started, each for no
// longer than its timeout. The next agent that uses the store resumes all other work, such as a
// reply that was being streamed.
func (a *Agent) Close() error { return a.engine.Close() }

// Shutdown waits until the turns and writes in progress have finished, or until ctx ends. Then it
// does what [Agent.Close] does. Stop sending input before you call it.
func (a *Agent) Shutdown(ctx context.Context) error { return a.engine.Shutdown(ctx) }

// Ping returns an error if the agent is closed, or if it can't commit a write to its store within three seconds.
func (a *Agent) Ping(ctx context.Context) error { return a.engine.Ping(ctx) }

// Erase deletes a customer's conversations, calls, actions and claims, and returns the number of
// conversations deleted. Actions that were waiting never run. The audit record keeps who decided
// what and when, under the customer's ID, but the details of its entries are deleted. If one of the
// customer's actions is [Running], [Accepted] or [Unknown], Erase does nothing and returns [ErrConflict].
//
// Erase works in short transactions, and none of the customer's writes starts until it has finished.
// If it is cut short, call it again, or leave the rest to any agent that is not passive. On
// SQLite, it also overwrites the deleted bytes.
func (a *Agent) Erase(ctx context.Context, customerID string) (conversations int, err error) {
	return a.engine.Admin.Erase(ctx, customerID)
}

// MarkRestored tells the agent that its store has been restored to an earlier state, so actions
// that are open in the store may already have run. A running action becomes [Unknown]. Any other
// open action needs a new approval from a reviewer. A conversation with a turn in progress is
// handed over to a person.
//
// [Open] does this automatically for a copy of a SQLite file, and for a restored pg_dump. Some
// restores can't be detected, such as rolling back to a disk snapshot. After one of those, call
// MarkRestored on a [Config.Passive] agent before any other agent opens the store.
func (a *Agent) MarkRestored(ctx context.Context) error { return a.engine.Actions.MarkRestored(ctx) }
