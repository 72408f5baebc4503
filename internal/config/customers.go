package config

import (
	"cmp"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/server"
)

func (l *loader) customers(n *node) (c server.JWT, tellModel []string, signInURL string, guests bool) {
	f := l.fields(n, "secret", "jwks_url", "issuer", "audience", "id_claim", "audience_claim", "tell_model", "sign_in_url", "guests", "by_email")
	secret, jwks := f.at["secret"], f.at["jwks_url"]
	c = server.JWT{
		Secret:        l.nonEmptyText(secret),
		JWKSURL:       l.nonEmptyText(jwks),
		Issuer:        l.nonEmptyText(f.at["issuer"]),
		Audience:      l.nonEmptyText(f.at["audience"]),
		IDClaim:       l.nonEmptyText(f.at["id_claim"]),
		AudienceClaim: l.nonEmptyText(f.at["audience_claim"]),
	}
	switch {
	case secret != nil && jwks != nil:
		l.report(jwks.keyLine, "secret and jwks_url are both given; keep one")
	case jwks != nil:
		l.need(f, "issuer", "customers", "with jwks_url, give the iss of your tokens")
		l.need(f, "audience", "customers", "with jwks_url, give the aud of your tokens, or those meant for another service would pass")
	default:
		l.need(f, "secret", "customers", "give one, or jwks_url with issuer and audience")
		if cmp.Or(c.AudienceClaim, "aud") != "aud" {
			l.need(f, "audience", "customers", "with audience_claim, give the value that the claim must have")
		}
	}
	if c.Secret != "" && len(c.Secret) < minSecretBytes {
		l.report(secret.line, "secret is shorter than %d bytes; make one with `openssl rand -hex 32`", minSecretBytes)
	}
	if c.JWKSURL != "" && !isSecure(c.JWKSURL) {
		l.report(jwks.line, "jwks_url is not an https:// URL; use one, since whoever can change the keys can be any customer")
	}
	if err := identity.CheckIDClaim(c.IDClaim, c.AudienceClaim); c.IDClaim != "" && err != nil {
		l.report(f.at["id_claim"].line, "id_claim %v", err)
	}
	if err := identity.CheckAudienceClaim(c.AudienceClaim); err != nil {
		l.report(f.at["audience_claim"].line, "audience_claim %v", err)
	}
	return c, l.tellModel(f.at["tell_model"]), l.signInURL(f.at["sign_in_url"]), l.boolean(f.at["guests"])
}

func (l *loader) tellModel(n *node) (claims []string) {
	for _, item := range l.items(n) {
		claims = append(claims, l.nonEmptyText(item))
	}
	if err := identity.CheckToldClaims(claims); err != nil {
		l.report(n.line, "tell_model %v", err)
	}
	return claims
}
