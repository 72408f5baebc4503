// Package callers lets outside agents and staff call tools, as the model does.
//
// A call is stored, goes through [actions.Service.Submit], and is saved (call.go). Unless a
// reviewer makes it in a chat, it belongs to a conversation with no model (conversation.go).
// A caller can propose and withdraw, but nothing here confirms or approves.
package callers

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/actions"
	"github.com/okaygate/okaygate/internal/engine/reader"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/gate"
	"github.com/okaygate/okaygate/internal/store"
)

// Config is what a [Service] is made from.
type Config struct {
	PerMinute    int           // how many calls an agent may make for one customer
	Wait         time.Duration // how long the call of a write may take to answer
	MessageChars int           // the limit on a reason
}

// Deps are the parts of the engine that callers rely on.
type Deps struct {
	DB      *txn.DB
	Pool    *worker.Pool
	Actions *actions.Service
	Reader  *reader.Service
	Tools   gate.Tools
	Ordered []*gate.Tool // the user's tools, in the order in which they are offered
	Log     *slog.Logger
}

// A Service takes the calls of one store's callers, and keeps their keys.
type Service struct {
	Deps
	cfg Config
}

// New returns a service.
func New(d Deps, cfg Config) *Service { return &Service{d, cfg} }

// A Caller is a caller as it was authenticated.
type Caller struct {
	identity.Caller

	// Customer is whom an agent acts for. Only a customer's own agent gives more than the ID.
	Customer identity.Customer

	// Tools are the only ones that it may call. If there are none, it may call all.
	Tools []string
}

func (by Caller) validate() error {
	switch {
	case by.Reviewer != nil: // who names the customer in each request
		return by.Validate()
	case by.Customer.IsGuest():
		return fault.New(fault.ErrInvalid, "an agent can't act for a guest; they must sign in first")
	case by.Kind == identity.OutsideAgent && by.Customer.ID == "":
		return fault.New(fault.ErrInvalid, "an outside agent must say which customer it acts for; over HTTP, send the header Okaygate-Customer")
	}
	return cmp.Or(by.Validate(), by.Customer.Validate())
}

func (by Caller) mayCall(tool string) bool {
	return len(by.Tools) == 0 || slices.Contains(by.Tools, tool)
}

// Offered lists the tools that a caller may call.
func (s *Service) Offered(by Caller) []*gate.Tool {
	return slices.DeleteFunc(slices.Clone(s.Ordered), func(t *gate.Tool) bool {
		return s.Tools.Callable(t.Name, &by.Caller) == nil || !by.mayCall(t.Name)
	})
}

// Get returns an action that a caller may read. Any other is not found.
func (s *Service) Get(ctx context.Context, by Caller, id string) (*action.Action, error) {
	if err := by.validate(); err != nil {
		return nil, err
	}
	return txn.Read(ctx, s.DB, func(tx *store.Tx) (*action.Action, error) {
		if err := checkAgentKey(tx, by); err != nil {
			return nil, err
		}
		a, err := tx.Action(id)
		if err == nil && by.Reviewer == nil && (by.Customer.ID != a.Customer.ID || !a.AskedBy(&by.Caller)) {
			return nil, store.NotFound("action", id)
		}
		return a, err
	})
}

// Withdraw takes back an action that an agent asked for, unless it has started.
func (s *Service) Withdraw(ctx context.Context, by Caller, id, reason string) (*action.Action, error) {
	a, err := s.Get(ctx, by, id)
	if err != nil {
		return nil, err
	}
	return s.Actions.WithdrawAsCaller(ctx, &by.Caller, a.Customer.ID, id, reason)
}
