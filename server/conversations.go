package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/okaygate/okaygate"
)

type byID struct {
	ID string `path:"id"`
}

// empty is a body that may be left out, or be {}.
type empty struct{}

type newConversation struct {
	Locale string `json:"locale,omitzero" maxLength:"35" doc:"A language tag, such as de-CH. It defaults to the claim locale, then to the header Accept-Language, and then to the server's locale."`

	ExternalID string `json:"external_id,omitzero" maxLength:"255" doc:"The conversation's ID in another system, in up to 255 bytes."`
}

type startInput struct{ Body *newConversation }

type startReply struct {
	Status int
	Body   okaygate.Conversation
}

func (h *Handler) startConversation(ctx context.Context, who okaygate.Customer, in *startInput) (*startReply, error) {
	body := cmp.Or(in.Body, &newConversation{})
	c, isNew, err := h.agent.StartWith(ctx, who, okaygate.StartOptions(*body))
	if isNew {
		return &startReply{http.StatusCreated, c}, err
	}
	return &startReply{http.StatusOK, c}, err
}

func (h *Handler) getConversation(ctx context.Context, who okaygate.Person, in *byID) (*reply[okaygate.Conversation], error) {
	return newReply(h.agent.Conversation(ctx, who, in.ID))
}

type conversationQuery struct {
	State      okaygate.ConversationState `query:"state"`
	Customer   string                     `query:"customer"`
	ExternalID string                     `query:"external_id"`
	Query      string                     `query:"q" maxLength:"200" doc:"Words that must all be in the messages, the actions, or the customer's ID, name or email. Only for reviewers."`
	From       time.Time                  `query:"from" doc:"The last message was at this time or later."`
	Until      time.Time                  `query:"until" doc:"The last message was before this time."`
	Cursor     string                     `query:"cursor" pattern:"^conv_[0-9a-z]{26}$" patternDescription:"the next of the page before"`
	Limit      int                        `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (h *Handler) listConversations(ctx context.Context, who okaygate.Person, q *conversationQuery) (*reply[page[okaygate.Conversation]], error) {
	f := okaygate.ConversationFilter{State: q.State, Customer: q.Customer, ExternalID: q.ExternalID, Query: q.Query, From: q.From, Until: q.Until, After: q.Cursor, Limit: q.Limit}
	return newReply(pageOf(h.agent.ConversationPage(ctx, who, f)))
}

type newMessage struct {
	Text        string   `json:"text,omitzero" doc:"It may be empty if there are attachments."`
	Attachments []string `json:"attachments,omitempty" doc:"The IDs of the customer's uploads to this conversation. Each can be sent once."`
}

type messageInput struct {
	ID   string `path:"id"`
	Key  string `header:"Idempotency-Key" doc:"The same key and message is accepted again, and not stored twice."`
	Wait bool   `query:"wait" doc:"Answer 200 once no turn is in progress."`
	Body newMessage

	Prefer string `header:"Prefer" doc:"With return=minimal, the reply is the stored message instead of the conversation. It is ignored with wait."`
}

type messageReply struct {
	Status  int
	Applied string `header:"Preference-Applied" doc:"It is return=minimal if the reply is only the message."`
	Body    any    // a Conversation or a Message
}

const returnMinimal = "return=minimal"

// prefersMinimal reads a Prefer header, which is a list of preferences with parameters (RFC 7240).
func prefersMinimal(header string) bool {
	for preference := range strings.SplitSeq(header, ",") {
		preference, _, _ = strings.Cut(preference, ";")
		if name, value, _ := strings.Cut(preference, "="); strings.EqualFold(strings.TrimSpace(name), "return") {
			return strings.Trim(value, " \t\"") == "minimal"
		}
	}
	return false
}

func (h *Handler) sendMessage(ctx context.Context, who okaygate.Person, in *messageInput) (*messageReply, error) {
	m, err := h.agent.SendDraft(ctx, who, in.ID, okaygate.Draft{Text: in.Body.Text, Key: in.Key, Attachments: in.Body.Attachments})
	switch {
	case err != nil:
		return nil, err
	case in.Wait:
		// Even if the wait is interrupted, the message has been accepted.
		if c, err := h.wait(ctx, who, in.ID); err == nil {
			return &messageReply{Status: http.StatusOK, Body: c}, nil
		}
		if err := h.recheck(ctx, exchangeOf(ctx).session); err != nil {
			return nil, err
		}
	case prefersMinimal(in.Prefer):
		return &messageReply{Status: http.StatusAccepted, Applied: returnMinimal, Body: m}, nil
	}
	c, err := h.agent.Conversation(ctx, who, in.ID)
	return &messageReply{Status: http.StatusAccepted, Body: c}, err
}

func (h *Handler) wait(ctx context.Context, who okaygate.Person, id string) (okaygate.Conversation, error) {
	ctx, done := h.extendTimeouts(ctx)
	defer done()
	return h.agent.Wait(ctx, who, id)
}

type takeoverInput struct {
	ID   string `path:"id"`
	Body *empty
}

func (h *Handler) handOver(ctx context.Context, who okaygate.Customer, in *takeoverInput) (*reply[okaygate.Conversation], error) {
	if err := h.agent.HandOver(ctx, who, in.ID); err != nil {
		return nil, err
	}
	return newReply(h.agent.Conversation(ctx, who, in.ID))
}

func (h *Handler) takeOver(ctx context.Context, who okaygate.Reviewer, in *takeoverInput) (*reply[okaygate.Conversation], error) {
	if err := h.agent.TakeOver(ctx, who, in.ID); err != nil {
		return nil, err
	}
	return newReply(h.agent.Conversation(ctx, who, in.ID))
}

func (h *Handler) release(ctx context.Context, who okaygate.Reviewer, in *takeoverInput) (*reply[okaygate.Conversation], error) {
	if err := h.agent.Release(ctx, who, in.ID); err != nil {
		return nil, err
	}
	return newReply(h.agent.Conversation(ctx, who, in.ID))
}
