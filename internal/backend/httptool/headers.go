package httptool

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpguts"
)

const (
	customerHeader    = "Okaygate-Customer"
	idempotencyHeader = "Idempotency-Key"
)

// reservedHeaders are the headers that a config may not set. If it set Accept-Encoding,
// net/http would not decompress the reply.
var reservedHeaders = []string{
	customerHeader, "Accept-Encoding", "Connection", "Content-Length", "Host",
	"Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// CheckHeader returns an error if a tool may not have this header.
func CheckHeader(name string, value *Template, idempotent bool) error {
	switch key := http.CanonicalHeaderKey(name); {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%q can't be a header's name; use letters, digits and hyphens", name)
	case slices.Contains(reservedHeaders, key):
		return fmt.Errorf("okaygate sets the header %s itself; remove it", key)
	case key == idempotencyHeader && idempotent && !value.UsesAction():
		return fmt.Errorf("the header %s must differ for each action; remove it, and the action's ID is sent", key)
	}
	return nil
}

// headersOf returns the default headers, overridden by the spec's headers, by canonical name.
func headersOf(spec Spec) (map[string]*Template, error) {
	given := map[string]*Template{}
	for _, name := range slices.Sorted(maps.Keys(spec.Headers)) {
		key, value := http.CanonicalHeaderKey(name), spec.Headers[name]
		if err := CheckHeader(name, value, spec.Idempotent); err != nil {
			return nil, err
		}
		if given[key] != nil {
			return nil, fmt.Errorf("the header %s is given twice; remove one", key)
		}
		given[key] = value
	}

	headers := map[string]*Template{
		"Accept":       {parts: []part{{text: "application/json"}}},
		"User-Agent":   {parts: []part{{text: "okaygate"}}},
		customerHeader: {parts: []part{{source: customerID}}},
	}
	if spec.NoCustomer {
		delete(headers, customerHeader)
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
