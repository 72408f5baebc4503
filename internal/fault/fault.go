// Package fault holds the kinds of error that callers tell apart. The root
// package exports and documents them.
package fault

import (
	"errors"
	"fmt"
)

// The kinds.
var (
	ErrNotFound    = errors.New("not found")
	ErrForbidden   = errors.New("forbidden")
	ErrConflict    = errors.New("conflict")
	ErrInvalid     = errors.New("invalid input")
	ErrUnavailable = errors.New("unavailable")
)

// New returns an error of a kind, whose words are safe to show to the caller.
func New(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))
}
