// Package gate checks every call before its tool runs. Every call of a user's
// function is in this package. gate.go decides whether a call may be made at
// all, rules.go who must agree to a write, and check.go what then becomes of it.
// execute.go runs it.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/schema"
	"github.com/okaygate/okaygate/internal/messages"
)

// What a gate has unless it says otherwise.
const (
	DefaultReadTimeout  = 3 * time.Second
	DefaultWriteTimeout = 30 * time.Second
	DefaultExpires      = 72 * time.Hour
	DefaultSettleEvery  = time.Minute
	DefaultSettleWithin = 14 * 24 * time.Hour
)

// The names of the built-in tools.
const (
	HandOver = "hand_over"
	SignIn   = "ask_to_sign_in" // offered only in a guest's conversation
)

// IsBuiltIn reports whether a name is that of a built-in tool.
func IsBuiltIn(name string) bool { return name == HandOver || name == SignIn }

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// CheckName reports what keeps a name from being a tool's.
func CheckName(name string) error {
	if !toolName.MatchString(name) {
		return errors.New("a name has 1 to 64 letters, digits, _ or -")
	}
	return nil
}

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

	// Internal marks a read that only gates use. No caller is offered it, or can call it.
	Internal bool

	// Guests marks a read that may be called for a visitor who has not signed in.
	Guests bool

	// IgnoresClaims says that nothing in the tool or its gate reads the customer's claims. Any
	// other tool is denied while those are unknown, because a missing claim could pass for good news.
	IgnoresClaims bool

	// Sources, if a read has it, lists the articles in one of its results.
	Sources func(result string) []record.Source

	// Credentials names the customer's claims that the tool sends as credentials.
	Credentials []string

	// Write is nil for a read.
	Write *Write

	// Policy is set by [NewTools], on its own copy of the tool.
	Policy Policy

	// Err is the mistake in the tool's definition, if it has one. The tool then can't be used.
	Err error
}

// A Policy is what an agent asks of all its tools alike.
type Policy struct {
	MaxDepth int // of the arguments

	// MaxResult is the most bytes of a result that the model is shown. More is
	// an error, because a silent cut could change its meaning.
	MaxResult int

	ReviewAll bool

	// These are for summaries and reasons: the default locale, if one is set, and the zone of their dates.
	Locale string
	Zone   *time.Location

	// Credentials names the claims that any of the tools sends as credentials.
	Credentials []string
}

// A Write is what only the gate of a write has. Each function may be nil.
type Write struct {
	Subject func(context.Context, Request) (id string, subject any, err error)
	Watch   []string // dotted paths, or WholeSubject
	Show    []string // the dotted paths that staff see first; no check reads them

	// SubjectKind is the same for writes whose subjects are the same kind of record, and so have comparable IDs.
	SubjectKind string

	// Unverified lists the watched paths that no type vouches for, and so may be wrong.
	Unverified []string

	// Key returns what identifies the subject, which it is given as stored JSON.
	// Without it, that is the subject's id, or else the ID by which it was fetched.
	Key func(Request) (string, error)

	// Recall replaces Subject in a back-test, and calls nothing. It returns
	// what Subject would have, had it fetched what was kept, or [ErrNotRecorded]
	// if it would have fetched anything else.
	Recall func(ctx context.Context, r Request, id string, kept json.RawMessage) (json.RawMessage, error)

	// Wire returns what Run would send, for a tool whose requests can be known.
	// If it can't be built, nobody is asked to approve it, and the model reads why.
	Wire func(Request) (Wire, error)

	// CheckWire returns only Wire's error, for a tool that can tell that more quickly.
	CheckWire func(Request) error

	// After names a write whose action on the same subject must succeed first.
	After string

	// Settle asks the backend about a write that it accepted with the given reply. It returns
	// Succeeded, Failed or Accepted. A zero duration means the default.
	Settle                    func(ctx context.Context, r Request, receipt json.RawMessage) (action.State, error)
	SettleEvery, SettleWithin time.Duration

	Totals     []Total
	Rules      func(Request) (Match, error)
	Summary    func(Request) (string, error)
	Expires    time.Duration
	FollowUp   action.FollowUp
	Idempotent bool
}

// A Wire is a request as its backend would get it. It may hold secrets.
type Wire struct {
	Message string // where it goes, what it says, and under which idempotency key
	Headers string // these may choose the account, and so whose idempotency key it is
	Effect  string // all of it but its credentials
}

// WholeSubject is the path to watch that stands for every field.
const WholeSubject = "*"

// A Total sums an amount over recent actions.
type Total struct {
	Name   string
	Window time.Duration
	Amount func(Request) (*big.Rat, error) // a finite decimal

	// Per makes it a shared total, which is kept for each of its values over all
	// customers. If it is nil, each customer has their own.
	Per func(Request) (string, error)
}

// A Request is what a user's function is given. When a write runs, Subject is
// the stored json.RawMessage and Now is when it started, so that every try is
// given the same.
type Request struct {
	Customer  identity.Customer
	Arguments json.RawMessage // canonical
	Subject   any
	Totals    map[string]*big.Rat // nil for one that could not be worked out
	Now       time.Time

	// Composer is set for Rules and Summary.
	Composer *messages.Composer

	// Attachments are the files that the customer had sent when the call was first checked. Only Rules
	// and Summary are given them, and for those it is never nil.
	Attachments []attachment.Info

	// These are set when a write runs. Once LeaseExpired is true, another node may
	// have given the write up, so a request that has yet to leave must not.
	Action       string
	LeaseExpired func() bool

	replayed bool // by [Tool.Replay]
}

// Text is a result as the model gets it.
type Text string

// A Shown is a result that shows the model less than the gate sees.
type Shown interface{ ForModel() Text }
