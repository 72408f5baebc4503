package chatwoottest

import (
	"cmp"
	"crypto/rand"
	"net/url"
	"time"
)

// This file makes the events, in the shapes of Chatwoot's presenters. Its callers hold the lock.

func (c *Conversation) add(m *Message) Event {
	m.ID, c.updated = c.s.nextID(), c.s.now
	c.messages = append(c.messages, m)
	return c.messageEvent("message_created", m)
}

func (c *Conversation) setStatus(status string) (events []Event) {
	if status == c.status {
		return nil
	}
	c.status, c.updated = status, c.s.now
	names := []string{"conversation_status_changed", "conversation_updated"}
	if older, ok := map[string]string{"open": "conversation_opened", "resolved": "conversation_resolved"}[status]; ok {
		names = append([]string{older}, names...)
	}
	for _, name := range names {
		e := c.payload()
		e["event"] = name
		events = append(events, e)
	}
	return events
}

func (c *Conversation) payload() Event {
	last := []Event{}
	for _, m := range c.messages {
		if !m.Private { // here, unlike in a message's own event, the type and the time are numbers
			last = []Event{{"id": m.ID, "account_id": Account, "content": orNull(m.Content), "message_type": map[string]int{"outgoing": 1}[m.Type], "created_at": c.updated.Unix()}}
		}
	}
	return Event{
		"id": c.ID, "inbox_id": 3, "channel": c.inbox, "status": c.status, "can_reply": true, "messages": last,
		"labels": []string{}, "custom_attributes": Event{}, "snoozed_until": nil,
		"additional_attributes": Event{"browser_language": orNull(c.contact.Language)},
		"meta":                  Event{"sender": c.contactPayload("contact"), "assignee": nil, "team": nil, "hmac_verified": c.contact.Verified},
		"timestamp":             c.updated.Unix(), "updated_at": float64(c.updated.UnixMicro()) / 1e6,
	}
}

func (c *Conversation) contactPayload(kind string) Event {
	return Event{"id": c.contactID, "identifier": orNull(c.contact.Identifier), "name": "Any Name", "email": "anyone@shop.example", "phone_number": nil, "type": orNull(kind)}
}

func (c *Conversation) messageEvent(name string, m *Message) Event {
	attributes, sender := Event{}, Event{"id": 1, "name": "Someone", "type": m.Sender}
	if m.Sender == "contact" {
		sender = c.contactPayload("")
	}
	if m.Items != nil {
		attributes["items"] = m.Items
	}
	if m.Sender == "contact" && c.inbox == Email {
		attributes["email"] = Event{"auto_reply": m.automatic, "subject": "Help"}
	}
	if m.submitted != nil {
		attributes["submitted_values"] = m.submitted
	}
	e := Event{
		"event": name, "id": m.ID, "message_type": m.Type, "private": m.Private, "content": orNull(m.Content), "content_type": m.contentType(),
		"content_attributes": attributes, "additional_attributes": Event{}, "created_at": c.updated.UTC().Format(time.RFC3339Nano), "source_id": nil,
		"sender": sender, "conversation": c.payload(), "account": Event{"id": Account, "name": "Shop"}, "inbox": Event{"id": 3, "name": "Support"},
	}
	if m.files != nil {
		e["attachments"] = m.files
	}
	return e
}

func (m *Message) contentType() string {
	if len(m.Items) > 0 {
		return "input_select"
	}
	return "text"
}

func (s *Server) attach(f File) Event {
	key := rand.Text()
	s.files[key] = f
	return Event{
		"id": s.nextID(), "account_id": Account, "file_type": "file", "extension": nil, "file_size": cmp.Or(f.Size, len(f.Data)),
		"data_url": cmp.Or(f.URL, s.URL+"/rails/active_storage/blobs/redirect/"+key+"/"+url.PathEscape(f.Name)),
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
