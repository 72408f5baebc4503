package server

import (
	"net/http"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/web/chat"
)

// Chat sets the appearance of the customers' chat at /chat and /widget.js, and of the confirmation
// page at /confirm/{id}. A field that is zero takes its default.
type Chat struct {
	// Title is the chat's heading. It defaults to "Support".
	Title string

	// Color is the accent colour, as six hex digits. It defaults to "#2456d6". Text on that colour
	// is black or white, whichever is easier to read.
	Color string

	// Words overrides the page's text. docs/chat.md lists the keys. If the agent has a
	// [okaygate.Config.Locale], they are for that language, and otherwise for every language.
	Words map[string]string
}

// routeChat adds the chat's files, which are not part of the API or its OpenAPI document.
func (h *Handler) routeChat(rt *router) {
	for path, file := range h.chat {
		rt.mux.Handle("GET "+path, file)
	}
	h.routeUnread(rt.mux)
	rt.mux.HandleFunc("GET /chat/customer", h.getChatCustomer)
}

func chatFiles(cfg Config) (map[string]http.Handler, error) {
	engine := sealed.Unwrap(cfg.Agent)
	visitors := chat.Visitors{Guests: engine.Turns.GuestTokens(), Codes: engine.Channels.Proves()}
	return chat.Routes(chat.Appearance(cfg.Chat), engine.Messages, cfg.Origins, cfg.SignInURL, visitors)
}

// getChatCustomer tells the page which customer its token belongs to, which only the [Verifier]
// knows. It refuses a reviewer's token, because with one the Confirm button would approve the
// action. It also refuses an agent's, which can't confirm.
func (h *Handler) getChatCustomer(w http.ResponseWriter, r *http.Request) {
	if err := admit[okaygate.Customer](h, r, route{forDecision: true}); err != nil {
		h.toProblem(r.Context(), err).write(w)
		return
	}
	w.Header().Set("Content-Type", jsonType)
	customer := exchangeOf(r.Context()).session.who.(okaygate.Customer)
	_ = encodeJSON(w, struct { // an error means that the client has disconnected
		ID     string `json:"id"`
		Actor  string `json:"actor,omitzero"`
		Locale string `json:"locale,omitzero"`
		Guest  bool   `json:"guest,omitzero"`
	}{customer.ID, customer.Actor, messages.ClaimedLocale(customer.Claims), customer.IsGuest()})
}
