package httptool

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
)

const (
	customerHeader    = "Okaygate-Customer"
	idempotencyHeader = "Idempotency-Key"
)

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// ownHeaders are not for a config to set. With its own Accept-Encoding,
// net/http would hand over a reply still compressed.
var ownHeaders = []string{
	customerHeader, "Accept-Encoding", "Connection", "Content-Length", "Host",
	"Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// headersOf returns the spec's headers over the default ones, by canonical name.
func headersOf(spec Spec) (map[string]*Template, error) {
	given := map[string]*Template{}
	for _, name := range slices.Sorted(maps.Keys(spec.Headers)) {
		key, value := http.CanonicalHeaderKey(name), spec.Headers[name]
		switch {
		case !headerName.MatchString(name):
			return nil, fmt.Errorf("%q can't be a header's name; use letters, digits and hyphens", name)
		case slices.Contains(ownHeaders, key):
			return nil, fmt.Errorf("okaygate sets the header %s itself; remove it", key)
		case given[key] != nil:
			return nil, fmt.Errorf("the header %s is given twice; remove one", key)
		case key == idempotencyHeader && spec.Idempotent && !value.UsesAction():
			return nil, fmt.Errorf("the header %s must differ for each action; remove it, and the action's ID is sent", key)
		}
		given[key] = value
	}

	headers := map[string]*Template{
		"Accept":       {parts: []part{{text: "application/json"}}},
		"User-Agent":   {parts: []part{{text: "okaygate"}}},
		customerHeader: {parts: []part{{source: customerID}}},
	}
	if spec.Write && spec.Idempotent {
		headers[idempotencyHeader] = &Template{parts: []part{{source: actionID}}}
	}
	if user := spec.URL.origin.User; user != nil {
		headers["Authorization"] = &Template{parts: []part{{text: "Basic " + basicToken(user)}}}
	}
	maps.Copy(headers, given)
	return headers, nil
}

func basicToken(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}
