package share_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/share"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// takeAll takes one at a time until it is refused.
func takeAll(p *share.Pool, customer string) (int, error) {
	for {
		if err := p.Check(customer, 1); err != nil {
			return p.Held(customer), err
		}
		p.Add(customer, 1)
	}
}

func TestItTakesHundredsOfCustomersToFillAPool(t *testing.T) {
	p := share.New(10_000, 10)
	var got []int
	for p.Used() < p.Total {
		held, _ := takeAll(p, fmt.Sprint(len(got)))
		got = append(got, held)
	}
	assert.Equal(t, "what the first got", got[:8], []int{1000, 1000, 1000, 1000, 1000, 60, 10, 10})
	assert.Equal(t, "customers", len(got), 500)
	assert.Equal(t, "the refusals", []error{p.Check("0", 1), p.Check("new", 1)}, []error{share.ErrOverShare, share.ErrFull})
}

func TestWhatIsTakenUncheckedLeavesOthersTheirBase(t *testing.T) {
	p := share.New(100, 2)
	p.Add("greedy", 150)
	held, err := takeAll(p, "other")
	assert.Equal(t, "the other's part", held, 2)
	assert.Equal(t, "its refusal", err, share.ErrOverShare)
	assert.Equal(t, "more than the base at once", p.Check("new", 3), share.ErrFull)
}

func TestAFewCustomersNeverKeepANewOneOut(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), share.New(1000, 10)
	for range 20_000 {
		customer, n := fmt.Sprint(random.IntN(49)), 1+random.IntN(300)>>random.IntN(9)
		if random.IntN(20) == 0 {
			p.Add(customer, -p.Held(customer))
		} else if p.Check(customer, n) == nil {
			p.Add(customer, n)
		}
		if err := p.Check("new", p.Base); err != nil {
			t.Fatalf("with %d used: %v", p.Used(), err)
		}
	}
}

func TestAllGuestsTogetherGetOneCustomersShare(t *testing.T) {
	p := share.New(1000, 4)
	for i := range 200 {
		guest := fmt.Sprint(identity.GuestPrefix, i)
		for p.Check(guest, 1) == nil {
			p.Add(guest, 1)
		}
	}
	if first := identity.GuestPrefix + "0"; p.Used() != 100 || p.Held(first) != 4 || p.Check("ann", 100) != nil {
		t.Errorf("guests hold %d, the first holds %d, and a customer gets %v", p.Used(), p.Held(first), p.Check("ann", 100))
	}
}
