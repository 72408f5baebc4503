package httptool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/okaygate/okaygate/internal/gate"
)

// transport is used bare, with no http.Client, so no redirect is followed. Its
// time-outs together are under a write's default one, so that a backend that
// can't be reached is known not to have been written to.
var transport = &http.Transport{
	Proxy:                  http.ProxyFromEnvironment,
	DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
	TLSHandshakeTimeout:    10 * time.Second,
	ForceAttemptHTTP2:      true,
	MaxIdleConnsPerHost:    32,
	IdleConnTimeout:        90 * time.Second,
	MaxResponseHeaderBytes: 256 << 10,
}

// Transport returns the one by which backends are reached.
func Transport() *http.Transport { return transport }

var errTooLarge = errors.New("the reply is too large")

// A response is a backend's answer, not yet judged.
type response struct {
	status int
	reply  Reply
	unread error // why there is no reply, if there is none
}

// send makes one exchange. Its error means that no status came.
func (t *Tool) send(ctx context.Context, q *request, lapsed func() bool) (response, error) {
	out, err := q.http(ctx, t.spec.Method)
	if err != nil {
		return response{}, t.unsent(ctx, err)
	}
	var via http.RoundTripper = t.transport
	if t.spec.Write {
		conn, err := DialOnce(ctx, t.transport, out.URL, lapsed)
		if err != nil {
			return response{}, t.unsent(ctx, err)
		}
		defer func() { _ = conn.Close() }()
		via = conn
	} else if out.Header[idempotencyHeader] == nil {
		// This sends no header. It lets a read by POST, like a GET, outlive a
		// pooled connection that the backend has just closed.
		out.Header[idempotencyHeader] = nil
	}

	in, err := via.RoundTrip(out)
	if err != nil {
		return response{}, t.networkError(ctx, "no answer came", err)
	}
	defer func() { _ = in.Body.Close() }()
	return t.receive(ctx, in), nil
}

// DialOnce makes the connection for one write, unless lapsed is set and true by
// then. After an error, certainly nothing was sent.
//
// A Transport sends a request again when it thinks that is safe: a GET, or
// anything with an Idempotency-Key, if a reused connection dies; on HTTP/2, any
// method after some resets. A lone connection never does.
func DialOnce(ctx context.Context, via *http.Transport, to *url.URL, lapsed func() bool) (*http.ClientConn, error) {
	conn, err := via.NewClientConn(ctx, to.Scheme, net.JoinHostPort(to.Hostname(), to.Port()))
	if err == nil && lapsed != nil && lapsed() { // connecting takes time
		_ = conn.Close()
		return nil, gate.ErrLapsed
	}
	return conn, err
}

// receive reads a body, if anything will be made of it.
func (t *Tool) receive(ctx context.Context, in *http.Response) response {
	got := response{status: in.StatusCode}
	if in.StatusCode/100 == 2 || in.StatusCode/100 == 4 && t.spec.Error != nil {
		got.reply, got.unread = t.read(ctx, in)
	}
	return got
}

// unsent is the error of a request that certainly did not leave.
func (t *Tool) unsent(ctx context.Context, err error) error {
	cause := t.networkError(ctx, "nothing was sent", err)
	return gate.Unsent(!t.spec.Write || t.spec.Idempotent, cause)
}

func (t *Tool) read(ctx context.Context, in *http.Response) (Reply, error) {
	limit := t.spec.MaxReply
	if in.ContentLength <= limit {
		body, err := io.ReadAll(http.MaxBytesReader(nil, in.Body, limit))
		if err == nil {
			return t.view.Read(body), nil
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); !over {
			return Reply{}, t.networkError(ctx, fmt.Sprintf("the body of a %d broke off", in.StatusCode), err)
		}
	}
	return Reply{}, fmt.Errorf("%w: %w", t.errorf("a %d has over %d bytes", in.StatusCode, limit), errTooLarge)
}
