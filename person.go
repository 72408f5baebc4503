package okaygate

import (
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

// A Person is a [Customer] or a [Reviewer]. The caller must authenticate the person: an Agent
// checks what they may do, but not their credentials.
type Person interface {
	identity() identity.Person
}

// A Customer is the verified person that the agent acts for, or a guest from [Agent.AuthenticateGuest].
type Customer struct {
	ID string

	// Claims holds anything else that gates need to know about the customer. The model sees only
	// those that [Config.TellModel] names. It is stored as JSON, so a gate gets numbers as [encoding/json.Number] and lists as
	// []any.
	Claims map[string]any

	// Actor names someone who is signed in on the customer's behalf. A reviewer who might be the
	// same person can't decide the conversation's actions.
	Actor string

	// AcceptLanguage is the HTTP header of that name, from the request that is being served. It
	// chooses a language where nothing else has; see [StartOptions]. It is not stored, and gates do not get it.
	AcceptLanguage string

	// Channel is empty for a customer who is signed in. Otherwise it names what carries their messages:
	// "email", "email_code", "chatwoot", or a bridge. To write a bridge in Go, set it to a name of your own.
	// A bridge reaches only the conversations that it started, and can't confirm. Claims is then
	// ignored, and gates get the claims that the customer last presented.
	Channel string

	sealedGuest // set only by [Agent.AuthenticateGuest]
}

// A Reviewer is a member of staff. Two reviewers count as the same person if they have the same
// name or email address, ignoring case and Unicode form.
type Reviewer struct {
	Name  string
	Roles []string

	// Email is the address that this person uses to sign in to the inbox, or to act for customers.
	// A reviewer without an Email can't be distinguished from the people who do either of those,
	// and so counts as the same person as any of them.
	Email string
}

func (r Reviewer) internal() identity.Reviewer {
	return identity.Reviewer{Name: r.Name, Roles: r.Roles, Email: r.Email}
}

func viewReviewer(r identity.Reviewer) Reviewer {
	return Reviewer{Name: r.Name, Roles: r.Roles, Email: r.Email}
}

func (c Customer) internal() identity.Customer {
	if vouched := sealed.Unwrap(c.sealedGuest); c.ID != "" && c.ID == vouched.ID {
		return vouched
	}
	return identity.Customer{ID: c.ID, Claims: c.Claims, Actor: c.Actor, Channel: c.Channel}
}

func viewCustomer(c identity.Customer) Customer {
	return Customer{ID: c.ID, Claims: c.Claims, Actor: c.Actor, Channel: c.Channel}
}

func (c Customer) identity() identity.Person { return c.internal() }
func (r Reviewer) identity() identity.Person { return r.internal() }

func identify(who Person) identity.Person {
	if who == nil {
		return nil
	}
	return who.identity()
}

func isStaff(who Person) bool {
	_, ok := identify(who).(identity.Reviewer)
	return ok
}
