// Package slack posts reviews to staff in Slack, and handles their clicks.
//
// An [App] is a sink that keeps an action's cards up to date with its record. A [ClickHandler]
// turns a click into a decision. The content of a card is never trusted: a click names a person, an
// action and a digest, and everything else is checked against the store.
package slack

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/outbox"
)

// Config describes the Slack app. Package config has checked it.
type Config struct {
	BotToken string

	// Clicks arrive by Socket Mode if there is an AppToken, and otherwise as signed requests.
	AppToken, SigningSecret string

	InboxURL string            // as reviewers' browsers reach it
	Channel  string            // the ID of the default channel
	Channels map[string]string // IDs, by role
	Users    map[string]string // reviewers' names, by Slack's member ID
	APIURL   string            // empty for Slack's own API
}

// An App is a notifier that posts to Slack.
type App struct {
	cfg      Config
	api      *slack.Client
	limiters map[string]*rate.Limiter // by channel
	cooldown outbox.Cooldown
}

// New returns an app. It makes no network request.
func New(cfg Config) *App {
	cfg.InboxURL = strings.TrimSuffix(cfg.InboxURL, "/")
	cfg.APIURL = strings.TrimSuffix(cmp.Or(cfg.APIURL, slack.APIURL), "/") + "/"
	app := &App{cfg: cfg, api: cfg.client(), limiters: map[string]*rate.Limiter{cfg.Channel: newChannelLimiter()}}
	for _, channel := range cfg.Channels {
		app.limiters[channel] = newChannelLimiter()
	}
	return app
}

// newChannelLimiter returns a limiter for the rate that Slack allows in a channel: one message a
// second, with short bursts.
func newChannelLimiter() *rate.Limiter { return rate.NewLimiter(1, 3) }

func (cfg Config) client(more ...slack.Option) *slack.Client {
	web := &http.Client{
		Timeout:       outbox.TryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the token is in the body
	}
	options := []slack.Option{slack.OptionAPIURL(cfg.APIURL), slack.OptionAppLevelToken(cfg.AppToken), slack.OptionHTTPClient(web)}
	return slack.New(cfg.BotToken, append(options, more...)...)
}

// Name is the sink name of every app.
const Name = "slack"

// Name returns the name of the sink.
func (*App) Name() string { return Name }

// A handOver is the payload body of a hand-over event. An action's payloads need no body, because
// its messages are rendered from the action's state at the time of delivery.
type handOver struct {
	Reason  string `json:"reason"`
	Channel string `json:"channel,omitzero"`
	Address string `json:"address,omitzero"` // that replies are mailed to
}

// Encode returns a payload for every event that could change what Slack shows.
func (*App) Encode(e outbox.Event) (outbox.Payload, bool) {
	if e.Type == outbox.HandedOver {
		c := e.Conversation
		body, err := codec.Marshal(handOver{c.Human.Reason.String(), c.Customer.Channel, c.EmailAddress()})
		return outbox.Payload{Body: body}, err == nil
	}
	a := e.Action
	if a == nil {
		return outbox.Payload{}, false
	}
	mayHaveCard := a.Revision > 1 || a.Need.Quorum > 0 && a.State != action.AwaitingCustomer
	hasAlert := a.State == action.Unknown || a.Outcome.ResolvedBy != ""
	return outbox.Payload{Thread: a.ID}, hasAlert || mayHaveCard && a.State != action.Running
}

// Deliver makes one delivery attempt.
func (app *App) Deliver(ctx context.Context, try *outbox.Try) error {
	if try.Type != outbox.HandedOver {
		return app.syncMessages(ctx, try)
	}
	var h handOver
	if err := codec.Unmarshal(try.Body, &h); err != nil {
		return err
	}
	_, err := app.post(ctx, app.cfg.Channel, app.handedOver(try.Customer, try.Conversation, h))
	return err
}

func (app *App) channelOf(role string) string { return cmp.Or(app.cfg.Channels[role], app.cfg.Channel) }
