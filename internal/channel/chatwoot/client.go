package chatwoot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/okaygate/okaygate/internal/core/outbox"
)

const maxReplyBytes = 4 << 20 // a reply repeats the message

// A client calls the few routes that Chatwoot allows a bot. Its errors tell the outbox when to try again.
type client struct {
	base  *url.URL
	token string
	http  *http.Client
}

func newClient(base *url.URL, token string) *client {
	return &client{base, token, &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // it would carry the token along
	}}
}

// A post is one message to create. Its content must have been escaped.
type post struct {
	Content     string `json:"content"`
	Private     bool   `json:"private"`
	ContentType string `json:"content_type,omitzero"`
	Attributes  struct {
		Items []item `json:"items"`
	} `json:"content_attributes,omitzero"`
}

// post creates a message, and returns a time by Chatwoot's clock that is up to a second after it did so.
func (c *client) post(ctx context.Context, to address, p post) (time.Time, error) {
	var created struct {
		At int64 `json:"created_at"`
	}
	err := c.call(ctx, to, "messages", p, &created)
	return time.Unix(created.At+1, 0).UTC(), err
}

// open gives a conversation to Chatwoot's staff. Doing so twice is harmless.
func (c *client) open(ctx context.Context, to address) error {
	var reply struct {
		Payload struct {
			Status string `json:"current_status"`
		} `json:"payload"`
	}
	err := c.call(ctx, to, "toggle_status", map[string]string{"status": statusOpen}, &reply)
	if err == nil && reply.Payload.Status != statusOpen {
		err = fmt.Errorf("the conversation in Chatwoot is still %.20q", reply.Payload.Status)
	}
	return err
}

func (c *client) call(ctx context.Context, to address, route string, body, reply any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	target := c.base.JoinPath(fmt.Sprintf("api/v1/accounts/%d/conversations/%d", to.account, to.conversation), route)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "okaygate")
	req.Header.Set("Api-Access-Token", c.token) // Chatwoot documents underscores, but takes either, and nginx drops those
	resp, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("no answer came from Chatwoot: %w", withoutURL(err))
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return statusError(resp)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxReplyBytes)).Decode(reply); err != nil {
		return errors.New("the answer is not Chatwoot's; check its url")
	}
	return nil
}

// statusError gives up only on a conversation that is gone. Even a 422 can pass, since
// Chatwoot answers so for any error, such as too many messages in a minute.
func statusError(resp *http.Response) error {
	text := fmt.Sprint("Chatwoot answered ", resp.StatusCode)
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32)
		return &outbox.Busy{Message: text, After: time.Duration(seconds) * time.Second}
	case status == http.StatusNotFound && isJSON(resp): // a proxy's 404 during a restart is a page
		return &outbox.Refusal{Message: text + "; the conversation may have been deleted"}
	case status == http.StatusUnauthorized:
		text += "; check that the token is that of the agent bot"
	case status/100 == 3:
		text += "; set its url to where it redirects"
	}
	return errors.New(text)
}

func isJSON(resp *http.Response) bool {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10))
	return json.Valid(body)
}

// withoutURL drops the URL from a request's error. An attachment's URL is enough to read it.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
