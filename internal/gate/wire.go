package gate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/okaygate/okaygate/internal/action"
	"github.com/okaygate/okaygate/internal/canon"
	"github.com/okaygate/okaygate/internal/identity"
)

// This file keeps what is sent from drifting: away from what was approved, as a
// customer's claims change, or between tries, as the config does.

// running is what every try of a write is given.
func running(a *action.Action) Request {
	r := Request{Customer: a.Customer, Arguments: a.Arguments, Now: a.MovedAt, Action: a.ID}
	if a.Subject != nil {
		r.Subject = a.Subject
	}
	return r
}

// fingerprint stands for the request that a running action makes, if it is known.
func (t *Tool) fingerprint(a *action.Action, l Ledger) string {
	if t.Write.Wire == nil {
		return ""
	}
	wire, _ := evaluate(l, t.Write.Wire, running(a))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(wire.Message)))
}

// MayRetry reports whether a running write may be sent again. Only the same
// request to the same place may: another backend would not know its key.
func (t *Tool) MayRetry(a *action.Action, l Ledger) bool {
	return t.Write.Idempotent && a.MayRetry(l.Now) && t.fingerprint(a, l) == a.Sent
}

// claimChanges lists the claims that have changed since an action was shown to
// people, and that alter its request.
func (k *Check) claimChanges(shown identity.Customer, l Ledger) []action.Change {
	wire := k.tool.Write.Wire
	if wire == nil {
		return nil
	}
	is, err := evaluate(l, wire, k.request)
	alters := func(claims map[string]any) bool {
		r := k.request
		r.Customer.Claims = claims
		was, wasErr := evaluate(l, wire, r)
		return err != nil || wasErr != nil || was != is
	}
	all := action.Diff("", byName(shown.Claims), byName(k.request.Customer.Claims))
	if len(all) == 0 || !alters(shown.Claims) {
		return nil
	}
	// Most, such as a token's expiry, change all the time and alter nothing.
	changes := slices.DeleteFunc(slices.Clone(all), func(c action.Change) bool {
		claims := map[string]any{}
		maps.Copy(claims, k.request.Customer.Claims)
		if claims[c.Field] = shown.Claims[c.Field]; c.From == nil {
			delete(claims, c.Field)
		}
		return !alters(claims)
	})
	if len(changes) == 0 {
		changes = all // it takes several together
	}
	for i := range changes {
		changes[i].Field = "customer.claims." + changes[i].Field
	}
	return changes
}

func byName(claims map[string]any) map[string]json.RawMessage {
	values := make(map[string]json.RawMessage, len(claims))
	for name, value := range claims {
		values[name], _ = canon.Marshal(value) // they have been stored as JSON
	}
	return values
}
