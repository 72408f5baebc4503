package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/web/inbox"
)

// OIDC says how reviewers sign in to the inbox through an OpenID Connect provider.
type OIDC struct {
	// Issuer is the provider's address. The provider is not contacted until the first sign-in.
	Issuer, ClientID, ClientSecret string

	// RedirectURL is /inbox/callback as browsers reach it, such as
	// "https://support.example/inbox/callback". Register it with the provider.
	RedirectURL string

	// Groups maps each group whose members may review to its roles. A group may have no roles.
	Groups map[string][]string

	// People and Domains do the same for email addresses and their domains, such as
	// "fay@shop.example" and "shop.example". An address counts only if the provider says that it is
	// verified. At Google, a domain is compared with the hd claim, and an address needs that claim
	// unless it is at gmail.com.
	//
	// A person gets the roles of every entry that they match, and can't sign in if they match none.
	People, Domains map[string][]string

	// GroupsClaim and NameClaim name claims of the ID token, or else of the provider's UserInfo.
	// They default to "groups" and "email". The name identifies a reviewer, so use a claim that
	// reviewers can't change.
	GroupsClaim, NameClaim string

	// Scopes are requested in addition to openid, email and profile.
	Scopes []string

	// HTTPClient calls the provider.
	HTTPClient *http.Client
}

func (o *OIDC) check() error {
	redirect, err := url.Parse(o.RedirectURL)
	switch {
	case o.Issuer == "" || o.ClientID == "":
		return errors.New("OIDC needs an Issuer and a ClientID")
	case err != nil || redirect.Host == "" || !strings.HasSuffix(redirect.Path, "/inbox/callback"):
		return errors.New("OIDC's RedirectURL must be like https://support.example/inbox/callback")
	case len(o.Groups)+len(o.People)+len(o.Domains) == 0:
		return errors.New("OIDC has no Groups, People or Domains, so nobody could sign in")
	}
	for address := range o.People {
		if err := identity.CheckAllowedAddress(address); err != nil {
			return fmt.Errorf("OIDC's People %w", err)
		}
	}
	for domain := range o.Domains {
		if err := identity.CheckAllowedDomain(domain); err != nil {
			return fmt.Errorf("OIDC's Domains %w", err)
		}
	}
	return nil
}

func (h *Handler) routeInbox(mux *http.ServeMux, oidc *OIDC) {
	e := sealed.Unwrap(h.agent)
	pages := inbox.New(inbox.Config{
		Sessions: e.Staff, Views: e.Staff, Actions: e.Actions, Chats: e.Turns, Calls: e.Callers, Files: e.Reader,
		OIDC: (*inbox.OIDC)(oidc), MaxBody: h.maxBody, Log: h.log,
	})
	mux.Handle("/inbox", pages)
	mux.Handle("/inbox/", pages)
}
