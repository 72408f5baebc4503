package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/fault"
)

const problemType = "application/problem+json"

// A problem is an error in the format of RFC 9457. It is the only information about an error that a
// caller gets.
type problem struct {
	Title  string `json:"title" doc:"The name of the status."`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"What was wrong. It may quote the request, so escape it to show it."`
	Code   string `json:"code,omitzero" doc:"Why a file was refused, such as attachment_type. The detail is then a sentence for the customer, in their language."`

	header http.Header
}

func newProblem(status int, format string, args ...any) *problem {
	return &problem{Title: http.StatusText(status), Status: status, Detail: truncate(fmt.Sprintf(format, args...), 1000)}
}

func (p *problem) with(header, value string) *problem {
	p.header = http.Header{}
	p.header.Set(header, value)
	return p
}

func (p *problem) Error() string  { return p.Detail }
func (p *problem) GetStatus() int { return p.Status }

func (p *problem) setHeaders(set func(name, value string)) {
	set("Content-Type", problemType)
	if p.Status == http.StatusServiceUnavailable {
		set("Retry-After", defaultRetryAfter)
	}
	for name, values := range p.header {
		set(name, values[0])
	}
}

func (p *problem) write(w http.ResponseWriter) {
	p.setHeaders(w.Header().Set)
	w.WriteHeader(p.Status)
	_ = encodeJSON(w, p) // it fails only if the client has disconnected
}

// toProblem is the only place where an error becomes a response.
func (h *Handler) toProblem(ctx context.Context, err error) (p *problem) {
	defer func() {
		if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
			exchangeOf(ctx).refusal = p.Detail
		}
	}()
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if limit, ok := errors.AsType[*okaygate.RateLimitError](err); ok {
		seconds := max(1, int(math.Ceil(limit.RetryAfter.Seconds())))
		return newProblem(http.StatusTooManyRequests, "%v", limit).with("Retry-After", strconv.Itoa(seconds))
	}
	if status, kind := fault.Classify(err); kind != nil {
		p := newProblem(status, "%v", err)
		if refused, ok := errors.AsType[*okaygate.AttachmentError](err); ok {
			p.Code = refused.Code
		}
		return p
	}
	return h.unavailable(ctx, err)
}

// unavailable logs an internal error, and returns a 503 that does not reveal it.
func (h *Handler) unavailable(ctx context.Context, err error) *problem {
	if ctx.Err() == nil || !errors.Is(err, ctx.Err()) { // a client that disconnects is not a server error
		h.log.ErrorContext(ctx, "a request failed", "error", err)
	}
	return newProblem(http.StatusServiceUnavailable, "the server can't answer just now; try again")
}

// rewriteError is the huma transformer that turns every error into a problem. Huma's own errors
// quote the whole body, and their type is set by a global variable that the program may have
// replaced.
func rewriteError(ctx huma.Context, _ string, body any) (any, error) {
	var p *problem
	switch err := body.(type) {
	case *problem:
		p = err
	case *huma.ErrorModel:
		p = newProblem(err.Status, "%s", listErrors(err))
	case huma.StatusError:
		p = newProblem(err.GetStatus(), "%v", err)
	default:
		return body, nil
	}
	p.setHeaders(ctx.SetHeader)
	return p, nil
}

func listErrors(err *huma.ErrorModel) string {
	if len(err.Errors) == 0 {
		return err.Detail
	}
	var details []string
	for _, e := range err.Errors[:min(len(err.Errors), 5)] {
		details = append(details, truncate(e.Location, 60)+": "+truncate(e.Message, 200))
	}
	return strings.Join(details, "; ")
}

// truncate shortens text to at most n characters.
func truncate(text string, n int) string { return fmt.Sprintf("%.*s", n, text) }
