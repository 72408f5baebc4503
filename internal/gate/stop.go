package gate

import (
	"errors"
	"fmt"
	"strings"
)

// A Failure is a tool's own word that it had no effect.
type Failure struct{ Words string }

func (f *Failure) Error() string { return f.Words }

// A Stop is why a call goes no further. A tool or a subject's fetch may return
// one as its error; from a write, it says that there was no effect.
type Stop struct {
	Kind  StopKind
	Words string // safe for the model and the customer
	Cause error  // for the log only; may be nil
}

func (s *Stop) Error() string {
	if s.Cause == nil {
		return s.Words
	}
	return s.Words + " (" + s.Cause.Error() + ")"
}

// A StopKind sorts Stops by who can mend them.
type StopKind int

// The kinds of Stop.
const (
	Invalid StopKind = iota + 1 // the arguments are wrong
	Denied                      // the gate says no
	Failed                      // a function failed or took too long
)

// NotYours is said alike of a record that is missing and of one that is
// someone else's, so that nobody can learn which.
func NotYours(cause error) *Stop {
	return &Stop{Kind: Denied, Words: "No such record was found for this customer, or this is not allowed for them.", Cause: cause}
}

// ErrCredentials in the cause of a [Stop] says that the backend turned away
// okaygate itself, and not this customer or this call.
var ErrCredentials = errors.New("check the credentials in the tool's headers")

// ErrLapsed is why a node that was stalled does not begin a write.
var ErrLapsed = errors.New("this node's lease has lapsed")

// Unsent is the error of a try that certainly had no effect, though nothing was
// wrong with the write. One that is idempotent is tried again.
func Unsent(idempotent bool, cause error) error {
	if idempotent {
		return cause
	}
	return &Stop{Kind: Failed, Words: "The backend could not be reached, so nothing was done.", Cause: cause}
}

// Refused is said of a backend's no, in words that don't tell why.
func Refused(cause error) *Stop {
	return &Stop{Kind: Failed, Words: "The backend refused the request.", Cause: cause}
}

// TooLarge is said of a read whose backend sent more than is taken.
func TooLarge(cause error) *Stop {
	return &Stop{Kind: Failed, Words: "The result is too large. Ask for less.", Cause: cause}
}

// Unbuildable is said of a request that its expressions could not make. The
// cause may quote the subject, which is not for the model to see.
func Unbuildable(cause error) *Stop {
	return &Stop{Kind: Invalid, Words: "The request can't be built from these arguments, so nothing was done.", Cause: cause}
}

// BadArguments tells the model what to mend, so the flaw must be safe for it to read.
func BadArguments(flaw error) *Stop {
	return &Stop{Kind: Invalid, Words: fmt.Sprintf("The arguments are invalid: %v.", flaw)}
}

// Complaint returns a backend's own words for a failure, less any secrets. They
// are bounded, since they often quote a whole reply.
func Complaint(words string, secrets *strings.Replacer) string {
	if len(words) > 8<<10 {
		return "The backend reported a failure, at too great a length to show."
	}
	return secrets.Replace(words)
}
