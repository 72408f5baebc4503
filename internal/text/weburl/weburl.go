// Package weburl checks the addresses from which okaygate makes links.
package weburl

import (
	"errors"
	"net/url"
	"strings"
)

const maxBytes = 2000

// CheckPublic returns an error if an address is set, but links can't be made by adding a path to it.
// The error completes a sentence that starts with the setting's name.
func CheckPublic(address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?# ") || len(address) > maxBytes {
		return errors.New("must be the address at which people reach this server, with no password, query or fragment, such as https://support.shop.example")
	}
	return nil
}
