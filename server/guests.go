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
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/code", id: "mailCode", status: http.StatusNoContent, errorStatuses: []int{http.StatusConflict},
		summary: "As a guest, have a code mailed to an address; the answer is the same whether or not a customer has it",
	}, h.mailCode)
	private(rt, route{
		pattern: "POST /v1/conversations/{id}/proof", id: "proveAddress", errorStatuses: []int{http.StatusConflict},
		summary: "As a guest, give the mailed code and carry on as that customer, in this conversation only; it gets a new ID",
	}, h.proveAddress)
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

type claimedAddress struct {
	Email string `json:"email" maxLength:"254"`
}

type mailCodeInput struct {
	ID   string `path:"id"`
	Body claimedAddress
}

func (h *Handler) mailCode(ctx context.Context, who okaygate.Customer, in *mailCodeInput) (*struct{}, error) {
	return nil, h.agent.MailCode(ctx, who, in.ID, in.Body.Email)
}

type typedCode struct {
	Code string `json:"code" maxLength:"100"`
}

type proofInput struct {
	ID   string `path:"id"`
	Body typedCode
}

type proof struct {
	Token        string                `json:"token" doc:"It replaces the guest's token. It opens only this conversation, for a day."`
	Conversation okaygate.Conversation `json:"conversation"`
}

func (h *Handler) proveAddress(ctx context.Context, who okaygate.Customer, in *proofInput) (*reply[proof], error) {
	c, token, err := h.agent.ProveAddress(ctx, who, in.ID, in.Body.Code)
	return newReply(proof{token, c}, err)
}

func (h *Handler) guestSession(ctx context.Context, token string) (session, error) {
	guest, expires, err := h.agent.AuthenticateGuest(ctx, token)
	if errors.Is(err, okaygate.ErrNotFound) {
		err = badToken("is not a guest's, has expired, or has been used to sign in").problem()
	}
	return session{who: guest, token: token, expires: expires}, err
}
