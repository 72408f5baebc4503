package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"time"

	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/search"
)

// A storedConversation remembers what the indexes hold, and the conversation's log if that is at hand.
type storedConversation struct {
	*record.Conversation
	indexed conversationKeys

	newMessage bool // since it was last saved

	log      eventLog // up to LastEvent, if hasLog
	hasLog   bool
	appended int64 // by this transaction
}

type conversationKeys struct {
	state          record.State
	dueAt, endedAt sql.NullInt64
	waitingSince   sql.NullInt64
}

func keysOf(c *record.Conversation) conversationKeys {
	return conversationKeys{c.State, millis(c.DueAt()), millis(c.EndedAt), millis(c.Wait.Since())}
}

// remember notes a conversation as it is stored, unless the transaction has read it before.
func (t *Tx) remember(c *record.Conversation) *record.Conversation {
	if t.conversations[c.ID] == nil {
		t.conversations[c.ID] = &storedConversation{Conversation: c, indexed: keysOf(c)}
		t.loadLog(t.conversations[c.ID])
	}
	return t.conversations[c.ID].Conversation
}

const selectConversation = `SELECT data FROM conversations WHERE id = $1`

// Conversation reads a conversation.
func (t *Tx) Conversation(id string) (*record.Conversation, error) {
	if stored := t.conversations[id]; stored != nil {
		return stored.Conversation, nil
	}
	found, err := records[record.Conversation](t, selectConversation, id)
	c, err := only("conversation", id, found, err)
	if err != nil {
		return nil, err
	}
	return t.remember(c), nil
}

// Conversations lists conversations, for reading only.
func (t *Tx) Conversations(f Filter) ([]*record.Conversation, error) {
	query, args := t.matching(search.Conversations, f).query("data", "conversations")
	return records[record.Conversation](t, query, args...)
}

// LatestOfCaller reads a caller's latest conversation for the customer whose lock is held. It returns nil if there is none.
func (t *Tx) LatestOfCaller(label string) (*record.Conversation, error) {
	found, err := records[record.Conversation](t, `SELECT data FROM conversations WHERE customer = $1 AND caller = $2 ORDER BY id DESC LIMIT 1`, t.Customer, label)
	if len(found) == 0 {
		return nil, err
	}
	return t.remember(found[0]), err
}

const selectNthStart = `SELECT data FROM conversations WHERE id = (
		SELECT id FROM conversations WHERE customer = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`

// NthLastStart returns when the customer whose lock is held started their nth
// last conversation, or the zero time if they have fewer.
func (t *Tx) NthLastStart(n int) (time.Time, error) {
	found, err := records[record.Conversation](t, selectNthStart, t.Customer, n-1)
	if len(found) == 0 {
		return time.Time{}, err
	}
	return found[0].CreatedAt, nil
}

// DueConversations lists the conversations that are to be closed, or whose turn is to be tried again.
func (t *Tx) DueConversations(limit int) ([]Due, error) { return t.due("conversations", limit) }

// SaveConversation stores a new conversation, or changes one that this transaction read.
// Naming a column rewrites its indexes, so that is done only when one has changed.
func (t *Tx) SaveConversation(c *record.Conversation) {
	switch was, keys := t.conversations[c.ID], keysOf(c); {
	case was == nil:
		t.remember(c)
		t.exec(`INSERT INTO conversations (id, data, state, due_at, ended_at, customer, caller, waiting_since, message_at, channel, external_id)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			c.ID, t.encode(c), string(keys.state), keys.dueAt, keys.endedAt, c.Customer.ID, optional(c.Caller), keys.waitingSince, c.CreatedAt.UnixMilli(),
			optional(c.Customer.Channel), optional(c.ExternalID))
	case was.newMessage:
		was.indexed, was.newMessage = keys, false
		t.exec(`UPDATE conversations SET data = $2, state = $3, due_at = $4, ended_at = $5, waiting_since = $6, message_at = $7 WHERE id = $1`,
			c.ID, t.encode(c), string(keys.state), keys.dueAt, keys.endedAt, keys.waitingSince, t.Now.UnixMilli())
	case was.indexed == keys:
		t.exec(`UPDATE conversations SET data = $2 WHERE id = $1`, c.ID, t.encode(c))
	default:
		was.indexed = keys
		t.exec(`UPDATE conversations SET data = $2, state = $3, due_at = $4, ended_at = $5, waiting_since = $6 WHERE id = $1`,
			c.ID, t.encode(c), string(keys.state), keys.dueAt, keys.endedAt, keys.waitingSince)
	}
}

// Prompt reads a prompt by its hash.
func (t *Tx) Prompt(hash string) (*model.Prompt, error) {
	found, err := records[model.Prompt](t, `SELECT data FROM prompts WHERE hash = $1`, hash)
	return only("prompt", hash, found, err)
}

// SavePrompt stores a prompt, once, and returns its hash.
func (t *Tx) SavePrompt(p *model.Prompt) string {
	data := t.encode(p)
	sum := sha256.Sum256([]byte(data))
	hash := hex.EncodeToString(sum[:])
	t.exec(`INSERT INTO prompts (hash, data) VALUES ($1, $2) ON CONFLICT (hash) DO NOTHING`, hash, data)
	return hash
}
