// Package identity says who is asking. The caller vouches for it; nothing here
// ever comes from the model.
package identity

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/okaygate/okaygate/internal/core/fault"
)

const maxName = 255

// A Person is a [Customer] or a [Reviewer].
type Person interface {
	Validate() error
	// Sees reports whether the person may see the records of a customer.
	Sees(customerID string) bool
}

// A Customer is the verified person that the agent acts for, or else a [Guest].
type Customer struct {
	ID     string         `json:"id"`
	Claims map[string]any `json:"claims,omitempty"`
	Actor  string         `json:"actor,omitzero"`

	// ClaimsUnknown says that someone else acts for a customer who has never presented claims.
	ClaimsUnknown bool `json:"claims_unknown,omitzero"`

	// Channel is what carries the customer's messages, if they are not signed in. It presents
	// no claims, so those that the customer last presented are used.
	Channel string `json:"channel,omitzero"`

	// These are not stored.
	guest bool   // made by [Guest]
	only  string // see [Proved]
}

// Validate returns an error if the customer can't be recorded, or has a guest's ID without being that guest.
func (c Customer) Validate() error {
	if c.IsGuest() != c.guest {
		return fault.New(fault.ErrInvalid, "an ID that starts with %s is a guest's, and nobody can act for a guest; they must sign in first", GuestPrefix)
	}
	if _, err := json.Marshal(c.Claims); err != nil {
		return fault.New(fault.ErrInvalid, "the customer's claims can't be stored as JSON: %v", err)
	}
	if c.Actor != "" {
		if err := validName("the actor's name", c.Actor); err != nil {
			return err
		}
	}
	if c.Channel != "" {
		if err := validName("the channel's name", strings.TrimPrefix(c.Channel, BridgeChannel("")+":")); err != nil {
			return err
		}
	}
	return CheckID(c.ID)
}

// CheckID returns an error unless a customer or a guest could have an ID.
func CheckID(id string) error { return validName("the customer's ID", id) }

// Sees reports whether a record is the customer's own.
func (c Customer) Sees(customerID string) bool { return c.ID == customerID }

func validName(what, name string) error {
	switch {
	case name == "":
		return fault.New(fault.ErrInvalid, "%s is empty", what)
	case len(name) > maxName:
		return fault.New(fault.ErrInvalid, "%s is longer than %d bytes", what, maxName)
	case !utf8.ValidString(name), strings.ContainsFunc(name, unicode.IsControl), strings.TrimSpace(name) != name:
		return fault.New(fault.ErrInvalid, "%s, %q, has a control character, invalid UTF-8 or a space at one end", what, name)
	}
	return nil
}
