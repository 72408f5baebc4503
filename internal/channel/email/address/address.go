// Package address gives each email address one form, for comparing, looking up and sending.
package address

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// MaxLength is the most bytes that SMTP allows in an address.
const MaxLength = 254

// ErrInvalid means that the text is not an address that [Normalize] accepts.
var ErrInvalid = errors.New("not a plain email address, such as name@example.com")

// localPart is RFC 5322's dot-atom without "%" and "!", with which some servers route to another host.
var localPart = regexp.MustCompile("^[a-z0-9#$&'*+/=?^_`{|}~-]+(\\.[a-z0-9#$&'*+/=?^_`{|}~-]+)*$")

// Normalize returns a bare address in lower case, with its domain in ASCII (punycode). Dots and a
// "+tag" stay, because only the domain's owner knows whether they matter.
//
// The part before the "@" must be ASCII and need no quotes. Many databases treat "jöhn" as "john",
// so a look-up with such an address could find another person. The result is safe in a header and
// in an SMTP command, but must still be escaped in a URL.
func Normalize(addr string) (string, error) {
	local, domain, _ := strings.Cut(Lower(addr), "@")
	if len(addr) > MaxLength || !localPart.MatchString(local) || strings.Contains(local, "=?") {
		return "", ErrInvalid
	}
	// Unlike idna.Lookup, this profile refuses a full-width or invisible character and does not map it away.
	domain, err := idna.Registration.ToASCII(domain)
	if err != nil || domain == "" || strings.HasSuffix(domain, ".") || len(local)+1+len(domain) > MaxLength {
		return "", ErrInvalid
	}
	return local + "@" + domain, nil
}

// Domain returns the part of a normalized address after the "@".
func Domain(addr string) string {
	_, domain, _ := strings.Cut(addr, "@")
	return domain
}

// Lower changes only ASCII letters to lower case. [strings.ToLower] would also turn the Kelvin sign into "k".
func Lower(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}
