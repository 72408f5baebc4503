package okaygate

import (
	"context"
	"time"

	"github.com/okaygate/okaygate/internal/core/record"
)

// A Note is what a reviewer wrote for other reviewers. The customer, the model, outside agents
// and notifiers never get it.
type Note struct {
	ID        string    `json:"id"`
	Action    string    `json:"action,omitzero"` // empty if it is about the whole conversation
	Author    string    `json:"author"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

// A NewNote is a note to add.
type NewNote struct {
	Text   string // up to 4,000 characters
	Action string // the ID of one of the conversation's actions, if the note is about that
	Key    string // an optional idempotency key, as for [Agent.SendOnce]
}

// AddNote adds a note to a conversation, even a closed one. Reviewers read it in
// [Conversation.Notes]. After 100 notes in one conversation, AddNote returns [ErrConflict].
func (a *Agent) AddNote(ctx context.Context, r Reviewer, conversationID string, n NewNote) (Note, error) {
	added, err := a.engine.Turns.AddNote(ctx, r.internal(), conversationID, n.Action, n.Key, n.Text)
	if err != nil {
		return Note{}, err
	}
	return viewNote(added), nil
}

func viewNote(n *record.Note) Note {
	return Note{ID: n.ID, Action: n.Action, Author: n.Author, Text: n.Text, CreatedAt: n.At}
}

// A Question is one that a reviewer put to the customer with [Agent.AskCustomer].
type Question struct {
	By      string    `json:"by"`
	Text    string    `json:"text"`
	AskedAt time.Time `json:"asked_at"`

	// Answer is the start of the customer's next message. Nothing has checked it, and it confirms nothing.
	Answer     string    `json:"answer,omitzero"`
	AnsweredAt time.Time `json:"answered_at,omitzero"`

	// Unclear says that something else was said in between, which the customer may have been answering.
	Unclear bool `json:"unclear,omitzero"`
}

// AskCustomer sends a question of up to 2,000 characters to the chat of an action that is
// [AwaitingReview], without taking the conversation over. The customer's next message is its answer,
// and starts no turn. The question and the answer each restart the action's time, up to three times
// its usual wait in all. Neither changes the digest or any approval.
//
// The key is optional, and works as for [Agent.SendOnce]. AskCustomer returns [ErrConflict] if the action
// is in another state, has no open chat, or has had five questions.
func (a *Agent) AskCustomer(ctx context.Context, r Reviewer, actionID, key, text string) (Action, error) {
	asked, err := a.engine.Turns.Ask(ctx, r.internal(), actionID, key, text)
	if err != nil {
		return Action{}, err
	}
	return viewAction(asked, staffViewer), nil
}

// CloseConversation ends a chat for good, and tells the customer. It stops a turn in progress as
// [Agent.TakeOver] does. Open actions go on: they can still be confirmed, decided and run, and their
// notices still appear. Closing a closed chat changes nothing.
func (a *Agent) CloseConversation(ctx context.Context, r Reviewer, conversationID string) error {
	return a.engine.Turns.Close(ctx, r.internal(), conversationID)
}
