package help

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/language"

	"github.com/okaygate/okaygate/internal/text/markdown"
)

//go:embed page.css
var style string

var page = template.Must(template.New("page").Parse(`<!doctype html>
<html lang="{{.Language}}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{{.Title}}</title>
<style>{{.Style}}</style>
<main dir="auto">
<h1>{{.Title}}</h1>
{{.Body}}</main>
`))

// contentSecurityPolicy lets a page run no script, since the page shares its origin with the inbox.
var contentSecurityPolicy = func() string {
	hash := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
		"'; img-src https: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}()

// Mount serves each article to anyone at /help/NAME, and passes all other requests to next. If
// c is nil, it returns next.
func (c *Centre) Mount(next http.Handler) http.Handler {
	if c == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path, ok := strings.CutPrefix(r.URL.Path, "/help/"); ok && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			c.serve(w, r, path)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// serve also accepts an article's file name and its slug, so that links between the files work.
func (c *Centre) serve(w http.ResponseWriter, r *http.Request, path string) {
	name, _ := Name(path)
	a := cmp.Or(c.articles[path], c.articles[name], c.paths[strings.TrimSuffix(path, "/")])
	switch {
	case a == nil:
		writePage(w, http.StatusNotFound, c.notFound(r))
	case a.URL != "":
		http.Redirect(w, r, a.URL, http.StatusFound)
	default:
		writePage(w, http.StatusOK, a.Article)
	}
}

func writePage(w http.ResponseWriter, status int, a Article) {
	source := []byte(a.Markdown)
	document := markdown.Article.Parser().Parse(text.NewReader(source), parser.WithContext(parser.NewContext(parser.WithIDs(headingIDs{}))))
	if h, ok := document.FirstChild().(*ast.Heading); ok && oneLine(plainText(h, source)) == a.Title {
		document.RemoveChild(document, h)
	}
	var body strings.Builder
	_ = markdown.Article.Renderer().Render(&body, source, document) // writing to a Builder can't fail

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	_ = page.Execute(w, struct { // an error means that the client has disconnected
		Title    string
		Language language.Tag
		Style    template.CSS
		Body     template.HTML
	}{a.Title, cmp.Or(a.Language, language.English), template.CSS(style), template.HTML(body.String())})
}
