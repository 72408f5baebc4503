package eval

import (
	"slices"
	"strings"

	"github.com/okaygate/okaygate/internal/core/record"
)

// beganWithoutClaims reports whether the model made a call for a channel's customer who had never signed in.
func (c *capture) beganWithoutClaims() bool {
	return slices.ContainsFunc(c.events, func(e event) bool {
		return e.Kind == record.KindAssistant && len(e.calls) > 0 && e.calls[0].Customer.ClaimsUnknown
	})
}

// noteClaims adds a sign_in step before the open one, if a call of the model is the first to have the customer's claims.
func (c *capture) noteClaims(call *record.Call) {
	if c.lackedClaims && !call.Customer.ClaimsUnknown {
		c.steps = slices.Insert(c.steps, len(c.steps)-1, &step{verb: signIn})
	}
	c.lackedClaims = call.Customer.ClaimsUnknown
}

// skippedModel reports whether an event is a message that a channel gave straight to staff.
func (c *capture) skippedModel(e event) bool {
	if c.Route == nil || c.withHuman || e.role() != record.Customer {
		return false
	}
	for _, next := range c.events[e.Seq:] {
		if next.State != "" || next.Kind == record.KindAssistant || next.role() == record.Customer {
			return next.State == record.WithHuman
		}
	}
	return false
}

// sayToStaff has a reviewer take over before a message, which keeps it from the model in the replay too.
func (c *capture) sayToStaff(e event) {
	c.takeOver(e)
	c.withHuman, c.working = true, false
	if strings.TrimSpace(e.Message.Gist()) != "" {
		c.begin(e, sayStep(e.Message))
	}
}
