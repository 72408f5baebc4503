package chatwoottest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Some types of inbox.
const (
	Widget = "Channel::WebWidget"
	API    = "Channel::Api"
	Email  = "Channel::Email"
)

// A Contact is who writes in a conversation.
type Contact struct {
	ID         int64  // Chatwoot's own; zero is a new contact
	Identifier string // which any visitor can set
	Verified   bool   // whether the visitor has given the identifier's hash
	Language   string // of the browser
}

// A Message is a message or a note.
type Message struct {
	ID      int64
	Type    string // incoming or outgoing
	Sender  string // contact, user or agent_bot
	Content string
	Private bool
	Items   []Item

	submitted []Item
	automatic bool // whether it is a mail that says that a program sent it
	files     []Event
}

// An Item is a button.
type Item struct {
	Title string `json:"title"`
	Value string `json:"value"`
}

// A File is an attachment.
type File struct {
	Name  string
	Data  []byte
	Size  int    // as reported, if that is not its length
	URL   string // if Chatwoot only links to it
	Late  bool   // whether the first request finds it not yet uploaded
	Hangs bool   // whether its download never ends
}

// A Conversation is played by a test. Its methods that return a status deliver
// their events as [Server.Deliver] does.
type Conversation struct {
	ID int64

	s         *Server
	inbox     string
	contact   Contact
	contactID int64
	status    string
	updated   time.Time
	messages  []*Message
}

// Start begins a conversation in an inbox of some type. The bot has it.
func (s *Server) Start(inbox string, contact Contact) (c *Conversation) {
	s.locked(func() {
		c = &Conversation{ID: int64(len(s.conversations) + 1), s: s, inbox: inbox, contact: contact, contactID: cmp.Or(contact.ID, s.nextID()), status: "pending"}
		s.conversations = append(s.conversations, c)
	})
	return c
}

// byPerson runs f under the lock, some time after whatever happened last.
func (c *Conversation) byPerson(f func() []Event) (events []Event) {
	c.s.locked(func() {
		c.s.now = c.s.now.Add(2 * time.Second)
		events = f()
	})
	return events
}

// Identify changes who the contact is, as signing in or a merge of contacts does.
func (c *Conversation) Identify(contact Contact) {
	c.s.locked(func() { c.contact, c.contactID = contact, cmp.Or(contact.ID, c.s.nextID()) })
}

// Say sends a message from the contact.
func (c *Conversation) Say(text string, files ...File) int {
	return c.s.Deliver(c.Write(text, files...)...)
}

// Write adds a message from the contact, and returns its events without delivering them.
func (c *Conversation) Write(text string, files ...File) []Event {
	return c.write(&Message{Content: text}, files)
}

// AutoReply sends a mail that has an Auto-Submitted header.
func (c *Conversation) AutoReply(text string) int {
	return c.s.Deliver(c.write(&Message{Content: text, automatic: true}, nil)...)
}

func (c *Conversation) write(m *Message, files []File) []Event {
	return c.byPerson(func() (events []Event) {
		switch c.status {
		case "resolved":
			events = c.setStatus("pending")
		case "snoozed":
			events = c.setStatus("open")
		}
		m.Type, m.Sender = "incoming", "contact"
		for _, f := range files {
			m.files = append(m.files, c.s.attach(f))
		}
		return append(events, c.add(m))
	})
}

// Press presses the button with a title.
func (c *Conversation) Press(m Message, title string) int {
	c.s.t.Helper()
	i := slices.IndexFunc(m.Items, func(i Item) bool { return i.Title == title })
	if i < 0 {
		c.s.t.Fatalf("chatwoottest: %q has no button %q, but %v", m.Content, title, m.Items)
	}
	return c.Submit(m, m.Items[i])
}

// Submit stores any value in a message, as the widget's API does for any visitor. The event comes
// again whenever the message changes, as when it is read, so submitting twice delivers it twice.
func (c *Conversation) Submit(m Message, value Item) int {
	return c.s.Deliver(c.byPerson(func() []Event {
		stored := c.messages[slices.IndexFunc(c.messages, func(other *Message) bool { return other.ID == m.ID })]
		stored.submitted = []Item{value}
		return []Event{c.messageEvent("message_updated", stored)}
	})...)
}

// SetStatus is what staff do to take a conversation (open), give it back (pending) or end it (resolved).
func (c *Conversation) SetStatus(status string) int { return c.s.Deliver(c.Toggle(status)...) }

// Toggle is SetStatus, but returns the events without delivering them.
func (c *Conversation) Toggle(status string) []Event {
	return c.byPerson(func() []Event { return c.setStatus(status) })
}

// Reply sends a message or a note from staff, and returns it. It does not change the status.
func (c *Conversation) Reply(m Message) Message {
	m.Type, m.Sender = "outgoing", "user"
	c.s.Deliver(c.byPerson(func() []Event {
		stored := m
		defer func() { m.ID = stored.ID }()
		return []Event{c.add(&stored)}
	})...)
	return m
}

// Status returns the conversation's status.
func (c *Conversation) Status() (status string) {
	c.s.locked(func() { status = c.status })
	return status
}

// FromBot returns the bot's messages and notes, in order.
func (c *Conversation) FromBot() (all []Message) {
	c.s.locked(func() {
		for _, m := range c.messages {
			if m.Sender == "agent_bot" {
				all = append(all, *m)
			}
		}
	})
	return all
}

// Await waits for a message or a note from the bot that contains text, and returns the last such.
func (c *Conversation) Await(text string) Message {
	c.s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		for _, m := range slices.Backward(c.FromBot()) {
			if strings.Contains(m.Content, text) {
				return m
			}
		}
	}
	c.s.t.Fatalf("chatwoottest: the bot never said %q, but %+v", text, c.FromBot())
	return Message{}
}
