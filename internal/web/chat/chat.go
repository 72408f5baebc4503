// Package chat holds the customers' chat page, the script that puts it on another site, and the
// page on which they confirm one action. Every URL in them is relative, so they work under any prefix.
//
// The folder static/marked is lib/marked.esm.js of the npm package marked,
// without the line that names its source map.
package chat

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/messages"
)

var (
	//go:embed static
	static embed.FS
	//go:embed *.html
	templates embed.FS

	pages = template.Must(template.New("").Option("missingkey=error").ParseFS(templates, "*.html"))
)

// contentTypes is fixed here, because a system's MIME table may list a script as plain text.
var contentTypes = map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".json": "application/json", "": "text/plain"}

// settings are the values that the server passes to the page's scripts and to the widget.
type settings struct {
	Accent   string `json:"accent"`
	OnAccent string `json:"onAccent"`
	wording
	Origins []string `json:"origins,omitempty"`
	Guests  bool     `json:"guests,omitzero"`
	Codes   bool     `json:"codes,omitzero"`

	SignInURL string `json:"signInURL,omitempty"`
}

// Visitors says what those who are not signed in may do.
type Visitors struct {
	Guests bool // they may write
	Codes  bool // they may prove an address by a mailed code
}

// Routes returns a handler for each of the chat's paths. The chat may be put in a frame by its own
// origin and by the given origins, and the confirmation page by none. That page is the same for
// every action. Both send a visitor who must sign in to signInURL, which is empty or has passed [CheckSignInURL].
func Routes(appearance Appearance, catalogue *messages.Catalogue, origins []string, signInURL string, visitors Visitors) (map[string]http.Handler, error) {
	if err := appearance.validate(); err != nil {
		return nil, err
	}
	words := translator{appearance, catalogue}
	s := settings{Accent: cmp.Or(appearance.Color, defaultColor), wording: words.in(catalogue.Locale())}
	s.OnAccent, s.Guests = textColorOn(s.Accent), visitors.Guests
	forWidget := s
	s.SignInURL, s.Codes = signInURL, visitors.Codes
	forConfirm := s
	for _, origin := range origins {
		s.Origins = append(s.Origins, strings.ToLower(origin))
	}
	hosts := append([]string{"'self'"}, s.Origins...)

	routes := map[string]http.Handler{
		"/chat":         withSecurityHeaders(hosts, words.serve(".html", page("page.html", s))),
		"/confirm/{id}": withSecurityHeaders([]string{"'none'"}, words.serve(".html", page("confirm.html", forConfirm))),
		"/chat/words":   words.serve(".json", func(w wording) ([]byte, error) { return json.Marshal(w) }),
		"/widget.js":    words.serve(".js", widget(forWidget)),
	}
	return routes, fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := static.ReadFile(name)
		file := serveFile(path.Ext(name), content)
		if path.Ext(name) == ".html" {
			file = withSecurityHeaders(hosts, file)
		}
		routes["/chat"+strings.TrimPrefix(name, "static")] = file
		return err
	})
}

// page returns a function that writes a page in one language.
func page(name string, s settings) func(wording) ([]byte, error) {
	return func(w wording) ([]byte, error) {
		var out bytes.Buffer
		own := s
		own.wording = w
		err := pages.ExecuteTemplate(&out, name, own)
		return out.Bytes(), err
	}
}

// serveFile serves content that a browser may cache, but must revalidate before each use.
func serveFile(extension string, content []byte) http.Handler {
	tag := fmt.Sprintf(`"%.16x"`, sha256.Sum256(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentTypes[extension]+"; charset=utf-8")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
}

func withSecurityHeaders(frameAncestors []string, next http.Handler) http.Handler {
	policy := strings.Join(append([]string{
		"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data: blob:; base-uri 'none'; form-action 'none';",
		"require-trusted-types-for 'script'; trusted-types 'none'; frame-ancestors",
	}, frameAncestors...), " ")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		next.ServeHTTP(w, r)
	})
}
