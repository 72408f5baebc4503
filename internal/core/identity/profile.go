package identity

import "strings"

// maxProfileBytes limits a name or an address, since a claim can have any length.
const maxProfileBytes = 255

// A Profile is what staff are shown of a customer, and can search by.
type Profile struct{ ID, Name, Email string }

// Profile reads the claims name and email. It leaves out one that is a credential.
func (c Customer) Profile(isCredential func(claim string) bool) Profile {
	read := func(claim string) string {
		text, _ := c.Claims[claim].(string)
		if text == "" || isCredential(claim) {
			return ""
		}
		return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxProfileBytes)], ""))
	}
	return Profile{c.ID, read("name"), read("email")}
}

// Guest returns the [GuestName] if the profile is a guest's, and "" otherwise.
func (p Profile) Guest() string {
	if !IsGuest(p.ID) {
		return ""
	}
	return GuestName(p.ID)
}
