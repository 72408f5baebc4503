package record

import "cmp"

// CarryOn gives a new conversation the state of the guest's conversation whose events it takes
// over. It keeps its own ID, customer and prompt, and its cost starts from nothing.
func (c *Conversation) CarryOn(from *Conversation) {
	c.State, c.Closed, c.Human, c.Wait, c.Locale = from.State, from.Closed, from.Human, from.Wait, cmp.Or(from.Locale, c.Locale)
	c.NoteCount, c.Refusals, c.Omitted, c.Sources = from.NoteCount, from.Refusals, from.Omitted, from.Sources
	c.LastEvent, c.LastShown, c.LastSent, c.Size, c.UpdatedAt = from.LastEvent, from.LastShown, from.LastSent, from.Size, from.UpdatedAt
	c.HasInput, c.AskingUpTo, c.CheckingCalls, c.PendingCalls, c.Turn = from.HasInput, from.AskingUpTo, from.CheckingCalls, from.PendingCalls, from.Turn
	c.SignedInAfter, c.Concessions.FilesFrom, c.Unread = from.LastEvent, from.Concessions.FilesFrom, from.Unread
}

// GuestUpTo returns the last event at which the conversation was a guest's, or 0 if it never was.
func (c *Conversation) GuestUpTo() int64 {
	if c.Customer.IsGuest() {
		return c.LastEvent
	}
	return c.SignedInAfter
}
