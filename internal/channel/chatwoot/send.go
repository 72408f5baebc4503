package chatwoot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/outbox"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/messages"
)

// progress is the stored state of a conversation's latest batch. Chatwoot has no idempotency
// keys, so this is what keeps a later try from repeating the steps that have been taken.
type progress struct {
	Batch    string    `json:"batch"`
	Done     []string  `json:"done,omitempty"`
	LastPost time.Time `json:"last_post,omitzero"` // by Chatwoot's clock
}

// A batch is one try to send a turn's messages.
type batch struct {
	*Bot
	*channels.Outgoing
	progress
	engine *channels.Service
	to     address
	route  routeData
}

// Send implements [channels.Channel].
func (b *Bot) Send(ctx context.Context, engine *channels.Service, out *channels.Outgoing) (err error) {
	route := out.Conversation.Route
	if route.Reassigned {
		return &outbox.Refusal{Message: "the conversation in Chatwoot now belongs to another contact, or to one who is not verified"}
	}
	try := &batch{Bot: b, Outgoing: out, engine: engine}
	try.to, err = parseAddress(out.Conversation.ExternalID)
	if err := cmp.Or(err, json.Unmarshal(route.Data, &try.route)); err != nil {
		return err
	}
	if json.Unmarshal(out.State, &try.progress) != nil || try.Batch != out.ID {
		try.progress = progress{Batch: out.ID}
	}
	sendErr := try.send(ctx)
	out.State, err = json.Marshal(try.progress)
	return cmp.Or(sendErr, err)
}

// send posts the messages, then the requests to confirm, so that their buttons are at the foot, and lastly hands over.
func (b *batch) send(ctx context.Context) error {
	var asked []string
	var modelSpoke, handedOver bool
	for _, m := range b.Messages {
		escape := fromText
		switch {
		case m.Code() == messages.ActionAwaitingCustomer:
			asked = append(asked, m.Action)
			continue
		case m.Role == record.Agent && b.Conversation.Route.Desk == record.DeskStaff: // they have stepped in since
			continue
		case m.Role == record.Agent:
			escape, modelSpoke = fromMarkdown, true
		}
		handedOver = handedOver || m.Code() == messages.HandedOver
		for i, part := range split(b.Words.Text(m.Text) + sourceLinks(m.Sources)) {
			if err := b.post(ctx, fmt.Sprint(m.ID, " ", i), post{Content: escape(part)}); err != nil {
				return err
			}
		}
	}
	for _, a := range b.Unconfirmed {
		// Buttons are shown again after each reply, since the customer may have typed "yes" instead.
		if slices.Contains(asked, a.ID) || modelSpoke && b.route.Buttons {
			if err := b.ask(ctx, a); err != nil {
				return err
			}
		}
	}
	if c := b.Conversation; handedOver && c.Human != nil && c.Holder() == "" {
		return b.handOver(ctx)
	}
	return nil
}

// sourceLinks lists the articles that a reply drew on. Chatwoot makes links of them.
func sourceLinks(sources []record.Source) (text string) {
	for _, s := range sources {
		if strings.HasPrefix(s.URL, "https://") || strings.HasPrefix(s.URL, "http://") {
			text += "\n\n" + fromText(s.Title) + ": " + s.URL
		}
	}
	return text
}

// ask describes an action as it is now, and not as its notice did, so that the words and the buttons are of one revision.
func (b *batch) ask(ctx context.Context, a *action.Action) error {
	parts := split(b.Words.Text(a.Notice()))
	link := b.engine.Turns.ConfirmURL(a.ID)
	switch {
	case len(parts) != 1:
		return &outbox.Refusal{Message: "the request to confirm does not fit in one message"}
	case !b.route.Buttons && link == "":
		return &outbox.Refusal{Message: "the customer can't confirm, because this type of inbox has no buttons and public_url is not set"}
	}
	p := post{Content: fromText(parts[0])}
	if b.route.Buttons {
		answer := func(label messages.Code, choice string) item {
			return item{b.Words.Say(label), button{choice, a.ID, a.Digest}.value(b.secret, b.to, a.Customer.ID)}
		}
		p.ContentType, p.Attributes.Items = "input_select", []item{answer(messages.ButtonConfirm, confirm), answer(messages.ButtonCancel, cancel)}
	} else {
		p.Content += "\n\n" + fromText(b.Words.Say(messages.ButtonLink)) + " " + link
	}
	return b.post(ctx, a.ID+" "+a.Digest, p)
}

// handOver gives the conversation to Chatwoot's staff. Until that works, it waits in okaygate's inbox.
// The note comes second, so that any event from after its time shows the new status.
func (b *batch) handOver(ctx context.Context) error {
	if err := b.once("open", func() error { return b.api.open(ctx, b.to) }); err != nil {
		return err
	}
	reason := record.Excerpt(b.Conversation.Human.Reason.String(), maxPartChars)
	if err := b.post(ctx, "note", post{Content: fromText("okaygate handed this conversation over. " + reason), Private: true}); err != nil {
		return err
	}
	return b.engine.HandedOver(ctx, b.Conversation, b.LastPost)
}

func (b *batch) post(ctx context.Context, step string, p post) error {
	return b.once(step, func() (err error) {
		b.LastPost, err = b.api.post(ctx, b.to, p)
		return err
	})
}

// once takes a step, unless an earlier try has taken it.
func (b *batch) once(step string, take func() error) error {
	if slices.Contains(b.Done, step) {
		return nil
	}
	err := take()
	if err == nil {
		b.Done = append(b.Done, step)
	}
	return err
}
