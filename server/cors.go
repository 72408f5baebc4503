package server

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"
)

// checkOrigin refuses an origin that no browser would send, because it would never match.
func checkOrigin(origin string) error {
	u, err := url.Parse(origin)
	if err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(origin, "*") {
		return fmt.Errorf("the origin %q must name one site, like https://shop.example", origin)
	}
	if sent := originOf(u); !strings.EqualFold(origin, sent) {
		return fmt.Errorf("the origin %q must be written as browsers send it: %s", origin, sent)
	}
	return nil
}

// originOf returns the Origin header that a page at the address sends.
func originOf(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort)
}

func allowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next // package cors would treat an empty list as allowing every site
	}
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Idempotency-Key", "Last-Event-ID", "Prefer", customerHeader, "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name"},
		ExposedHeaders: []string{"Content-Disposition", "Preference-Applied", "Retry-After", "WWW-Authenticate"},
		MaxAge:         600,
	}).Handler(next)
}
