package identity

import "strings"

// GuestPrefix starts the ID of every guest. No customer's ID may start with it.
const GuestPrefix = "okaygate:guest:"

// IsGuest reports whether an ID is that of a visitor who has not signed in.
func IsGuest(id string) bool { return strings.HasPrefix(id, GuestPrefix) }
