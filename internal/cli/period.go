package cli

import (
	"errors"
	"time"
)

// A period is the flags of each command that looks at a stretch of the record.
type period struct {
	Since moment `help:"From this time, such as 2027-01-31 (UTC) or 2027-01-31T09:00:00+01:00." placeholder:"TIME"`
	Until moment `help:"Up to this time, but not including it." placeholder:"TIME"`
}

// Validate is called by the parser.
func (p period) Validate() error {
	if !p.Until.at.IsZero() && !p.Since.at.Before(p.Until.at) {
		return errors.New("--until must be after --since; a date means the start of that day")
	}
	return nil
}

// A moment is a time, or a date for its start in UTC.
type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	if m.at, err = time.Parse(layout, string(text)); err != nil {
		return errors.New("write a date such as 2027-01-31, or a time with its zone such as 2027-01-31T09:00:00Z")
	}
	return nil
}
