// Package webhook posts an agent's events to a URL, signed as Standard Webhooks specifies. Each
// event is sent at least once, and is retried for three days with the same webhook-id. Only one
// conversation's messages are sent in order. docs/webhooks.md describes the events.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/sealed"
)

// Config describes one receiver.
type Config struct {
	URL string

	// Secrets are the signing keys. Each is whsec_ followed by 24 to 64 bytes in base64. A request
	// is signed with every secret, so that a receiver can move from an old secret to a new one.
	Secrets []string

	// Events lists the event types to send, such as "action.awaiting_review". If it is empty, all
	// events but "message.created" are sent.
	Events []string

	// Name is shown in logs, and links queued events to this receiver. The default is derived from
	// the URL, so set Name if queued events should still be delivered after the URL changes.
	Name string
}

type receiver struct {
	Config
	outbox.Filter
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// New returns a notifier for [okaygate.Config]. It makes no network request.
func New(cfg Config) (okaygate.Notifier, error) {
	u, err := url.Parse(cfg.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the webhook's URL must start with https:// or http://")
	}
	// A URL's path is often a secret.
	cfg.Name = cmp.Or(cfg.Name, fmt.Sprintf("%s#%.3x", u.Host, sha256.Sum256([]byte(cfg.URL))))
	events, err := outbox.NewFilter(cfg.Events)
	if err != nil {
		return nil, err
	}
	r := &receiver{Config: cfg, Filter: events, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, secret := range cfg.Secrets {
		signer, err := newSigner(secret)
		if err != nil {
			return nil, err
		}
		r.signers = append(r.signers, signer)
	}
	if len(r.signers) == 0 {
		return nil, errors.New("the webhook has no secret")
	}
	return sealed.Wrap[outbox.Sink](r), nil
}

func newSigner(secret string) (*standardwebhooks.Webhook, error) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("a webhook's secret is whsec_ and then 24 to 64 bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return standardwebhooks.NewWebhookRaw(key)
}

func (r *receiver) Name() string { return r.Config.Name }

func (r *receiver) Deliver(ctx context.Context, try *outbox.Try) error {
	req, err := r.request(ctx, try.ID, try.Body)
	if err != nil {
		return err
	}
	resp, err := r.client.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the receiver did not answer within %v", outbox.TryTimeout)
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL
	} else if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // so that the connection can be used again

	message, after := fmt.Sprint("the receiver answered ", resp.StatusCode), retryAfter(resp.Header.Get("Retry-After"))
	switch status := resp.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusGone:
		return &outbox.Refusal{Message: message}
	case after > 0, status == http.StatusTooManyRequests, status == http.StatusBadGateway, status == http.StatusGatewayTimeout:
		return &outbox.Busy{Message: message, After: after}
	}
	return errors.New(message)
}

func (r *receiver) request(ctx context.Context, id string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	now, signatures := time.Now(), make([]string, len(r.signers))
	for i := 0; err == nil && i < len(r.signers); i++ {
		signatures[i], err = r.signers[i].Sign(id, now, body)
	}
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "okaygate")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return req, nil
}

// retryAfter parses a number of seconds or a date. For any other value, the result is not positive.
func retryAfter(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}
