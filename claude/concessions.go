package claude

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/okaygate/okaygate/internal/core/model"
)

// The API has no error codes for the features that it refuses, so they are recognized by its messages.
var (
	thinkingPattern = regexp.MustCompile("(?i)bound to a different conversation|invalid `?signature|thinking`? blocks? .*cannot be modified|\\.thinking\\.")
	updatesPattern  = regexp.MustCompile(`(?i)\b(beta|betas|display|adaptive|thinking)\b`)
	metadataPattern = regexp.MustCompile(`(?i)metadata|user_id`)
	strictPattern   = regexp.MustCompile(`(?i)\bstrict|schema|grammar|\btools\.\d|structured.outputs`)
)

// nextConcessions returns the features to leave out so that a request that failed may succeed. If
// nothing would help, it returns the request's concessions unchanged.
func nextConcessions(p params, req model.Request, failure *model.Error) model.Concessions {
	c := req.Concessions
	strict := !c.NoStrict && slices.ContainsFunc(req.Prompt.Tools, func(t model.Tool) bool { return t.Strict })
	if strict && errors.Is(failure, errSchemaEnforcement) {
		return withoutStrict(req) // the call then reaches its gate, which says what is wrong with it
	}
	files := len(req.FileIDs()) > 0
	if files && blamesFiles(failure) {
		return withoutFiles(req)
	}
	api, isAPIError := errors.AsType[*anthropic.Error](failure)
	if !isAPIError || failure.Code != model.BadRequest {
		return c
	}

	body := api.RawJSON()
	updates, metadata := p.asksForUpdates(c), req.Customer != "" && !c.NoMetadata
	switch {
	case thinkingPattern.MatchString(body) && hasReplies(req) && c.ThinkingFrom < len(req.History):
		c.ThinkingFrom = len(req.History)
	case updates && updatesPattern.MatchString(body):
		c.NoUpdates = true
	case metadata && metadataPattern.MatchString(body):
		c.NoMetadata = true
	case strict && strictPattern.MatchString(body):
		return withoutStrict(req)
	case isSpecific(api): // so none of the optional features is the cause
	case files && hasReplies(req): // the other features were accepted before
		return withoutFiles(req)
	case updates:
		c.NoUpdates = true
	case metadata:
		c.NoMetadata = true
	case strict:
		return withoutStrict(req)
	case files:
		return withoutFiles(req)
	}
	return c
}

// isSpecific reports whether an error would have named an optional feature that caused it.
// Anthropic's errors do, but a gateway or a cloud may refuse a request's body in any words.
func isSpecific(api *anthropic.Error) bool {
	var body struct {
		Type string `json:"type"`
	}
	_ = json.Unmarshal([]byte(api.RawJSON()), &body) // a gateway's error need not be JSON
	return body.Type == "error" || api.StatusCode != http.StatusBadRequest && api.StatusCode != http.StatusUnprocessableEntity
}

// withoutStrict also gives up the thinking so far, which is bound to the strict tools.
func withoutStrict(req model.Request) model.Concessions {
	c := req.Concessions
	c.NoStrict = true
	if hasReplies(req) {
		c.ThinkingFrom = len(req.History)
	}
	return c
}

func hasReplies(req model.Request) bool {
	return slices.ContainsFunc(req.History, func(m model.Message) bool { return m.Assistant })
}
