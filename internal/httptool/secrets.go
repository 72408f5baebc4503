package httptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const redacted = "[redacted]"

// redactor returns what hides a spec's secrets, in each spelling that a
// backend is likely to echo.
func redactor(spec Spec) *strings.Replacer {
	secrets := slices.Clone(spec.Secrets)
	for _, secret := range spec.Secrets {
		// A variable may hold a whole Authorization header.
		secrets = append(secrets, authScheme.ReplaceAllString(secret, ""))
	}
	if user := spec.URL.origin.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, cmp.Or(password, user.Username()), basicToken(user))
	}

	var spellings []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		asJSON, _ := json.Marshal(secret) // a string always can be
		spellings = append(spellings, secret, escape(secret, ""), url.QueryEscape(secret), html.EscapeString(secret),
			string(asJSON[1:len(asJSON)-1]), strings.ReplaceAll(secret, "/", `\/`))
	}
	// The longest goes first, or a secret that starts another would leave the rest of it.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, spelling := range slices.Compact(spellings) {
		pairs = append(pairs, spelling, redacted)
	}
	return strings.NewReplacer(pairs...)
}

var (
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) +`)
	quoted     = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// errorf makes an error for the log. It names the host and no more of the URL,
// since a path can be a credential too. It wraps nothing, so nobody can reach
// the text that it hid, or take it for a definite failure.
func (t *Tool) errorf(format string, args ...any) error {
	return errors.New(t.secrets.Replace(t.spec.Method + " " + t.spec.URL.origin.Host + ": " + fmt.Sprintf(format, args...)))
}

// networkError is errorf for an error of net/http's, which puts quotes round
// URLs and round what a server sent. That may be the request, echoed.
func (t *Tool) networkError(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", t.errorf("%s", what), ctx.Err())
	}
	return t.errorf("%s: %s", what, quoted.ReplaceAllString(err.Error(), redacted))
}
