package config

import (
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"github.com/okaygate/okaygate/internal/text/weburl"
)

func (l *loader) origins(n *node) []string {
	var origins []string
	for _, item := range l.items(n) {
		origin := strings.ToLower(strings.TrimSuffix(l.nonEmptyText(item), "/"))
		switch u, err := url.Parse(origin); {
		case origin == "":
		case err != nil, u.Hostname() == "", origin != u.Scheme+"://"+u.Host, strings.Contains(origin, "*"):
			l.report(item.line, "%q is not an origin; use a scheme and a host with no path or *, such as https://shop.example", item.text)
		case strings.ContainsFunc(origin, func(r rune) bool { return r > unicode.MaxASCII }):
			l.report(item.line, "%q is not ASCII, so no browser sends it; write the name in its xn-- form", item.text)
		default:
			origins = append(origins, strings.TrimSuffix(strings.TrimSuffix(origin, ":"), defaultPorts[u.Scheme]))
		}
	}
	return origins
}

func (l *loader) publicURL(n *node) string {
	address := l.nonEmptyText(n)
	if err := weburl.CheckPublic(address); err != nil {
		l.report(n.line, "public_url %v", err)
	}
	return address
}

// defaultPorts are the ports that a browser leaves out of an origin.
var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func webURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// isSecure reports whether a URL is reached by HTTPS, or without leaving the machine.
func isSecure(text string) bool {
	u, ok := webURL(text)
	if !ok {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Hostname() == "localhost" || address.IsLoopback()
}
