package server

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/identity"
)

// bridgeSession is how long a bridge's stream or wait lasts. Its key is checked again when it reconnects.
const bridgeSession = time.Minute

// speakForCustomer turns a bridge's session into that of the customer that it names, who then reaches
// only the conversations that the bridge opened. It leaves any other session as it is.
func (s *session) speakForCustomer() error {
	agent, ok := s.who.(okaygate.OutsideAgent)
	switch {
	case !ok:
		return nil
	case !agent.Bridge:
		return newProblem(http.StatusForbidden, "an agent may only call tools, and read and withdraw its own actions; to carry messages, it needs a key made with --bridge")
	case agent.Customer == "":
		return newProblem(http.StatusUnprocessableEntity, "a bridge must say which customer it speaks for, in the header %s", customerHeader)
	}
	s.who, s.expires = okaygate.Customer{ID: agent.Customer, Channel: identity.BridgeChannel(agent.Name)}, time.Now().Add(bridgeSession)
	return nil
}

func bridgeCustomer() *huma.Param {
	return &huma.Param{
		Name: customerHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "With the key of an agent that is a bridge: the ID of the customer that it speaks for.",
	}
}

// asChannel serves a channel's route, whose handler authenticates the request and limits its body by itself.
func asChannel(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		exchangeOf(r.Context()).unread = false
		handler.ServeHTTP(w, r)
	})
}
