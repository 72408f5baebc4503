package demo

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/examples/shop"
	"github.com/okaygate/okaygate/internal/backend/help"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/web/inbox"
	"github.com/okaygate/okaygate/server"
)

//go:embed web
var web embed.FS

var reviewers = []string{firstReviewer, "reviewer-2"}

func serveWeb(ctx context.Context, cfg Config, agent *okaygate.Agent, backend *shop.Shop, articles *help.Centre, banner string) error {
	secret := rand.Text() + rand.Text()
	customers, err := server.NewVerifier(server.JWT{Secret: secret})
	if err != nil {
		return err
	}
	api, err := server.New(server.Config{Agent: agent, Customers: customers, Logger: cfg.Log})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}

	e := sealed.Unwrap(agent)
	h := pageHandler{agent, e.Staff, backend, secret, cfg.Claude == nil}
	mux := http.NewServeMux()
	articles.Translate(e.Messages)
	mux.Handle("/", articles.Mount(api))
	mux.HandleFunc("GET /{$}", h.page)
	mux.HandleFunc("GET /demo/token", h.customerToken)
	mux.HandleFunc("GET /demo/photo", servePhoto)
	mux.HandleFunc("POST /demo/release", h.release)
	mux.HandleFunc("GET /demo/receipts", h.receipts)
	mux.HandleFunc("GET /demo/seat", h.signInReviewer)
	mux.Handle("GET /demo/web/", http.StripPrefix("/demo", http.FileServerFS(web)))
	framed := http.StripPrefix("/demo", inbox.New(inbox.Config{
		Sessions: e.Staff, Views: e.Staff, Actions: e.Actions, Chats: e.Turns, Calls: e.Callers, Files: e.Reader, MaxBody: 1 << 20, Log: cfg.Log, Framed: true,
	}))
	mux.Handle("/demo/inbox", framed)
	mux.Handle("/demo/inbox/", framed)

	httpServer := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		httpServer.Handler = onlyLoopback(mux)
	} else {
		cfg.Log.Warn("the demo signs in whoever can reach it, as a customer and as a reviewer")
	}
	if _, err := fmt.Fprintf(cfg.Out, "%s\n\nOpen http://%s and press Ctrl-C to stop.\n", banner, listener.Addr()); err != nil {
		return errors.Join(err, listener.Close())
	}
	stop := context.AfterFunc(ctx, func() { _ = httpServer.Close() })
	defer stop()
	if err := httpServer.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// onlyLoopback refuses requests from a site that has pointed its own name at this machine (DNS
// rebinding). The demo asks for no password, and may be using a real API key.
func onlyLoopback(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(host); host != "localhost" && !address.IsLoopback() {
			http.Error(w, "Open the demo at the address that it printed.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// A pageHandler serves the page that shows the chat and the inbox side by side, and signs the user in to both.
type pageHandler struct {
	agent    *okaygate.Agent
	sessions inbox.Sessions
	shop     *shop.Shop
	secret   string
	scripted bool
}

func (h pageHandler) page(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = template.Must(template.ParseFS(web, "web/demo.html")).Execute(w, struct {
		Scripted    bool
		Reviewers   []string
		Suggestions []suggestion
		PhotoName   string
	}{h.scripted, reviewers, suggestions, photoName})
}

func (h pageHandler) customerToken(w http.ResponseWriter, r *http.Request) {
	who := english
	if r.FormValue("german") == "true" {
		who = german
	}
	claims := jwt.MapClaims{"sub": who.ID, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, who.Claims)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(h.secret))
	writeText(w, token, err)
}

func servePhoto(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(samplePhoto())
}

// release gives every conversation back to the model, which would otherwise not answer a suggestion after a hand-over.
func (h pageHandler) release(w http.ResponseWriter, r *http.Request) {
	staff := okaygate.Reviewer{Name: firstReviewer}
	held, err := h.agent.Conversations(r.Context(), staff, okaygate.ConversationFilter{State: okaygate.WithHuman})
	for _, c := range held {
		err = errors.Join(err, h.agent.Release(r.Context(), staff, c.ID))
	}
	writeText(w, "", err)
}

func (h pageHandler) receipts(w http.ResponseWriter, _ *http.Request) {
	all, err := h.shop.Receipts()
	text := "nothing yet"
	if len(all) > 0 {
		text = fmt.Sprintf("%s (%s)", all[len(all)-1].What, all[len(all)-1].ID)
	}
	writeText(w, text, err)
}

func (h pageHandler) signInReviewer(w http.ResponseWriter, r *http.Request) {
	who := identity.Reviewer{Name: reviewers[0]}
	if r.FormValue("as") == reviewers[1] {
		who.Name = reviewers[1]
	}
	session, err := h.sessions.SignInAs(r.Context(), who)
	if err != nil {
		writeText(w, "", err)
		return
	}
	for _, path := range []string{"/demo/inbox", "/inbox"} {
		http.SetCookie(w, &http.Cookie{Name: inbox.SessionCookie, Value: session, Path: path, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	}
	http.Redirect(w, r, "/demo/inbox", http.StatusSeeOther)
}

func writeText(w http.ResponseWriter, text string, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, text)
}
