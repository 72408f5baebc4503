package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/sealed"
	"github.com/okaygate/okaygate/internal/engine/callers"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/staff"
)

// A Verifier identifies the customer that a bearer token belongs to. [NewVerifier] makes one for
// JWTs. Write your own to use another kind of session. If it also has the method Issuer() string,
// MCP clients are sent to that OAuth server for their tokens.
type Verifier interface {
	// Verify returns the customer, and the time at which the token expires. Streams end at that
	// time, and the zero time means never. Verify is called concurrently.
	//
	// An error that matches [okaygate.ErrUnavailable] is logged and answered with 503. Any other
	// error is answered with 401. The HTTP client is not shown the error's text.
	Verify(ctx context.Context, token string) (who okaygate.Customer, expires time.Time, err error)
}

// customerHeader names the customer that an outside agent acts for.
const customerHeader = "Okaygate-Customer"

// A session is a caller whose credentials were valid when the request arrived.
type session struct {
	who     any // a Person, or a Caller
	token   string
	expires time.Time // zero for never

	// backend is true for [Config.BackendToken]. Then who is the zero Reviewer, which the agent refuses.
	backend bool
}

// authenticate is the only place that reads a request's credentials.
func (h *Handler) authenticate(r *http.Request) (session, error) {
	fields := strings.Fields(r.Header.Get("Authorization"))
	if len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return session{}, newProblem(http.StatusUnauthorized, "send a token in the header Authorization: Bearer TOKEN").
			with("WWW-Authenticate", "Bearer")
	}
	if h.backendToken != "" && subtle.ConstantTimeCompare([]byte(fields[1]), []byte(h.backendToken)) == 1 {
		return session{who: okaygate.Reviewer{}, backend: true}, nil
	}
	if len(r.Header.Values(customerHeader)) > 1 {
		return session{}, newProblem(http.StatusUnprocessableEntity, "the header %s is given twice", customerHeader)
	}
	switch token, customer := fields[1], r.Header.Get(customerHeader); {
	case strings.HasPrefix(token, staff.TokenPrefix):
		return h.reviewerSession(r.Context(), token)
	case strings.HasPrefix(token, callers.KeyPrefix):
		return h.agentSession(r.Context(), token, customer)
	case strings.HasPrefix(token, identity.GuestTokenPrefix), strings.HasPrefix(token, channels.PassPrefix):
		return h.guestSession(r.Context(), token)
	default:
		s, err := h.customerSession(r.Context(), token)
		if own, ok := s.who.(okaygate.CustomerAgent); ok && customer != "" && customer != own.Customer.ID {
			return session{}, newProblem(http.StatusForbidden, "the token is for another customer than the header %s names", customerHeader)
		}
		return s, err
	}
}

func (h *Handler) agentSession(ctx context.Context, key, customer string) (session, error) {
	agent, err := h.agent.AuthenticateAgent(ctx, key)
	if errors.Is(err, okaygate.ErrNotFound) {
		err = badToken("is not the key of any agent").problem()
	}
	if agent.Customer = customer; err == nil && identity.IsGuest(customer) { // before it can take from the guests' capacity
		err = newProblem(http.StatusUnprocessableEntity, "the header %s names a guest, and an agent can't act for one", customerHeader)
	}
	return session{who: agent, token: key}, err
}

func (h *Handler) customerSession(ctx context.Context, token string) (session, error) {
	customer, expires, err := h.customers.Verify(ctx, token)
	if why, ok := errors.AsType[badToken](err); ok {
		return session{}, why.problem()
	}
	switch {
	case errors.Is(err, okaygate.ErrUnavailable):
		return session{}, h.unavailable(ctx, err)
	case err != nil, customer.IsGuest():
		return session{}, badToken("is not valid").problem()
	case !expires.IsZero() && !time.Now().Before(expires):
		return session{}, errExpired.problem()
	}
	s := session{who: customer, token: token, expires: expires}
	if (identity.Customer{Claims: customer.Claims}).OnlyProposes() {
		clientID, _ := customer.Claims["client_id"].(string)
		party, _ := customer.Claims["azp"].(string)
		s.who = okaygate.CustomerAgent{Name: cmp.Or(customer.Actor, clientID, party), Customer: customer}
	}
	return s, nil
}

func (h *Handler) reviewerSession(ctx context.Context, token string) (session, error) {
	reviewer, err := h.agent.Authenticate(ctx, token)
	if errors.Is(err, okaygate.ErrNotFound) {
		err = badToken("does not belong to any reviewer").problem()
	}
	return session{who: reviewer, token: token}, err
}

// recheck returns an error if the session's reviewer has been removed. Call it once, after a wait.
func (h *Handler) recheck(ctx context.Context, s session) (err error) {
	if _, staff := s.who.(okaygate.Reviewer); staff {
		_, err = h.reviewerSession(ctx, s.token)
	}
	return err
}

// share returns the name under which the session's requests count toward the capacity. It is
// empty for staff. An agent has its own share for each customer, so that it can't use up theirs.
// No ID has a line break, so these names are never equal to one.
func (s session) share() string {
	switch who := s.who.(type) {
	case okaygate.Customer:
		if who.Channel != "" {
			return who.ID + "\n" + who.Channel
		}
		return who.ID
	case okaygate.CustomerAgent:
		return who.Customer.ID + "\n"
	case okaygate.OutsideAgent:
		return who.Customer + "\n" + who.Name
	}
	return ""
}

// whileValid returns a context that ends when the session expires, or its reviewer is removed.
func (h *Handler) whileValid(ctx context.Context, s session) (context.Context, context.CancelFunc) {
	if _, staff := s.who.(okaygate.Reviewer); staff {
		return sealed.Unwrap(h.agent).Staff.Watch(ctx, s.token)
	}
	if s.expires.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, s.expires)
}

// A badToken says what is wrong with a token. Its text is safe to show to the caller.
type badToken string

const errExpired badToken = "has expired"

func (b badToken) Error() string { return "the token " + string(b) }

func (b badToken) problem() *problem {
	return newProblem(http.StatusUnauthorized, "%v", b).with("WWW-Authenticate", `Bearer error="invalid_token"`)
}
