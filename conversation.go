package okaygate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/reader"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/store"
)

// A Conversation is one chat with one customer. Customers see fewer of its fields than reviewers
// do.
type Conversation struct {
	ID       string            `json:"id"`
	Customer string            `json:"customer"`
	Guest    bool              `json:"guest,omitzero"` // the customer is a visitor who has not signed in
	State    ConversationState `json:"state"`
	Messages []Message         `json:"messages"` // oldest first
	Actions  []Action          `json:"actions"`  // oldest first
	Result   *Result           `json:"result"`   // of the last turn, if any

	// Locale is the language tag in which the customer reads notices and summaries. It is empty if
	// none was set anywhere. Reviewers always read English.
	Locale string `json:"locale,omitzero"`

	ExternalID string `json:"external_id,omitzero"` // see [StartOptions]
	Channel    string `json:"channel,omitzero"`     // that opened it; see [Customer.Channel]

	// StaffJoined is true while a reviewer has taken the conversation over. If it is false,
	// [WithHuman] means that the customer is waiting for one.
	StaffJoined bool `json:"staff_joined,omitzero"`

	// LastEvent is the ID of the latest [Event] that this value includes.
	LastEvent int64 `json:"last_event"`

	// Only reviewers see the fields below.
	Caller         string  `json:"caller,omitzero"`  // set if this is no chat, but the record of this caller's calls
	Address        string  `json:"address,omitzero"` // to which its channel sends replies
	TakenBy        string  `json:"taken_by,omitzero"`
	HandOverReason string  `json:"hand_over_reason,omitzero"` // the model's reason, or okaygate's
	Notes          []Note  `json:"notes,omitempty"`           // oldest first, including those on its actions
	Replies        []Reply `json:"replies,omitempty"`
	Cost           float64 `json:"cost_usd,omitzero"` // the cost of the replies, at [Config.Prices]
}

// A ConversationState is what a conversation is doing.
type ConversationState string

// The states of a conversation.
const (
	Idle            ConversationState = "idle"
	Working         ConversationState = "working"
	WaitingCustomer ConversationState = "waiting_customer" // the turn is waiting for a confirmation
	WithHuman       ConversationState = "with_human"
	Closed          ConversationState = "closed" // by a reviewer, too long for the model, or idle for 7 days
)

// A Message is one message in a chat. Its text is what its author wrote, except that payment card
// numbers are masked, so escape it before you show it.
type Message struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
	Action    string    `json:"action,omitzero"` // the ID of the action that a notice is about
	Author    string    `json:"author,omitzero"` // the reviewer or actor; only reviewers see it

	// Code says what a notice means, in any language, and Params are the values in its text. A notice
	// that an early release stored as a sentence has neither.
	Code   string            `json:"code,omitzero"`
	Params map[string]string `json:"params,omitempty"`

	// ConfirmURL is the page on which the customer can sign in and confirm, if the message asks for that.
	// It needs [Config.PublicURL].
	ConfirmURL string `json:"confirm_url,omitzero"`

	// Original is all that a mail said, if Text leaves out its quotes. Only reviewers see it.
	Original string `json:"original,omitzero"`

	Attachments []Attachment `json:"attachments,omitempty"` // if there are any, the text may be empty

	// Sources are the help centre articles that the agent's searches found since its previous
	// message. They come from the record, never from the model's text.
	Sources []Source `json:"sources,omitempty"`
}

// A Source is a link to an article.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"` // absolute, or relative to the server's root
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	RoleCustomer Role = "customer"
	RoleAgent    Role = "agent"
	RoleStaff    Role = "staff"
	RoleNotice   Role = "notice" // written by okaygate, from the record
)

// A Reply is the record of one request that the model's API answered.
type Reply struct {
	RequestID  string `json:"request_id"`
	Model      string `json:"model"`
	StopReason string `json:"stop_reason"`
	Usage      Usage  `json:"usage"`
	Discarded  bool   `json:"discarded"` // nothing in it was run or kept

	// RefusalCategory is the API's reason for a refusal, such as "cyber", if it gave one.
	RefusalCategory string `json:"refusal_category,omitzero"`
}

// Usage counts a reply's tokens. The total input is the sum of Input, CacheWrite and CacheRead.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// Start begins a conversation. A customer may start 600 conversations a minute, or
// [Limits.MessagesPerMinute] if that is more.
func (a *Agent) Start(ctx context.Context, c Customer) (Conversation, error) {
	started, _, err := a.StartWith(ctx, c, StartOptions{})
	return started, err
}

// StartOptions say more about a new conversation.
type StartOptions struct {
	// Locale is a language tag of up to 35 bytes, such as "de-CH". It defaults to the customer's
	// claim "locale", then to [Customer.AcceptLanguage], and then to [Config.Locale].
	Locale string

	// ExternalID is the conversation's ID in another system, in up to 255 bytes.
	ExternalID string
}

// StartWith is [Agent.Start] with options. If the customer has an open conversation with the
// same external ID, it returns that one instead, and isNew is false.
func (a *Agent) StartWith(ctx context.Context, c Customer, o StartOptions) (_ Conversation, isNew bool, err error) {
	started, isNew, err := a.engine.Turns.StartOrFind(ctx, c.internal(), turns.Opening{AcceptLanguage: c.AcceptLanguage, Locale: o.Locale, ExternalID: o.ExternalID})
	if err != nil {
		return Conversation{}, false, publicRateLimit(err)
	}
	if !isNew {
		found, err := a.Conversation(ctx, c, started.ID)
		return found, false, err
	}
	return viewConversation(reader.Snapshot{Conversation: started}, a.viewer(c)), true, nil
}

// Send adds a message to a conversation, subject to the [Limits]. A customer's message starts a
// turn, or joins the turn in progress. A reviewer must call [Agent.TakeOver] before sending. Once a
// conversation holds 8 MiB, a customer's message gets [ErrConflict].
func (a *Agent) Send(ctx context.Context, from Person, conversationID, text string) (Message, error) {
	return a.SendOnce(ctx, from, conversationID, "", text)
}

// SendOnce is like [Agent.Send], but takes an idempotency key so that the sender can retry safely.
// If the sender has already used the key in this conversation, SendOnce stores nothing and returns
// the earlier message, or [ErrInvalid] if the text was different. With an empty key, it is the same
// as Send.
func (a *Agent) SendOnce(ctx context.Context, from Person, conversationID, key, text string) (Message, error) {
	return a.SendDraft(ctx, from, conversationID, Draft{Text: text, Key: key})
}

// A Draft is a message that has yet to be sent.
type Draft struct {
	Text string
	Key  string // optional; see [Agent.SendOnce]

	// Attachments are IDs from [Agent.Upload], each of which a customer can send once. With any, Text may be empty.
	Attachments []string
}

// SendDraft is the general form of [Agent.Send] and [Agent.SendOnce].
func (a *Agent) SendDraft(ctx context.Context, from Person, conversationID string, d Draft) (Message, error) {
	m, at, err := a.engine.Turns.Send(ctx, identify(from), conversationID, turns.Draft{Text: d.Text, Key: d.Key, Attachments: d.Attachments})
	if err != nil {
		return Message{}, publicRefusal(publicRateLimit(err))
	}
	return viewMessage(m, at, a.viewer(from)), nil
}

// Wait returns the conversation once no turn is in progress. It does not wait for people: it
// returns even if an action is waiting for someone's decision. It does wait while the model
// has an outage, for up to [Config.OutageLimit].
func (a *Agent) Wait(ctx context.Context, who Person, conversationID string) (Conversation, error) {
	s, err := a.engine.Reader.Wait(ctx, identify(who), conversationID)
	if err != nil {
		return Conversation{}, err
	}
	return viewConversation(s, a.viewer(who)), nil
}

// Conversation returns the current state of a conversation.
func (a *Agent) Conversation(ctx context.Context, who Person, id string) (Conversation, error) {
	s, err := a.engine.Reader.Get(ctx, identify(who), id)
	if err != nil {
		return Conversation{}, err
	}
	return viewConversation(s, a.viewer(who)), nil
}

// A ConversationFilter selects conversations. An empty field matches every conversation.
type ConversationFilter struct {
	State      ConversationState
	Customer   string
	ExternalID string

	// Query has up to 200 characters. Each of its words must be in the conversation's messages or
	// actions, or in its customer's ID, name or email, in any letter case. Only a reviewer may search.
	Query string

	// The last message was at From or later, and before Until.
	From, Until time.Time

	After string // the last ID of the previous page
	Limit int    // 100 by default; 1,000 at most
}

// Conversations lists a page of chats, oldest first. A customer gets only their own. It leaves
// out the conversations that only record a [Caller]'s calls. Only the last page is shorter than
// the limit, so a page can be very large; see [Agent.ConversationPage].
func (a *Agent) Conversations(ctx context.Context, who Person, f ConversationFilter) ([]Conversation, error) {
	filter, err := a.conversationFilter(ctx, who, f)
	if err != nil {
		return nil, err
	}
	found, err := a.engine.Reader.List(ctx, identify(who), filter)
	if err != nil {
		return nil, err
	}
	return viewConversations(found, a.viewer(who)), nil
}

func (a *Agent) conversationFilter(ctx context.Context, who Person, f ConversationFilter) (store.Filter, error) {
	if !slices.Contains([]ConversationState{"", Idle, Working, WaitingCustomer, WithHuman, Closed}, f.State) {
		return store.Filter{}, fault.New(ErrInvalid, "%.40q is not a state of a conversation", f.State)
	}
	filter, err := pageFilter(f.After, f.Limit)
	filter.State, filter.Customer, filter.ExternalID = string(f.State), f.Customer, f.ExternalID
	filter.Words, filter.From, filter.Until = strings.TrimSpace(f.Query), f.From, f.Until
	if err != nil {
		return filter, err
	}
	return filter, a.engine.Staff.PrepareSearch(ctx, identify(who), filter)
}

// HandOver passes a conversation to staff because its customer asks for a person. No model is
// involved, so it works during an outage. A reply that is being streamed is retracted. If staff
// have the conversation already, HandOver changes nothing. It returns [ErrConflict] if they have
// ten others of this customer's.
func (a *Agent) HandOver(ctx context.Context, c Customer, conversationID string) error {
	return publicRateLimit(a.engine.Turns.HandOver(ctx, c.internal(), conversationID))
}

// TakeOver gives a conversation to a reviewer, even if another reviewer has it. Until
// [Agent.Release] is called, the model sends no messages and starts no calls. A reply that is being
// streamed is retracted. Decisions and approved actions continue, and so do their notices.
func (a *Agent) TakeOver(ctx context.Context, r Reviewer, conversationID string) error {
	return a.engine.Turns.TakeOver(ctx, r.internal(), conversationID)
}

// Release gives a conversation back to the model, which sees the messages sent in the meantime. The
// model replies immediately only if the customer's last message has no answer.
func (a *Agent) Release(ctx context.Context, r Reviewer, conversationID string) error {
	return a.engine.Turns.Release(ctx, r.internal(), conversationID)
}

func viewConversations(found []reader.Snapshot, to viewer) []Conversation {
	list := make([]Conversation, len(found))
	for i, s := range found {
		list[i] = viewConversation(s, to)
	}
	return list
}

func viewConversation(s reader.Snapshot, to viewer) Conversation {
	to, staff := to.in(s.Locale, s.Caller != ""), to.staff
	c := Conversation{
		ID: s.ID, Customer: s.Customer.ID, Guest: s.Customer.IsGuest(), State: ConversationState(s.State), LastEvent: s.LastShown,
		Messages: []Message{}, Actions: viewActions(s.Actions, to), Locale: s.Locale,
	}
	c.StaffJoined = s.Holder() != ""
	if staff {
		c.Cost, c.Caller = s.Cost.Dollars(), s.Caller
		for _, n := range s.Notes {
			c.Notes = append(c.Notes, viewNote(n))
		}
	}
	c.ExternalID, c.Channel = s.ExternalID, s.Customer.Channel
	if staff && s.Route != nil {
		c.Address = s.Route.Address
	}
	if staff && s.Human != nil {
		c.TakenBy, c.HandOverReason = s.Human.Reviewer, s.Human.Reason.String()
	}
	if s.Result != nil {
		c.Result = viewResult(s.Result, to)
	}
	for _, e := range s.Events {
		switch at := e.Attempt; {
		case e.Message != nil:
			c.Messages = append(c.Messages, viewMessage(*e.Message, e.At, to))
		case at != nil && staff:
			c.Replies = append(c.Replies, Reply{at.RequestID, at.Model, at.StopReason, Usage(at.Usage), at.Discarded, at.Refusal})
		}
	}
	return c
}

func viewMessage(m record.Message, at time.Time, to viewer) Message {
	v := Message{ID: m.ID, Role: Role(m.Role), Text: to.words.Text(m.Text), CreatedAt: at, Action: m.Action, ConfirmURL: m.ConfirmURL}
	v.Attachments = viewAttachments(m.Attachments)
	if len(m.Text) == 1 {
		v.Code, v.Params = string(m.Text[0].Code), to.words.Params(m.Text[0])
	}
	if to.staff {
		v.Author, v.Original = m.Author, m.Original
	}
	for _, s := range m.Sources {
		v.Sources = append(v.Sources, Source(s))
	}
	return v
}
