package inbox

import (
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
)

// Sender is like [request.About], and adds the address from which a guest's mail claims to come.
func (req *request) Sender(c *record.Conversation) customerLink {
	link := req.About(c.Customer)
	link.Address = c.EmailAddress()
	return link
}

// alert names what went wrong in a conversation's channel, until staff have replied. Otherwise it returns "".
func alert(c *record.Conversation) string {
	switch {
	case !c.Wait.Alert || c.Human == nil || len(c.Human.Reason) == 0:
		return ""
	case c.Human.Reason[0].Code == messages.NotDelivered:
		return "not delivered"
	}
	return "left unanswered"
}
