package outbox

import (
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate/internal/core/action"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/messages"
)

type envelope[T actionData | conversationData | messageData] struct {
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp" doc:"When the event happened. Events can arrive in any order."`
	Data      T         `json:"data"`
}

// actionData leaves out the subject and the result, which can be large. The
// HTTP API has them.
type actionData struct {
	ID           string          `json:"id"`
	Conversation string          `json:"conversation"`
	Customer     string          `json:"customer"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"`
	Summary      string          `json:"summary"`
	State        action.State    `json:"state"`
	Digest       string          `json:"digest"`
	ExpiresAt    time.Time       `json:"expires_at,omitzero"`
	Review       review          `json:"review,omitzero"`
	Reason       string          `json:"reason,omitzero"`
	Call         string          `json:"call"`
	Caller       string          `json:"caller,omitzero"`
}

type review struct {
	Quorum      int    `json:"quorum"`
	Approvals   int    `json:"approvals"`
	Role        string `json:"role,omitzero"`
	EscalatedTo string `json:"escalated_to,omitzero"`
	Why         string `json:"why,omitzero"`
}

type conversationData struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Guest    bool   `json:"guest,omitzero" doc:"The customer is a visitor who has not signed in, so nothing that they say about themselves is verified."`
	Reason   string `json:"reason"`
}

type messageData struct {
	Conversation string         `json:"conversation"`
	ExternalID   string         `json:"external_id" doc:"It is empty if the conversation has none."`
	Customer     string         `json:"customer"`
	Channel      string         `json:"channel,omitzero" doc:"What opened the conversation, such as agent:NAME for a bridge. Check it, because a customer can choose any external_id."`
	Message      createdMessage `json:"message"`
}

// A createdMessage is a message as its customer reads it.
type createdMessage struct {
	ID         string            `json:"id"`
	Role       record.Role       `json:"role" enum:"agent,staff,notice"`
	Text       string            `json:"text"`
	CreatedAt  time.Time         `json:"created_at"`
	Action     string            `json:"action,omitzero"`
	Code       messages.Code     `json:"code,omitzero"`
	Params     map[string]string `json:"params,omitempty"`
	ConfirmURL string            `json:"confirm_url,omitzero"`
	Sources    []citedSource     `json:"sources,omitempty"`
}

type citedSource record.Source

func (e Event) messageData() messageData {
	c, m := e.Conversation, e.Message
	shown := createdMessage{ID: m.ID, Role: m.Role, Text: e.Words.Text(m.Text), CreatedAt: e.At, Action: m.Action, Code: m.Code(), ConfirmURL: m.ConfirmURL}
	if shown.Code != "" {
		shown.Params = e.Words.Params(m.Text[0])
	}
	for _, s := range m.Sources {
		shown.Sources = append(shown.Sources, citedSource(s))
	}
	return messageData{Conversation: c.ID, ExternalID: c.ExternalID, Customer: c.Customer.ID, Channel: c.Customer.Channel, Message: shown}
}

// EmptyBody returns a zero value of the Go type that [Event.Body] encodes for an event of this type.
// The OpenAPI document describes webhooks from it.
func (t Type) EmptyBody() any {
	switch t {
	case HandedOver:
		return envelope[conversationData]{}
	case MessageCreated:
		return envelope[messageData]{}
	}
	return envelope[actionData]{}
}

// Body returns the JSON that webhooks and notifiers written in Go are given for the event.
func (e Event) Body() json.RawMessage {
	a, c := e.Action, e.Conversation
	if e.Message != nil {
		return encode(e, e.messageData())
	}
	if a == nil {
		return encode(e, conversationData{ID: c.ID, Customer: c.Customer.ID, Guest: c.Customer.IsGuest(), Reason: c.Human.Reason.String()})
	}
	data := actionData{
		ID: a.ID, Conversation: a.Conversation, Customer: a.Customer.ID, Tool: a.Tool, Arguments: a.Arguments,
		Summary: a.Summary, State: a.State, Digest: a.Digest, ExpiresAt: a.ExpiresAt, Reason: a.Outcome.Reason.String(),
		Call: a.Call, Caller: a.Caller.Label(),
	}
	if a.Need.Quorum > 0 {
		_, approvals := a.Consent(a.Need)
		data.Review = review{Quorum: a.Need.Quorum, Approvals: approvals, Role: a.Need.Role, EscalatedTo: a.EscalatedTo, Why: a.Need.Why.String()}
	}
	return encode(e, data)
}

func encode[T actionData | conversationData | messageData](e Event, data T) json.RawMessage {
	body, _ := json.Marshal(envelope[T]{e.Type, e.At, data}) // its only raw JSON has been validated
	return body
}
