package server

import (
	"net/http"
	"strconv"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

// routeUnread adds the routes behind the widget's dot. Like the chat's files, they are not part of the API.
func (h *Handler) routeUnread(mux *http.ServeMux) {
	e := sealed.Unwrap(h.agent)
	mux.Handle("GET /chat/unread", h.forChat(func(r *http.Request, who identity.Customer) (any, error) {
		return e.Reader.Unread(r.Context(), who)
	}))
	mux.Handle("POST /chat/read/{id}/{event}", h.forChat(func(r *http.Request, who identity.Customer) (any, error) {
		event, err := strconv.ParseInt(r.PathValue("event"), 10, 64)
		if err != nil {
			return nil, newProblem(http.StatusUnprocessableEntity, "%.40q is not the ID of an event", r.PathValue("event"))
		}
		return empty{}, e.Turns.MarkRead(r.Context(), who, r.PathValue("id"), event)
	}))
}

// forChat answers with the JSON of f's result, to a customer whose token the chat accepts.
func (h *Handler) forChat(f func(*http.Request, identity.Customer) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body any
		err := admit[okaygate.Customer](h, r, route{forDecision: true})
		if err == nil {
			c := exchangeOf(r.Context()).session.who.(okaygate.Customer)
			who := sealed.Unwrap(c) // a guest, or one who has proved an address
			if who.ID == "" {
				who = identity.Customer{ID: c.ID, Actor: c.Actor, Channel: c.Channel}
			}
			body, err = f(r, who)
		}
		if err != nil {
			h.toProblem(r.Context(), err).write(w)
			return
		}
		w.Header().Set("Content-Type", jsonType)
		_ = encodeJSON(w, body) // an error means that the client has disconnected
	})
}
