package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/okaygate/okaygate"
)

func (h *Handler) routeGuests(rt *router) {
	public(rt, route{
		pattern: "POST /v1/guests", id: "createGuest", status: http.StatusCreated, errorStatuses: []int{http.StatusForbidden},
		summary: "Get a token for a visitor who has not signed in, if guests are admitted",
	}, h.createGuest)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/claim", id: "claimConversation", errorStatuses: []int{http.StatusConflict},
		summary: "Carry on a guest's conversation as the customer that they have signed in as; it gets a new ID",
	}, h.claimConversation)
}

type newGuest struct {
	Token string `json:"token" doc:"Send it as a customer's token. It lasts for seven days, or until it is used in a claim."`
}

func (h *Handler) createGuest(context.Context, *struct{}) (*reply[newGuest], error) {
	token, err := h.agent.NewGuest()
	return newReply(newGuest{token}, err)
}

type guestClaim struct {
	GuestToken string `json:"guest_token" maxLength:"200"`
}

type claimInput struct {
	ID   string `path:"id"`
	Body guestClaim
}

func (h *Handler) claimConversation(ctx context.Context, who okaygate.Customer, in *claimInput) (*reply[okaygate.Conversation], error) {
	return newReply(h.agent.Claim(ctx, who, in.ID, in.Body.GuestToken))
}

func (h *Handler) guestSession(r *http.Request, token string) (session, error) {
	guest, expires, err := h.agent.AuthenticateGuest(r.Context(), token)
	if errors.Is(err, okaygate.ErrNotFound) {
		err = badToken("is not a guest's, has expired, or has been used to sign in").problem()
	}
	guest.AcceptLanguage = r.Header.Get("Accept-Language")
	return session{who: guest, token: token, expires: expires}, err
}
