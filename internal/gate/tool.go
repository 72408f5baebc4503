// Package gate stands between the model and the tools. Every call of a user's
// function is in this package. gate.go decides whether a call may be made at
// all, and rules.go who must agree to a write.
package gate

import (
	"context"
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/schema"
)

// A Tool is a function and its gate, with their types erased.
type Tool struct {
	Name        string
	Description string
	Input       *schema.Schema
	Timeout     time.Duration // for Run, and for each function that fetches or authorizes

	// Meaning returns one string for all the arguments that Run can't tell
	// apart, or says why arguments that satisfy Input can't be given to it.
	Meaning func(arguments json.RawMessage) (string, error)

	Authorize func(context.Context, Request) (bool, error)
	Run       func(context.Context, Request) (any, error)

	// ByResult makes a read run first, and gives Authorize its result as the subject.
	ByResult bool

	// Write is nil for a read.
	Write *Write
}

// A Write is what only the gate of a write has. Each function may be nil.
type Write struct {
	SubjectID  func(Request) string
	Subject    func(ctx context.Context, id string) (any, error)
	Watch      []string
	Totals     []Total
	Rules      func(Request) Rule
	Summary    func(Request) string
	Expires    time.Duration
	Idempotent bool
}

// A Total sums an amount over a customer's recent actions.
type Total struct {
	Name   string
	Window time.Duration
	Amount func(Request) int64
}

// A Request is what a user's function is given.
type Request struct {
	Customer  identity.Customer
	Arguments json.RawMessage // canonical
	Subject   any
	Totals    map[string]int64
	Action    string // set when a write runs
}

// A Verdict is what a rule says of a write.
type Verdict string

// The verdicts. Any other value means Review.
const (
	Allow   Verdict = "allow"
	Confirm Verdict = "confirm"
	Review  Verdict = "review"
	Deny    Verdict = "deny"
)

// A Rule is a verdict and its particulars.
type Rule struct {
	Then    Verdict
	Role    string
	Quorum  int
	Confirm bool
	Reason  string
}

// A Failure is a tool's own word that it had no effect.
type Failure struct{ Words string }

func (f *Failure) Error() string { return f.Words }

// A Stop is why a call goes no further.
type Stop struct {
	Kind  StopKind
	Words string // safe for the model and the customer
	Cause error  // for the log only; may be nil
}

// A StopKind sorts Stops by who can mend them.
type StopKind int

// The kinds of Stop.
const (
	Invalid StopKind = iota + 1 // the arguments are wrong
	Denied                      // the gate says no
	Failed                      // a function failed or took too long
)
