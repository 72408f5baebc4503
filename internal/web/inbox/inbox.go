// Package inbox serves the reviewers' web pages. They are HTML rendered on the server,
// and each change is a plain form. A script adds only refreshing and shortcuts.
//
// Every link is relative, so the pages work under any prefix.
package inbox

import (
	"embed"
	"log/slog"
	"net/http"
)

//go:embed static templates
var files embed.FS

// Config holds an inbox's dependencies and settings.
type Config struct {
	Sessions Sessions
	Views    Views
	Actions  Actions
	Chats    Chats
	Calls    Calls
	Files    Files

	OIDC    *OIDC // nil if reviewers sign in only by token
	MaxBody int64
	Log     *slog.Logger

	// Framed lets pages of the same origin put the inbox in a frame. Only the demo may set it.
	Framed bool
}

type inbox struct {
	Config
	provider provider
}

// New returns the handler of /inbox and of every path below it.
func New(cfg Config) http.Handler {
	in := &inbox{Config: cfg}
	mux := http.NewServeMux()
	for pattern, f := range map[string]func(*request) error{
		"GET /inbox":                              in.queue,
		"GET /inbox/actions/{id}":                 in.action,
		"POST /inbox/actions/{id}/decision":       in.decide,
		"POST /inbox/actions/{id}/resolution":     in.resolve,
		"GET /inbox/actions/{id}/edit":            in.editForm,
		"POST /inbox/actions/{id}/edit":           in.previewEdit,
		"GET /inbox/new":                          in.newAction,
		"POST /inbox/new":                         in.previewAction,
		"GET /inbox/new/{id}":                     in.showPreview,
		"POST /inbox/new/{id}":                    in.submitPreview,
		"GET /inbox/conversations":                in.conversations,
		"GET /inbox/conversations/{id}":           in.conversation,
		"POST /inbox/conversations/{id}/takeover": in.takeOver,
		"POST /inbox/conversations/{id}/release":  in.release,
		"POST /inbox/conversations/{id}/reply":    in.reply,
		"POST /inbox/conversations/{id}/leave":    in.leave,
		"POST /inbox/conversations/{id}/close":    in.closeConversation,
		"POST /inbox/conversations/{id}/notes":    in.addConversationNote,
		"POST /inbox/actions/{id}/notes":          in.addActionNote,
		"POST /inbox/actions/{id}/questions":      in.ask,
		"POST /inbox/actions/{id}/claim":          in.claim,
		"POST /inbox/actions/{id}/unclaim":        in.unclaim,
		"GET /inbox/calls/{id}":                   in.call,
		"GET /inbox/attachments/{id}":             in.attachment,
		"GET /inbox/search":                       in.search,
		"GET /inbox/customers":                    in.customer,
		"GET /inbox/customers/{id...}":            in.customer,
		"GET /inbox/overview":                     in.overview,
		"POST /inbox/pause":                       in.pause,
		"GET /inbox/backlog":                      backlog,
		"POST /inbox/sign-out":                    in.signOut,
		"/inbox/":                                 notFound,
	} {
		mux.Handle(pattern, in.serve(in.requireSignIn(f)))
	}
	mux.Handle("POST /inbox/sign-in", in.serve(in.signInByToken))
	if cfg.OIDC != nil {
		mux.Handle("GET /inbox/oidc", in.serve(in.redirectToProvider))
		mux.Handle("GET /inbox/callback", in.serve(in.handleCallback))
	}
	mux.HandleFunc("GET /inbox/static/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
	})
	return in.protect(mux)
}

func (in *inbox) protect(next http.Handler) http.Handler {
	ancestors := "'none'"
	if in.Framed {
		ancestors = "'self'"
	}
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors "+ancestors)
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, in.MaxBody)
		next.ServeHTTP(w, r)
	})
}
