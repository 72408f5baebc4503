package okaygate

// A Ruling says who must agree to a write.
type Ruling string

// The rulings.
const (
	Allow   Ruling = "allow"   // nobody
	Confirm Ruling = "confirm" // the customer
	Review  Ruling = "review"  // staff
	Deny    Ruling = "deny"    // it does not run, whoever agrees
)

// A Rule is what a gate's Rules return.
type Rule struct {
	Then Ruling `json:"then"`

	// Name tells this rule from the gate's others, in the audit record. It is
	// never erased, so keep the customer's details for Reason.
	Name string `json:"name,omitzero"`

	// For Review: the role that reviewers need, if any; how many different
	// ones must approve, 1 by default; and whether the customer confirms first.
	// They are never ignored: with Allow or Confirm, they raise the ruling.
	Role    string `json:"role,omitzero"`
	Quorum  int    `json:"quorum,omitzero"`
	Confirm bool   `json:"confirm,omitzero"`

	// Reason tells reviewers why they are asked. With Deny, it is told to the
	// model and the customer.
	Reason string `json:"reason,omitzero"`
}
