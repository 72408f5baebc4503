package record

import (
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
)

// MaxExternalID is the most bytes that [Conversation.ExternalID] may have.
const MaxExternalID = 255

// A Route says where a channel sends a conversation's messages, and how far it has got.
type Route struct {
	Address string          `json:"address"`        // of the only person who is answered; staff see it
	Data    json.RawMessage `json:"data,omitempty"` // the channel's own, from the latest message that it received

	Queued int64 `json:"queued,omitzero"` // the messages up to this event are in the outbox, have gone, or are never sent
	Unsent bool  `json:"unsent,omitzero"` // there is a later message to send

	// These are for a channel that is a helpdesk, and are as it last reported them.
	Desk       Desk      `json:"desk,omitzero"`
	Reassigned bool      `json:"reassigned,omitzero"`  // the address is no longer this customer's
	ReportedAt time.Time `json:"reported_at,omitzero"` // by the helpdesk's clock
}

// A Desk says who has a conversation in a helpdesk, which has staff of its own.
type Desk string

// The values of a Desk.
const (
	DeskBot      Desk = ""
	DeskStaff    Desk = "staff"
	DeskResolved Desk = "resolved"
)

// A Pass lets whoever has a token use one conversation as its customer.
type Pass struct {
	Hash      string    `json:"hash"` // of the token
	ExpiresAt time.Time `json:"expires_at"`
}

// A Code is a mailed code. It either confirms one revision of an action, or proves an address.
type Code struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Recipient    string `json:"recipient"` // a hash of its purpose and its address, by which it is limited

	Action string `json:"action,omitzero"`
	Digest string `json:"digest,omitzero"`

	Proves string `json:"proves,omitzero"` // the customer who has the address, once they have been found

	Hashes    []string    `json:"hashes,omitempty"`   // one for each try to mail it, since any of those may have arrived
	Tries     int         `json:"tries,omitzero"`     // wrong codes that were typed while it was valid
	Failures  []time.Time `json:"failures,omitempty"` // the times of those that were typed while it was the newest
	IssuedAt  time.Time   `json:"issued_at"`
	ExpiresAt time.Time   `json:"expires_at"`
}

// EmailAddress returns the address that replies are mailed to, or "" if they are not mailed.
func (c *Conversation) EmailAddress() string {
	if c.Route == nil || c.Customer.Channel != identity.Email {
		return ""
	}
	return c.Route.Address
}
