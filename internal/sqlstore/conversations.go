package sqlstore

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/identity"
	"github.com/okaygate/okaygate/internal/model"
	"github.com/okaygate/okaygate/internal/record"
)

// A storedConversation remembers what the indexes hold.
type storedConversation struct {
	*record.Conversation
	indexed conversationKeys
}

type conversationKeys struct {
	state          record.State
	dueAt, endedAt sql.NullInt64
}

func storedAs(c *record.Conversation) *storedConversation {
	return &storedConversation{c, conversationKeys{c.State, millis(c.ClosesAt), millis(c.EndedAt)}}
}

// Conversation reads a conversation.
func (t *Tx) Conversation(id string) (*record.Conversation, error) {
	if stored := t.conversations[id]; stored != nil {
		return stored.Conversation, nil
	}
	found, err := records[record.Conversation](t, `SELECT data FROM conversations WHERE id = $1`, id)
	c, err := only("conversation", id, found, err)
	if err == nil {
		t.conversations[id] = storedAs(c)
	}
	return c, err
}

// Conversations lists conversations, for reading only.
func (t *Tx) Conversations(f Filter) ([]*record.Conversation, error) {
	query, args := f.query("data", "conversations")
	return records[record.Conversation](t, query, args...)
}

// DueConversations lists those that have been idle for too long.
func (t *Tx) DueConversations(limit int) ([]Due, error) { return t.due("conversations", limit) }

// SaveConversation stores a new conversation, or changes one that this transaction read.
// Naming a column rewrites its indexes, so that is done only when one has changed.
func (t *Tx) SaveConversation(c *record.Conversation) {
	was, is := t.conversations[c.ID], storedAs(c)
	t.conversations[c.ID] = is
	switch keys := is.indexed; {
	case was == nil:
		t.exec(`INSERT INTO conversations (id, data, state, due_at, ended_at, customer) VALUES ($1, $2, $3, $4, $5, $6)`,
			c.ID, t.encode(c), string(keys.state), keys.dueAt, keys.endedAt, c.Customer.ID)
	case was.indexed == keys:
		t.exec(`UPDATE conversations SET data = $2 WHERE id = $1`, c.ID, t.encode(c))
	default:
		t.exec(`UPDATE conversations SET data = $2, state = $3, due_at = $4, ended_at = $5 WHERE id = $1`,
			c.ID, t.encode(c), string(keys.state), keys.dueAt, keys.endedAt)
	}
}

// Append adds an event to a conversation's log and returns its number. The
// conversation must be saved afterwards.
func (t *Tx) Append(c *record.Conversation, kind record.Kind, data any) int64 {
	c.LastEvent++
	if c.UpdatedAt = t.Now; slices.Contains(record.Shown, kind) {
		c.LastShown = c.LastEvent
	}
	t.exec(`INSERT INTO events (conversation, seq, kind, at, data) VALUES ($1, $2, $3, $4, $5)`,
		c.ID, c.LastEvent, string(kind), millis(t.Now), t.encode(data))
	return c.LastEvent
}

// Events reads a conversation's events of some kinds, numbered above after and
// up to upTo.
func (t *Tx) Events(conversation string, after, upTo int64, kinds ...record.Kind) ([]record.Event, error) {
	args, list := []any{conversation, after, upTo}, ""
	for _, kind := range kinds {
		args = append(args, string(kind))
		list += fmt.Sprintf(", $%d", len(args))
	}
	return scan(t, scanEvent, `SELECT seq, kind, at, data FROM events
		WHERE conversation = $1 AND seq > $2 AND seq <= $3 AND kind IN (`+list[len(", "):]+`) ORDER BY seq`, args...)
}

// LastEvent reads a conversation's latest event of a kind, if it has one.
func (t *Tx) LastEvent(conversation string, kind record.Kind) ([]record.Event, error) {
	return scan(t, scanEvent, `SELECT seq, kind, at, data FROM events
		WHERE conversation = $1 AND kind = $2 ORDER BY seq DESC LIMIT 1`, conversation, string(kind))
}

func scanEvent(rows *sql.Rows, e *record.Event) error {
	var at int64
	var data []byte
	err := rows.Scan(&e.Seq, &e.Kind, &at, &data)
	e.At, e.Data = time.UnixMilli(at).UTC(), json.RawMessage(data)
	return err
}

// Call reads a call.
func (t *Tx) Call(id string) (*record.Call, error) {
	found, err := records[record.Call](t, `SELECT data FROM calls WHERE id = $1`, id)
	return only("call", id, found, err)
}

// Calls lists a conversation's calls, oldest first.
func (t *Tx) Calls(conversation string) ([]*record.Call, error) {
	return records[record.Call](t, `SELECT data FROM calls WHERE conversation = $1 ORDER BY id`, conversation)
}

// SaveCall stores a new or changed call.
func (t *Tx) SaveCall(c *record.Call) {
	t.exec(`INSERT INTO calls (id, conversation, data) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET data = excluded.data`, c.ID, c.Conversation, t.encode(c))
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

// Identity reads a customer as they, or the same actor, were last presented.
func (t *Tx) Identity(c identity.Customer) (*identity.Customer, error) {
	found, err := records[identity.Customer](t, `SELECT data FROM identities WHERE customer = $1 AND actor = $2`, c.ID, c.Actor)
	return only("customer", c.ID, found, err)
}

// SaveIdentity stores a customer as they are presented now.
func (t *Tx) SaveIdentity(c identity.Customer) {
	t.exec(`INSERT INTO identities (customer, actor, data) VALUES ($1, $2, $3)
		ON CONFLICT (customer, actor) DO UPDATE SET data = excluded.data WHERE identities.data <> excluded.data`,
		c.ID, c.Actor, t.encode(c))
}
