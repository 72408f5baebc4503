package okaygate

// A Ruling says who must agree to a write.
type Ruling string

// The rulings.
const (
	Allow   Ruling = "allow"   // nobody
	Confirm Ruling = "confirm" // the customer
	Review  Ruling = "review"  // staff
	Deny    Ruling = "deny"    // the write does not run, even if people agree
)

// A Rule is the value that a gate's Rules function returns.
type Rule struct {
	Then Ruling `json:"then"`

	// Name distinguishes this rule from the gate's other rules in the audit record. It is never
	// erased, so put any customer details in Reason instead.
	Name string `json:"name,omitzero"`

	// These fields describe a review. Role is the role that reviewers need, if any. Quorum is how
	// many different reviewers must approve, 1 by default. Confirm says whether the customer must
	// confirm first. The fields are never ignored: if they are set with Allow or Confirm, they make
	// the ruling stricter.
	Role    string `json:"role,omitzero"`
	Quorum  int    `json:"quorum,omitzero"`
	Confirm bool   `json:"confirm,omitzero"`

	// Reason tells reviewers why the write needs a review. With Deny, it is shown to the model and
	// the customer, and can come from [Request.Translated].
	Reason string `json:"reason,omitzero"`
}
