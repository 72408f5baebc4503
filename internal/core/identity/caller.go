package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// ProposeScope in a customer's token says that an agent holds the token, and not the customer.
const ProposeScope = "okaygate:propose"

// A CallerKind is a kind of [Caller].
type CallerKind string

// The kinds of caller.
const (
	OutsideAgent  CallerKind = "agent"          // one that the business runs
	CustomerAgent CallerKind = "customer_agent" // one that the customer runs
	Staff         CallerKind = "reviewer"
)

// A Caller is whoever called a tool in place of the built-in model. In a record, nil stands for the model.
type Caller struct {
	Kind CallerKind `json:"kind"`
	Name string     `json:"name,omitzero"` // a customer's agent may have none

	Key      string    `json:"key,omitzero"`      // the ID of the [AgentKey] that an outside agent used, if any
	Reviewer *Reviewer `json:"reviewer,omitzero"` // set for staff

	// Presented orders the call of a customer's agent among the times when claims were presented for that customer.
	Presented int64 `json:"presented,omitzero"`
}

// Label names the caller in records, such as "agent:billing". Callers with the same label are
// the same caller. It is empty for the model.
func (c *Caller) Label() string {
	switch {
	case c == nil:
		return ""
	case c.Name == "":
		return string(c.Kind)
	}
	return string(c.Kind) + ":" + c.Name
}

// DescribeCaller puts a [Caller.Label] into words for staff, such as "the agent billing".
func DescribeCaller(label string) string {
	switch kind, name, _ := strings.Cut(label, ":"); CallerKind(kind) {
	case OutsideAgent:
		return "the agent " + name
	case CustomerAgent:
		return strings.TrimSpace("the customer's own agent " + name)
	case Staff:
		return "the reviewer " + name
	}
	return "the model"
}

// BorrowsClaims reports whether the caller has no token of the customer's, and so uses the
// claims that the customer last presented.
func (c *Caller) BorrowsClaims() bool { return c != nil && c.Kind != CustomerAgent }

// AsReviewer returns the caller if they are a member of staff, and nil otherwise.
func (c *Caller) AsReviewer() *Reviewer {
	if c == nil {
		return nil
	}
	return c.Reviewer
}

// Validate returns an error if the caller can't be recorded.
func (c *Caller) Validate() error {
	switch {
	case c.Reviewer != nil:
		return c.Reviewer.Validate()
	case c.Kind == CustomerAgent && c.Name == "":
		return nil
	}
	return validName("the agent's name", c.Name)
}

// OnlyProposes reports whether the customer's claims come from a token with [ProposeScope].
// Providers write scopes in scope or in scp, as a list or as one string.
func (c Customer) OnlyProposes() bool {
	has := func(scopes any) bool {
		text, _ := scopes.(string)
		return slices.Contains(strings.Fields(strings.ReplaceAll(text, ",", " ")), ProposeScope)
	}
	return slices.ContainsFunc([]any{c.Claims["scope"], c.Claims["scp"]}, func(claim any) bool {
		values, _ := claim.([]any)
		texts, _ := claim.([]string)
		return has(claim) || slices.ContainsFunc(values, has) || slices.Contains(texts, ProposeScope)
	})
}

// An AgentKey is what is stored about an outside agent's key.
type AgentKey struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Tools     []string  `json:"tools,omitempty"` // empty for all
	Bridge    bool      `json:"bridge,omitzero"` // it may also carry messages
	CreatedAt time.Time `json:"created_at"`
}

// Validate returns an error if the key's name can't be recorded, or could look like another.
func (k AgentKey) Validate() error {
	return cmp.Or(validName("the agent's name", k.Name), checkVisible(k.Name))
}

// HashToken returns what is stored of a token or a key. A plain hash is enough, because each has
// too many random bits to be guessed.
func HashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
