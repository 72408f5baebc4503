package record

import "time"

// A Wait says that the customer is waiting for staff to write. The zero Wait says that they are not.
type Wait struct {
	// Millis is when the wait began, in Unix milliseconds, so that a migration can write it in SQL.
	Millis int64 `json:"since"`

	// First says that staff have not written since the conversation passed to them.
	// Otherwise the customer has written since staff last did, or its reviewer has left it.
	First bool `json:"first,omitzero"`

	// Alert says that [Human.Reason] arose during this wait: a channel's message was not delivered, or was left to staff.
	Alert bool `json:"alert,omitzero"`
}

// Active reports whether the customer is waiting.
func (w Wait) Active() bool { return w.Millis != 0 }

// Since returns when the wait began, or the zero time if the customer is not waiting.
func (w Wait) Since() time.Time {
	if !w.Active() {
		return time.Time{}
	}
	return time.UnixMilli(w.Millis).UTC()
}

// Begin starts a wait. One that is under way keeps its time.
func (w *Wait) Begin(now time.Time, first bool) {
	if !w.Active() {
		*w = Wait{Millis: now.UnixMilli(), First: first}
	}
}
