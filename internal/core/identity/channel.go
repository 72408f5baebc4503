package identity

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
