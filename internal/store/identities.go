package store

import "github.com/okaygate/okaygate/internal/core/identity"

const selectIdentity = `SELECT data FROM identities WHERE customer = $1 AND actor = $2`

// Identity reads a customer with the claims that count now for one of their callers:
//
//   - For the model, those that the customer, or the same actor, last presented.
//   - For the model in a channel's conversation, the same, or else the customer's own.
//   - For a caller that borrows claims, the customer's own.
//   - For the customer's agent, its own, unless the customer has presented theirs since its call.
func (t *Tx) Identity(c identity.Customer, by *identity.Caller) (*identity.Customer, error) {
	var found []*identity.Customer
	var err error
	switch {
	case by != nil:
		found, err = records[identity.Customer](t, `SELECT data FROM identities
			WHERE customer = $1 AND (actor = $2 OR actor = '' AND seq > $3) ORDER BY actor LIMIT 1`, c.ID, presenter(c, by), by.Presented)
	case c.Channel != "":
		found, err = records[identity.Customer](t, `SELECT data FROM identities
			WHERE customer = $1 AND actor IN ($2, '') ORDER BY actor DESC LIMIT 1`, c.ID, c.Actor)
	default:
		found, err = records[identity.Customer](t, selectIdentity, c.ID, c.Actor)
		return only("customer", c.ID, found, err)
	}
	if c.Claims, c.ClaimsUnknown = nil, len(found) == 0; len(found) > 0 {
		c.Claims = found[0].Claims
	}
	return &c, err
}

const lastPresented = `SELECT COALESCE(MAX(seq), 0) FROM identities WHERE customer = $1`

// LastPresented returns the number of the latest claims of the customer whose lock is held.
func (t *Tx) LastPresented() (int64, error) {
	found, err := scan(t, scanInt, lastPresented, t.Customer)
	if len(found) == 0 {
		return 0, err
	}
	return found[0], err
}

// SaveIdentity stores a customer as they are presented now, in person or by their agent.
func (t *Tx) SaveIdentity(c identity.Customer, by *identity.Caller) {
	t.exec(`INSERT INTO identities (customer, actor, data, seq) VALUES ($1, $2, $3, (`+lastPresented+`) + 1)
		ON CONFLICT (customer, actor) DO UPDATE SET data = excluded.data, seq = excluded.seq
		WHERE identities.data <> excluded.data OR identities.seq < excluded.seq - 1`,
		c.ID, presenter(c, by), t.encode(c))
}

// presenter returns the key under which claims are kept. An agent's token may have fewer claims than
// the customer's, so it has a key of its own. No actor's name starts with a space.
func presenter(c identity.Customer, by *identity.Caller) string {
	switch {
	case by == nil:
		return c.Actor
	case by.BorrowsClaims():
		return ""
	}
	return " " + by.Label()
}
