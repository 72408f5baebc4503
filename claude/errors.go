package claude

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/okaygate/okaygate/internal/model"
)

const (
	// maxRetryAfter is the longest that a customer is kept waiting for one retry.
	maxRetryAfter = 20 * time.Second
	maxErrorBytes = 64 << 10

	// spendLimit ends each of the API's error codes for a spend limit.
	spendLimit = "spend_limit_reached"
)

// The API gives these faults no error code, so they are known by their words.
var (
	aboutLength   = regexp.MustCompile(`(?i)(prompt|input) is too long`)
	aboutThinking = regexp.MustCompile("(?i)bound to a different conversation|invalid `?signature|thinking`? blocks? .*cannot be modified")
	aboutStrict   = regexp.MustCompile(`(?i)strict|schema|grammar|\btools\.\d`)
)

// explain turns the failure of a request into an error that says what to mend.
func explain(err error) error {
	fail := func(code model.Code, advice string) error {
		return &model.Error{Code: code, Advice: advice, Cause: err}
	}
	api, answered := errors.AsType[*anthropic.Error](err)
	switch {
	case !answered && strings.Contains(err.Error(), "no Anthropic credentials found"):
		return fail(model.Unauthorized, "there is no API key; set ANTHROPIC_API_KEY")
	case !answered:
		return fail(model.Unavailable, "the API could not be reached; check the network and the base URL")
	case api.StatusCode == http.StatusUnauthorized:
		return fail(model.Unauthorized, "the API refused the key; set ANTHROPIC_API_KEY to a valid one")
	case api.StatusCode == http.StatusForbidden:
		return fail(model.Unauthorized, "the key may not make this request; check its workspace and permissions")
	case api.StatusCode == http.StatusNotFound:
		return fail(model.NotFound, "the model is unknown or retired; set CLAUDE_MODEL to a current one, and check the base URL")
	case api.StatusCode == http.StatusPaymentRequired, strings.HasSuffix(string(api.ErrorCode()), spendLimit):
		return fail(model.SpendLimit, "the account has reached its spend limit; raise the limit or add credit")
	case api.StatusCode == http.StatusTooManyRequests:
		return fail(model.RateLimited, "the account is over its rate limit; wait, or have the limit raised")
	case api.StatusCode == http.StatusRequestEntityTooLarge,
		api.StatusCode == http.StatusBadRequest && aboutLength.MatchString(api.RawJSON()):
		return contextFull(err)
	case api.StatusCode == http.StatusRequestTimeout, api.StatusCode >= http.StatusInternalServerError:
		return fail(model.Unavailable, "the API is down or overloaded; try again later")
	}
	return fail(model.BadRequest, "the API refused the request; mend the setting or tool that its message, in the log, names")
}

func contextFull(cause error) error {
	return &model.Error{Code: model.ContextFull, Advice: "the conversation is too long for the model; start a new one", Cause: cause}
}

func brokenReply(cause error) error {
	return &model.Error{Code: model.BrokenReply, Advice: "no whole reply arrived; try again, and check any gateway in between", Cause: cause}
}

// concede returns what to give up so that the API may accept a request that
// it refused. If nothing would help, that is what was given up before.
func concede(req model.Request, failure *model.Error) model.Concessions {
	c := req.Concessions
	api, answered := errors.AsType[*anthropic.Error](failure)
	switch {
	case !answered || failure.Code != model.BadRequest:
	case aboutThinking.MatchString(api.RawJSON()):
		c.ThinkingFrom = len(req.History)
	case aboutStrict.MatchString(api.RawJSON()):
		c.NoStrict = c.NoStrict || slices.ContainsFunc(req.Prompt.Tools, func(t model.Tool) bool { return t.Strict })
	}
	return c
}

// limitRetries stops the SDK from retrying what waiting won't mend, and from
// obeying a Retry-After of any length.
func limitRetries(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err != nil || res.StatusCode < http.StatusBadRequest {
		return res, err
	}
	// The status says what failed even if the body is cut short.
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes))
	_ = res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte(spendLimit)) || retryAfter(res.Header) > maxRetryAfter.Seconds() {
		res.Header.Set("X-Should-Retry", "false")
	}
	return res, nil
}

// retryAfter is the wait, in seconds, that the SDK would read from a header.
func retryAfter(h http.Header) float64 {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return ms / 1000
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return seconds
	}
	if at, err := time.Parse(time.RFC1123, h.Get("Retry-After")); err == nil {
		return time.Until(at).Seconds()
	}
	return 0
}
