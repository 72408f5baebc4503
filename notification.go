package okaygate

import (
	"encoding/json"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/outbox"
)

// A Notification is an event, as the function of [NewNotifier] receives it. It has the same data as
// a webhook's body: no claims, subject or result.
//
// Arguments, summaries and reasons can contain text from a customer or the model, so escape them
// when you display them.
type Notification struct {
	ID   string    // the same for every attempt, and equal to [Delivery.ID]
	Type string    // such as "action.awaiting_review"; docs/webhooks.md lists the types
	At   time.Time // when the event happened

	Conversation string
	Customer     string
	Guest        bool            // the customer is a visitor who has not signed in
	Reason       string          // why the conversation was handed over, or why the action did not succeed
	Action       *ActionSnapshot // nil unless the type starts with "action."

	// These are set for "message.created".
	Message    *Message
	ExternalID string
	Channel    string // that opened the conversation; check it, because a customer can choose any ExternalID
}

// An ActionSnapshot describes an [Action] as it was at the time of a [Notification].
type ActionSnapshot struct {
	ID        string          `json:"id"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Summary   string          `json:"summary"`
	State     ActionState     `json:"state"`
	Digest    string          `json:"digest"`
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	Review    ReviewProgress  `json:"review,omitzero"` // zero if the action needs no reviewer
	Call      string          `json:"call"`            // the ID of the call that made it
	Caller    string          `json:"caller,omitzero"` // see [Action.Caller]
}

// ReviewProgress says which reviewers must approve an action, and how many have done so.
type ReviewProgress struct {
	Quorum      int    `json:"quorum"`
	Approvals   int    `json:"approvals"`
	Role        string `json:"role,omitzero"`
	EscalatedTo string `json:"escalated_to,omitzero"` // a role that may decide, in addition to Role
	Why         string `json:"why,omitzero"`
}

// decodeNotification reads the body that was queued for a delivery.
func decodeNotification(d outbox.Delivery) (Notification, error) {
	var body struct {
		Data struct {
			ActionSnapshot
			Reason     string   `json:"reason"`
			Message    *Message `json:"message"`
			ExternalID string   `json:"external_id"`
			Channel    string   `json:"channel"`
		} `json:"data"`
	}
	if err := json.Unmarshal(d.Body, &body); err != nil {
		return Notification{}, err
	}
	n := Notification{ID: d.ID, Type: string(d.Type), At: d.At, Conversation: d.Conversation, Customer: d.Customer, Guest: identity.IsGuest(d.Customer), Reason: body.Data.Reason}
	n.Message, n.ExternalID, n.Channel = body.Data.Message, body.Data.ExternalID, body.Data.Channel
	if d.Type.AboutAction() {
		n.Action = &body.Data.ActionSnapshot
	}
	return n, nil
}
