package eval

import (
	"maps"
	"slices"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/identity"
)

// secrets lists every credential that the customer has presented, since the records may contain them.
func (c *capture) secrets() action.Secrets {
	policy := c.known.policy()
	all := policy.Secrets(c.Customer)
	for _, a := range c.all {
		all = slices.Concat(all, a.Secrets, policy.Secrets(a.Customer))
	}
	for _, e := range c.events {
		for _, call := range e.calls {
			all = append(all, policy.Secrets(call.Customer)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// withoutSecrets returns the customer with no credential among their claims.
func (c *capture) withoutSecrets() identity.Customer {
	customer, policy := c.customer(), c.known.policy()
	for name, value := range customer.Claims {
		if _, isFlag := value.(bool); !isFlag && policy.Secret(name, value) {
			customer.Claims[name] = action.Redacted
		}
	}
	return customer
}

// customer returns the customer as the gates saw them. A conversation with no model may have only
// their ID, so its calls supply the claims.
func (c *capture) customer() identity.Customer {
	customer := c.Customer
	customer.ClaimsUnknown = customer.ClaimsUnknown || c.beganWithoutClaims()
	for _, e := range c.events {
		switch {
		case e.Kind != kindCall:
		case e.calls[0].Customer.ClaimsUnknown:
			customer.ClaimsUnknown = true
		case c.Caller != "":
			customer.Claims = e.calls[0].Customer.Claims
		}
	}
	if customer.Claims = maps.Clone(customer.Claims); customer.OnlyProposes() { // or they could not confirm
		delete(customer.Claims, "scope")
		delete(customer.Claims, "scp")
	}
	return customer
}
