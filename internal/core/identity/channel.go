package identity

import "strings"

// The built-in values of [Customer.Channel]. Any other names a bridge, which a user has written.
const (
	Email     = "email"
	Chatwoot  = "chatwoot"
	EmailCode = "email_code" // the chat, for a guest who has typed a code that was mailed to the customer
)

// BridgeChannel returns the channel of the outside agent with a name.
func BridgeChannel(name string) string { return (&Caller{Kind: OutsideAgent, Name: name}).Label() }

// Proved returns a customer whose address a guest has proved. They reach only one conversation.
func Proved(id, conversation string) Customer {
	return Customer{ID: id, Channel: EmailCode, only: conversation}
}

// Only returns the one conversation that a [Proved] customer reaches. It is empty for any other.
func (c Customer) Only() string { return c.only }

// Reaches reports whether the customer may use a conversation, given its ID and its customer.
// One who is signed in reaches all of their own, and a channel only those that it opened.
func (c Customer) Reaches(conversation string, owner Customer) bool {
	return c.ID == owner.ID && (c.Channel == "" || c.Channel == owner.Channel) && (c.only == "" || c.only == conversation)
}

// ByBridge reports whether a bridge speaks for the customer. It can't confirm for them,
// because nothing shows that what it sends comes from the customer.
func (c Customer) ByBridge() bool {
	return c.Channel != "" && c.Channel != Email && c.Channel != Chatwoot && c.Channel != EmailCode
}

// ByMail reports whether only mail shows who the customer is, which proves less than a sign-in.
func (c Customer) ByMail() bool { return c.Channel == Email || c.Channel == EmailCode }

// DescribeChannel names a channel for staff, as in "through email". It returns "" for a sign-in.
func DescribeChannel(channel string) string {
	switch channel {
	case "", Email:
		return channel
	case Chatwoot:
		return "Chatwoot"
	case EmailCode:
		return "the chat, with a mailed code"
	}
	return "the bridge " + strings.TrimPrefix(channel, BridgeChannel("")+":")
}

// DescribeDecision says how a customer's decision came through a channel. It returns "" for a sign-in.
func DescribeDecision(channel string) string {
	switch channel {
	case "":
		return ""
	case Email: // a mail's text decides nothing
		return "with a mailed code"
	}
	return "through " + DescribeChannel(channel)
}

// Assurance tells staff what shows who a channel's sender is. It returns "" if there is no channel.
func (c Customer) Assurance() string {
	switch {
	case c.Channel == "":
		return ""
	case c.IsGuest() && c.Channel == Email:
		return "not verified as a customer, and the address may be forged"
	case c.IsGuest():
		return "not verified"
	case c.Channel == Email:
		return "verified by DMARC as this customer's address"
	case c.Channel == Chatwoot:
		return "verified by Chatwoot"
	case c.Channel == EmailCode:
		return "verified by a code that was mailed to this customer"
	}
	return "vouched for by the bridge, and not verified by okaygate"
}
