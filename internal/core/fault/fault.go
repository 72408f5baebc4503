// Package fault holds the kinds of error that callers tell apart. The root
// package exports and documents them.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// The kinds of error.
var (
	ErrNotFound    = errors.New("not found")
	ErrForbidden   = errors.New("forbidden")
	ErrConflict    = errors.New("conflict")
	ErrInvalid     = errors.New("invalid input")
	ErrUnavailable = errors.New("unavailable")

	ErrTooLarge = fmt.Errorf("%w: too large", ErrInvalid)
)

// A RateLimit says that a customer must wait before they send more.
type RateLimit struct {
	Of         string // what they have sent too many of
	RetryAfter time.Duration
	Guest      bool // the limit is one for guests, so signing in helps too
}

func (e *RateLimit) Error() string { return "too many " + e.Of }

// New returns an error of a kind, whose message is safe to show to the caller.
func New(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}

// statuses are in the order in which they are tried.
var statuses = []struct {
	kind   error
	status int
}{
	{ErrNotFound, http.StatusNotFound},
	{ErrForbidden, http.StatusForbidden},
	{ErrConflict, http.StatusConflict},
	{ErrTooLarge, http.StatusRequestEntityTooLarge},
	{ErrInvalid, http.StatusUnprocessableEntity},
	{ErrUnavailable, http.StatusServiceUnavailable},
}

// Classify returns an error's HTTP status and its kind. The kind is nil if it has
// none, and its message is then not safe to show.
func Classify(err error) (status int, kind error) {
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return s.status, s.kind
		}
	}
	return 0, nil
}
