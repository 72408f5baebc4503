package chatwoot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
)

// The statuses of a conversation that matter here. It may also be snoozed.
const (
	statusPending  = "pending" // the bot has it
	statusOpen     = "open"    // staff have it
	statusResolved = "resolved"
)

// Two of the types of inbox.
const (
	widgetInbox = "Channel::WebWidget" // the only one that both verifies contacts and shows buttons
	emailInbox  = "Channel::Email"
)

// An address locates a conversation. Each account numbers its own conversations.
type address struct{ account, conversation int64 }

func (a address) String() string { return fmt.Sprintf("%d/%d", a.account, a.conversation) }

func parseAddress(text string) (a address, err error) {
	_, err = fmt.Sscanf(text, "%d/%d", &a.account, &a.conversation)
	return a, err
}

// An event is a delivery about a conversation, which it shows as it was then.
type event struct {
	name         string
	address      address
	conversation conversation
	message      *message // nil if the event is about the conversation alone
}

type conversation struct {
	ID        int64   `json:"id"`
	Status    string  `json:"status"`
	InboxType string  `json:"channel"`
	UpdatedAt float64 `json:"updated_at"`
	Meta      struct {
		Verified bool `json:"hmac_verified"`
		Contact  struct {
			ID         int64  `json:"id"`
			Identifier string `json:"identifier"`
		} `json:"sender"`
	} `json:"meta"`
	Attributes lenient[struct {
		Language string `json:"browser_language"`
	}] `json:"additional_attributes"`

	// Some versions name the account only in the last message.
	Account  object `json:"account"`
	Messages []struct {
		Account int64 `json:"account_id"`
	} `json:"messages"`
}

type object struct {
	ID int64 `json:"id"`
}

type message struct {
	ID           int64        `json:"id"`
	Type         string       `json:"message_type"`
	Private      bool         `json:"private"`
	Content      string       `json:"content"`
	ContentType  string       `json:"content_type"`
	Attachments  []file       `json:"attachments"`
	Account      object       `json:"account"`
	Conversation conversation `json:"conversation"`
	Sender       struct {
		Type string `json:"type"`
	} `json:"sender"`
	Input lenient[struct {
		Items     []item `json:"items"`
		Submitted []item `json:"submitted_values"`
		Email     struct {
			Automatic bool `json:"auto_reply"`
		} `json:"email"`
	}] `json:"content_attributes"`
	Attributes lenient[struct {
		Campaign int64 `json:"campaign_id"`
	}] `json:"additional_attributes"`
}

// An item is a button.
type item struct {
	Title string `json:"title"`
	Value string `json:"value"`
}

// A file is an attachment. A location or a shared contact is one too, and has no size.
type file struct {
	Type string `json:"file_type"`
	URL  string `json:"data_url"`
	Size int64  `json:"file_size"`
}

// lenient decodes a field whose shape visitors and integrations choose. It is empty if the shape is not T's.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	var value T
	if json.Unmarshal(data, &value) == nil {
		l.value = value
	}
	return nil
}

// parseEvent returns nil for a kind of event that is of no use here.
func parseEvent(body []byte) (*event, error) {
	var head struct {
		Name string `json:"event"`
	}
	err := json.Unmarshal(body, &head)
	e := &event{name: head.Name}
	switch e.name {
	case "message_created", "message_updated":
		e.message = &message{}
		err = json.Unmarshal(body, e.message)
		e.conversation, e.address.account = e.message.Conversation, e.message.Account.ID
	case "conversation_opened", "conversation_resolved", "conversation_status_changed", "conversation_updated":
		err = json.Unmarshal(body, &e.conversation)
		e.address.account = e.conversation.Account.ID
		for _, m := range e.conversation.Messages {
			e.address.account = cmp.Or(e.address.account, m.Account)
		}
		if err == nil && e.address.account == 0 {
			return nil, nil // nobody has written in it yet
		}
	default:
		return nil, err
	}
	e.address.conversation = e.conversation.ID
	if err == nil && (e.address.account <= 0 || e.address.conversation <= 0 || e.conversation.Status == "" || e.message != nil && e.message.ID <= 0) {
		err = errors.New("it lacks its account, its conversation or its ID")
	}
	return e, err
}

// customer returns the ID under which Chatwoot has verified the contact, or "". Any visitor
// can claim an identifier, a name and an address, so those prove nothing by themselves.
func (c conversation) customer() string {
	id := c.Meta.Contact.Identifier
	if !c.Meta.Verified || (identity.Customer{ID: id}).Validate() != nil {
		return ""
	}
	return id
}

func (c conversation) desk() record.Desk {
	switch c.Status {
	case statusPending:
		return record.DeskBot
	case statusResolved:
		return record.DeskResolved
	}
	return record.DeskStaff
}

// updated returns the time of the conversation's last change, by Chatwoot's clock.
func (c conversation) updated() time.Time { return time.UnixMicro(int64(c.UpdatedAt * 1e6)).UTC() }

func (e *event) isFromContact() bool {
	return e.name == "message_created" && e.message.Type == "incoming" && !e.message.Private
}

// isFromStaff reports whether a person has written to the contact. A campaign only bears a person's name.
func (e *event) isFromStaff() bool {
	m := e.message
	return e.name == "message_created" && m.Type == "outgoing" && !m.Private && m.Sender.Type == "user" && m.Attributes.value.Campaign == 0
}

// pressed returns the value of the button that has been pressed on a bot's message, or "".
// Chatwoot stores whatever value is submitted, so this checks that the message offered it.
func (e *event) pressed() string {
	m := e.message
	if e.name != "message_updated" || m.ContentType != "input_select" || m.Sender.Type != "agent_bot" || m.Private || len(m.Input.value.Submitted) != 1 {
		return ""
	}
	for _, offered := range m.Input.value.Items {
		if offered.Value == m.Input.value.Submitted[0].Value {
			return offered.Value
		}
	}
	return ""
}
