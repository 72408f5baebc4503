package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/okaygate/okaygate"
)

const (
	minSecretBytes = 32
	maxJSONDepth   = 500
	maxCount       = 1_000_000_000
)

func (l *loader) address(n *node) string {
	address := l.text(n)
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); address != "" && err != nil {
		l.report(n.line, "%s can't be %q; use HOST:PORT, such as %s", n.name, n.text, defaultListen)
	}
	return address
}

func (l *loader) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.dir, path)
}

func (l *loader) origins(n *node) []string {
	var origins []string
	for _, item := range l.items(n) {
		origin := strings.ToLower(strings.TrimSuffix(l.words(item), "/"))
		switch u, err := url.Parse(origin); {
		case origin == "":
		case err != nil, u.Hostname() == "", origin != u.Scheme+"://"+u.Host, strings.Contains(origin, "*"):
			l.report(item.line, "%q is not an origin; use a scheme and a host with no path or *, such as https://shop.example", item.text)
		case strings.ContainsFunc(origin, func(r rune) bool { return r > unicode.MaxASCII }):
			l.report(item.line, "%q is not ASCII, so no browser sends it; write the name in its xn-- form", item.text)
		default:
			origins = append(origins, strings.TrimSuffix(strings.TrimSuffix(origin, ":"), usualPorts[u.Scheme]))
		}
	}
	return origins
}

// usualPorts are those that a browser leaves out of an origin.
var usualPorts = map[string]string{"http": ":80", "https": ":443"}

func webURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (l *loader) instructions(inline, file *node) string {
	if inline != nil && file != nil {
		l.report(file.keyLine, "instructions and instructions_file are both given; keep one")
	}
	text := l.text(inline)
	if source, ok := l.filled(file); ok {
		var err error
		path := l.path(source.String())
		if text, err = readText(path); err != nil {
			why := strings.ReplaceAll(err.Error(), path, file.text)
			if errors.Is(err, fs.ErrNotExist) {
				why = "there is no " + file.text + "; give its path from this file's folder"
			}
			l.report(file.line, "instructions_file can't be read: %s", why)
		} else if strings.TrimSpace(text) == "" {
			l.report(file.line, "%s is empty; write the instructions in it, or remove instructions_file", file.text)
		}
	}
	return strings.TrimSpace(text)
}

func (l *loader) model(n *node) (m Model, maxSteps int) {
	f := l.fields(n, "name", "base_url", "api_key", "headers", "max_steps", "max_tokens", "effort", "claim_checker")
	setting := func(key, variable string) string {
		fallback, _ := l.env(variable)
		return cmp.Or(l.text(f.at[key]), fallback)
	}
	m = Model{
		Name:      setting("name", "CLAUDE_MODEL"),
		BaseURL:   setting("base_url", "ANTHROPIC_BASE_URL"),
		APIKey:    setting("api_key", "ANTHROPIC_API_KEY"),
		Effort:    l.choice(f.at["effort"], "low", "medium", "high", "xhigh", "max"),
		MaxTokens: l.count(f.at["max_tokens"], maxCount),

		ClaimChecker: l.words(f.at["claim_checker"]),
	}
	if _, ok := webURL(m.BaseURL); m.BaseURL != "" && !ok {
		if given := f.at["base_url"]; given != nil {
			l.report(given.line, "base_url is not a URL; start it with https:// or http://")
		} else {
			l.report(1, "the variable ANTHROPIC_BASE_URL is not a URL; start it with https:// or http://")
		}
	}
	for _, header := range l.headers(f.at["headers"]) {
		if m.Headers == nil {
			m.Headers = map[string]string{}
		}
		if m.Headers[header.name] = l.text(header); !httpguts.ValidHeaderFieldValue(m.Headers[header.name]) {
			l.report(header.line, "the header %s has a line break or a control character; remove it", header.name)
		}
	}
	return m, l.count(f.at["max_steps"], maxCount)
}

// headers returns those of a mapping's entries whose keys can name a header.
func (l *loader) headers(n *node) []*node {
	var headers []*node
	lines := map[string]int{}
	for _, header := range l.entries(n) {
		name := strings.ToLower(header.name)
		switch first, repeated := lines[name]; {
		case !httpguts.ValidHeaderFieldName(name):
			l.report(header.keyLine, "%q can't name a header; use letters, digits and -", header.name)
		case repeated:
			l.report(header.keyLine, "%s is given twice; remove this one, or the one on line %d", header.name, first)
		default:
			headers, lines[name] = append(headers, header), header.keyLine
		}
	}
	return headers
}

func (l *loader) customers(n *node) Customers {
	f := l.fields(n, "secret", "jwks_url", "issuer", "audience")
	secret, jwks := f.at["secret"], f.at["jwks_url"]
	c := Customers{Secret: l.words(secret), JWKSURL: l.words(jwks), Issuer: l.words(f.at["issuer"]), Audience: l.words(f.at["audience"])}
	switch {
	case secret != nil && jwks != nil:
		l.report(jwks.keyLine, "secret and jwks_url are both given; keep one")
	case jwks != nil:
		l.need(f, "issuer", "customers", "with jwks_url, give the iss of your tokens")
		l.need(f, "audience", "customers", "with jwks_url, give the aud of your tokens, or those meant for another service would pass")
	default:
		l.need(f, "secret", "customers", "give one, or jwks_url with issuer and audience")
	}
	if c.Secret != "" && len(c.Secret) < minSecretBytes {
		l.report(secret.line, "secret is shorter than %d bytes; make one with `openssl rand -hex 32`", minSecretBytes)
	}
	if u, ok := webURL(c.JWKSURL); c.JWKSURL != "" && (!ok || u.Scheme != "https" && !isLoopback(u.Hostname())) {
		l.report(jwks.line, "jwks_url is not an https:// URL; use one, since whoever can change the keys can be any customer")
	}
	return c
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

func (l *loader) limits(n *node) (limits okaygate.Limits, requestBytes, backendBytes int64) {
	f := l.fields(n, "message_chars", "messages_per_minute", "request_bytes", "json_depth", "calls_per_reply", "backend_bytes", "result_bytes")
	count := func(key string) int { return l.count(f.at[key], maxCount) }
	limits = okaygate.Limits{
		MessageChars:      count("message_chars"),
		MessagesPerMinute: count("messages_per_minute"),
		CallsPerReply:     count("calls_per_reply"),
		ResultBytes:       count("result_bytes"),
		JSONDepth:         l.count(f.at["json_depth"], maxJSONDepth),
	}
	return limits, int64(cmp.Or(count("request_bytes"), defaultRequestBytes)), int64(cmp.Or(count("backend_bytes"), defaultBackendBytes))
}

func (l *loader) spend(n *node) okaygate.SpendCaps {
	f := l.fields(n, "per_conversation", "per_day")
	limit := func(key string) float64 {
		amount, ok := l.dollars(f.at[key])
		if ok && amount == 0 {
			l.report(f.at[key].line, "%s can't be 0; for no cap, remove it", key)
		}
		return amount
	}
	return okaygate.SpendCaps{Conversation: limit("per_conversation"), Day: limit("per_day")}
}

func (l *loader) prices(n *node) map[string]okaygate.Price {
	var prices map[string]okaygate.Price
	for _, model := range l.entries(n) {
		f := l.fields(model, "input", "output", "cache_write", "cache_read")
		price := func(n *node, otherwise float64) float64 {
			if amount, ok := l.dollars(n); ok {
				return amount
			}
			return otherwise
		}
		const mend = "give its price in US dollars for a million tokens"
		input := price(l.need(f, "input", model.name, mend), 0)
		if prices == nil {
			prices = map[string]okaygate.Price{}
		}
		prices[model.name] = okaygate.Price{
			Input:  input,
			Output: price(l.need(f, "output", model.name, mend), 0),
			// Zero would make most tokens free, and a spend cap late.
			CacheWrite: price(f.at["cache_write"], input*1.25),
			CacheRead:  price(f.at["cache_read"], input/10),
		}
	}
	return prices
}
