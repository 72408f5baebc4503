// Package share divides a limited resource between customers, so that a few of them can't take it all.
//
// Each customer may hold a small base amount, and may borrow more. All borrowers together get
// half of the resource, so the other half runs out only when many customers are using it.
//
// Anyone can be any number of guests, so all guests together count as one customer. Each may hold only the base.
package share

import (
	"errors"

	"github.com/okaygate/okaygate/internal/core/identity"
)

// The reasons for a refusal.
var (
	ErrOverShare = errors.New("the customer has all of their share")
	ErrFull      = errors.New("nothing is left")
)

// A Pool counts what each customer holds. Set its limits before use. It is not safe for concurrent use.
type Pool struct {
	Total int // for all customers together
	Base  int // what each may hold without borrowing
	Most  int // what each may hold

	held           map[string]int // by customer, by guest, and for all guests under their prefix
	used, borrowed int
}

// New returns a pool in which one customer may hold a tenth of the total, or ten if that is more.
func New(total, base int) *Pool { return &Pool{Total: total, Base: base, Most: max(total/10, 10)} }

// Check returns an error unless a customer may take n more. One who holds nothing may
// exceed Most, because what they ask for may not be divisible.
func (p *Pool) Check(customer string, n int) error {
	if isOneGuest(customer) {
		if own := p.held[customer]; own > 0 && own+n > p.Base {
			return ErrOverShare
		}
		customer = identity.GuestPrefix
	}
	held, lendable := p.held[customer], p.Total/2
	overdrawn := max(0, p.borrowed-lendable) // taken without a check, and not at the cost of others' base
	switch borrows := p.overBase(held+n) - p.overBase(held); {
	case held > 0 && held+n > p.Most:
		return ErrOverShare
	case p.used-overdrawn+n > p.Total:
		return ErrFull
	case borrows == 0 || p.borrowed+borrows <= lendable:
		return nil
	case held == 0: // giving something back would not help
		return ErrFull
	}
	return ErrOverShare
}

// Add records that a customer has taken n, whatever the limits. A negative n gives some back.
func (p *Pool) Add(customer string, n int) {
	if p.held == nil {
		p.held = map[string]int{}
	}
	if isOneGuest(customer) {
		p.count(customer, n)
		customer = identity.GuestPrefix
	}
	held := p.held[customer]
	p.used += n
	p.borrowed += p.overBase(held+n) - p.overBase(held)
	p.count(customer, n)
}

func (p *Pool) count(holder string, n int) {
	if p.held[holder] += n; p.held[holder] == 0 {
		delete(p.held, holder)
	}
}

// Held returns what one customer holds.
func (p *Pool) Held(customer string) int { return p.held[customer] }

// Used returns what all customers hold.
func (p *Pool) Used() int { return p.used }

func (p *Pool) overBase(n int) int { return max(0, n-p.Base) }

// isOneGuest is false for the prefix alone, which stands for all guests and has no limit for each.
func isOneGuest(holder string) bool {
	return identity.IsGuest(holder) && holder != identity.GuestPrefix
}
