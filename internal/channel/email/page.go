package email

import (
	"crypto/sha256"
	_ "embed" // for the style sheet
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
)

const maxFormBytes = 4 << 10

//go:embed page.css
var style string

var (
	parsed = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(templates, "*.html")) })
	policy = sync.OnceValue(func() string {
		sum := sha256.Sum256([]byte(style))
		return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	})
)

func execute(name string, data any) string {
	var out strings.Builder
	if err := parsed().ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // only a mistake in a template can cause it
	}
	return out.String()
}

// A codePage is where a customer types a mailed code, sees the action, and then decides. Scanners
// open links and press buttons, but type no code. Its forms have no address, so it works under any prefix.
type codePage struct{ s *channels.Service }

// A view is one state of the page. With no Notice, it asks for the code.
type view struct {
	language
	words messages.Translator

	Problem string

	Notice string
	Fields []messages.Field
	Open   bool
	Code   string // set if the action waits for the customer
}

// Say returns one of the lines in words.go.
func (v view) Say(key string) string { return v.words.Say(messages.Code(codePrefix + key)) }

// Style returns the style sheet.
func (view) Style() template.CSS { return template.CSS(style) }

func (p codePage) newView(r *http.Request) view {
	locale, err := messages.ParseLocale(r.URL.Query().Get("locale"))
	if err != nil {
		locale = p.s.Messages.Choose(nil, r.Header.Get("Accept-Language"))
	}
	words := p.s.Messages.For(locale)
	return view{language: languageOf(words), words: words}
}

// ask reads nothing, so it is the same for any ID.
func (p codePage) ask(w http.ResponseWriter, r *http.Request) { p.newView(r).write(w, http.StatusOK) }

func (p codePage) answer(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	v, code := p.newView(r), r.PostFormValue("code")
	a, err := p.decide(r, code)
	switch {
	case errors.Is(err, channels.ErrWrongCode):
		v.Problem = v.words.Say(wrongCode)
		v.write(w, http.StatusUnprocessableEntity)
	case err != nil:
		p.s.Log.ErrorContext(r.Context(), "the code page failed", "error", err)
		v.Problem = v.words.Say(tryAgain)
		v.write(w, http.StatusServiceUnavailable)
	default:
		var titles map[string]string
		if tool := p.s.Tools[a.Tool]; tool != nil {
			titles = tool.Input.Titles()
		}
		v.Notice, v.Fields, v.Open = v.words.Text(a.Notice()), v.words.Fields(a.Tool, a.Arguments, titles), a.State.Open()
		if a.State == action.AwaitingCustomer {
			v.Code = code
		}
		v.write(w, http.StatusOK)
	}
}

// decide makes the request's decision, if it has one and the action still waits for it. It returns the action as it then is.
func (p codePage) decide(r *http.Request, code string) (*action.Action, error) {
	ctx, id, decision := r.Context(), r.PathValue("id"), r.PostFormValue("decision")
	a, err := p.s.ActionForCode(ctx, id, code)
	if err != nil || a.State != action.AwaitingCustomer || decision != "confirm" && decision != "cancel" {
		return a, err
	}
	if a, err = p.s.DecideByCode(ctx, id, code, decision == "confirm"); errors.Is(err, fault.ErrConflict) { // another click was first
		return p.s.ActionForCode(ctx, id, code)
	}
	return a, err
}

func (v view) write(w http.ResponseWriter, status int) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", policy())
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, execute("page.html", v)) // an error means that the reader has gone
}
