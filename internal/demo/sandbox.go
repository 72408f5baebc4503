package demo

import (
	"net/http"

	"github.com/okaygate/okaygate/examples/shop"
)

// Sandbox stands in for everything outside okaygate: it is the example shop's
// backend and, at /v1/messages, the scripted model.
func Sandbox(backend *shop.Shop) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", backend.API(shop.DefaultToken))
	mux.Handle("/v1/messages", scriptedAPI())
	return mux
}
