package identity

import "strings"

// maxProfileBytes limits a name or an address, since a claim can have any length.
const maxProfileBytes = 255

// A Profile is what staff are shown of a customer, and, but for Locale, can search by.
type Profile struct{ ID, Name, Email, Locale string }

// Profile reads the claims name, email and locale. It leaves out one that is a credential.
func (c Customer) Profile(isCredential func(claim string) bool) Profile {
	read := func(claim string) string {
		text, _ := c.Claims[claim].(string)
		if text == "" || isCredential(claim) {
			return ""
		}
		return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxProfileBytes)], ""))
	}
	return Profile{c.ID, read("name"), read("email"), read("locale")}
}

// Guest returns the [GuestName] if the profile is a guest's, and "" otherwise.
func (p Profile) Guest() string {
	if !IsGuest(p.ID) {
		return ""
	}
	return GuestName(p.ID)
}
