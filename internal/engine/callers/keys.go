package callers

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
	"github.com/okaygate/okaygate/internal/text/suggest"
)

// KeyPrefix starts an outside agent's key, which tells it from other tokens.
const KeyPrefix = "oka_"

// AddKey stores an outside agent, and returns a key of which it keeps only the hash.
func (s *Service) AddKey(ctx context.Context, name string, tools []string, bridge bool) (string, error) {
	k := identity.AgentKey{ID: record.NewID("key"), Name: name, Tools: slices.Compact(slices.Sorted(slices.Values(tools))), Bridge: bridge}
	if err := cmp.Or(k.Validate(), s.checkTools(k.Tools)); err != nil {
		return "", err
	}
	token := KeyPrefix + rand.Text()
	err := s.updateKeys(ctx, name, func(tx *txn.Tx, taken *identity.AgentKey) error {
		if taken != nil {
			return fault.New(fault.ErrConflict, "there is an agent named %s already; to change its tools or its key, remove it first", taken.Name)
		}
		k.CreatedAt = tx.Now
		tx.AddAgentKey(k, identity.HashToken(token))
		tx.Audit(audit.Entry{Event: audit.Agent, Who: audit.ByOperator, ID: k.Name, Status: "added"}.With(audit.Detail{Tools: k.Tools, Bridge: k.Bridge}))
		return nil
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

func (s *Service) checkTools(names []string) error {
	var offered []string
	for _, t := range s.Offered(Caller{}) {
		offered = append(offered, t.Name)
	}
	for _, name := range names {
		if !slices.Contains(offered, name) {
			return fault.New(fault.ErrInvalid, "there is no tool %.80q for an agent to call; %s", name, suggest.Hint(name, offered))
		}
	}
	return nil
}

// RemoveKey revokes the key of the agent with a name.
func (s *Service) RemoveKey(ctx context.Context, name string) error {
	return s.updateKeys(ctx, name, func(tx *txn.Tx, k *identity.AgentKey) error {
		if k == nil {
			return store.NotFound("agent", name)
		}
		tx.RemoveAgentKey(k.ID)
		tx.Audit(audit.Entry{Event: audit.Agent, Who: audit.ByOperator, ID: k.Name, Status: "removed"})
		return nil
	})
}

// updateKeys runs f with the key that has a name in any letter case, or with nil.
func (s *Service) updateKeys(ctx context.Context, name string, f func(*txn.Tx, *identity.AgentKey) error) error {
	return s.DB.Update(ctx, "", func(tx *txn.Tx) error {
		tx.LockStaff()
		all, err := tx.AgentKeys()
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(all, func(k *identity.AgentKey) bool { return identity.Key(k.Name) == identity.Key(name) }); i >= 0 {
			return f(tx, all[i])
		}
		return f(tx, nil)
	})
}

// Keys lists the keys, oldest first.
func (s *Service) Keys(ctx context.Context) ([]*identity.AgentKey, error) {
	return txn.Read(ctx, s.DB, (*store.Tx).AgentKeys)
}

// Authenticate finds what is stored about a key.
func (s *Service) Authenticate(ctx context.Context, token string) (*identity.AgentKey, error) {
	found, err := txn.Read(ctx, s.DB, func(tx *store.Tx) ([]*identity.AgentKey, error) { return tx.AgentKeyWith(identity.HashToken(token)) })
	if len(found) == 0 {
		return nil, cmp.Or(err, fault.New(fault.ErrNotFound, "no agent has this key"))
	}
	return found[0], err
}

// checkAgentKey refuses a caller whose key has been removed since it was authenticated.
func checkAgentKey(tx *store.Tx, by Caller) error {
	removed, err := tx.KeyRemoved(&by.Caller)
	if removed && err == nil {
		return fault.New(fault.ErrForbidden, "the key of %s has been removed", by.Name)
	}
	return err
}
