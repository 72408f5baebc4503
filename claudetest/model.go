package claudetest

import (
	"net/http"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/claude"
)

// Model returns the real client, connected to this API in memory. It has a
// dummy key, opens no socket and reads nothing from the environment.
func (a *API) Model() okaygate.Model {
	return claude.New(claude.Config{
		APIKey:            "claudetest",
		BaseURL:           "http://127.0.0.1",
		HTTPClient:        &http.Client{Transport: a},
		IgnoreEnvironment: true,
	})
}
