package okaygate

import "github.com/okaygate/okaygate/internal/identity"

// A Person is a [Customer] or a [Reviewer]. The caller vouches for who they
// are: an Agent checks what they may do, not their credentials.
type Person interface {
	identity() identity.Person
}

// A Customer is the verified person that the agent acts for.
type Customer struct {
	ID string

	// Claims is whatever else gates need to know. The model never sees it.
	// It is stored as JSON, so a gate gets numbers as [encoding/json.Number]
	// and lists as []any.
	Claims map[string]any

	// Actor names someone who is signed in on the customer's behalf. A
	// reviewer of that name can't decide actions of the conversation.
	Actor string
}

// A Reviewer is a member of staff. The name tells reviewers apart in a quorum
// and in the record; its case does not matter.
type Reviewer struct {
	Name  string
	Roles []string
}

func (c Customer) identity() identity.Person { return identity.Customer(c) }
func (r Reviewer) identity() identity.Person { return identity.Reviewer(r) }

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
