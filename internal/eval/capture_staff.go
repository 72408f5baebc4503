package eval

import (
	"slices"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
)

// questionStep returns the step for a reviewer's question about an action, or for the customer's answer.
func (c *capture) questionStep(e event) *step {
	m := e.Message
	if m.Role == record.Customer {
		return sayStep(m)
	}
	_, a := c.action(m.About, e.Seq)
	return &step{verb: ask, target: fact{Tool: a.Tool, Arguments: a.Arguments}, Question: m.Text.String(), caller: caller{By: &identity.Reviewer{Name: m.Author}}}
}

// closesChat reports whether an event is the notice that a reviewer closed the conversation.
func (e event) closesChat() bool {
	return e.role() == record.Notice && slices.ContainsFunc(e.Message.Text, func(p messages.Part) bool { return p.Code == messages.ClosedByStaff })
}

// interrupt starts a step that stops the model.
func (c *capture) interrupt(at event, s *step) {
	if c.unanswered != nil && c.working {
		c.unanswered.Model = append(c.unanswered.Model, modelReply{Say: "(A person took over before this reply was finished.)"})
	}
	c.begin(at, s)
	c.unanswered = nil
}
