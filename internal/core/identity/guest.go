package identity

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"time"
)

// GuestPrefix starts the ID of every guest. No customer's ID may start with it.
const GuestPrefix = "okaygate:guest:"

// IsGuest reports whether an ID is that of a visitor who has not signed in.
func IsGuest(id string) bool { return strings.HasPrefix(id, GuestPrefix) }

// Guest returns the guest with an ID that starts with [GuestPrefix]. Only a guest that comes from
// here passes [Customer.Validate], so never call it with an ID that was supplied from outside.
func Guest(id string) Customer { return Customer{ID: id, guest: true} }

// IsGuest reports whether the customer is a visitor who has not signed in.
func (c Customer) IsGuest() bool { return IsGuest(c.ID) }

// GuestName returns what staff call a guest, such as "Guest 3fa9c1".
func GuestName(id string) string {
	return fmt.Sprintf("Guest %.6s", strings.TrimPrefix(id, GuestPrefix))
}

// A guest's token is not stored or signed. It holds its expiry and a random secret, and the guest's
// ID is a hash of both. Whoever makes up or alters a token is therefore only another guest.
const (
	GuestTokenPrefix = "okguest_"
	GuestTokenLife   = 7 * 24 * time.Hour

	expiryBytes, secretBytes, checksumBytes = 8, 24, 4
)

// NewGuestToken returns the token of a new guest.
func NewGuestToken(now time.Time) string {
	raw := make([]byte, expiryBytes+secretBytes)
	binary.BigEndian.PutUint64(raw, uint64(now.Add(GuestTokenLife).Unix()))
	rand.Read(raw[expiryBytes:])
	return encodeGuestToken(raw)
}

func encodeGuestToken(raw []byte) string {
	return GuestTokenPrefix + base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw)))
}

// ParseGuestToken returns a token's guest and its expiry, unless the token is malformed or has expired.
func ParseGuestToken(token string, now time.Time) (guest Customer, expires time.Time, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, GuestTokenPrefix))
	if err != nil || len(raw) != expiryBytes+secretBytes+checksumBytes || encodeGuestToken(raw[:expiryBytes+secretBytes]) != token {
		return Customer{}, time.Time{}, false
	}
	const clockSkew = time.Hour // between the node that made the token and this one
	expires = time.Unix(int64(binary.BigEndian.Uint64(raw)), 0).UTC()
	if !expires.After(now) || expires.After(now.Add(GuestTokenLife+clockSkew)) {
		return Customer{}, time.Time{}, false
	}
	return Guest(GuestPrefix + HashToken(token)[:32]), expires, true
}
