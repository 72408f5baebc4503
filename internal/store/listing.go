package store

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/core/search"
)

// A Listing is a conversation with what a list shows of its messages. A notice does not count as a message.
type Listing struct {
	*record.Conversation
	First     string    // the text of its first message, if it has one
	MessageAt time.Time // of its last message, or else when it began
}

// Cursor returns the [Filter.After] with which a filter goes on after this conversation.
func (l Listing) Cursor(f Filter) string {
	if f.ByMessage {
		return fmt.Sprint(l.MessageAt.UnixMilli(), "-", l.ID)
	}
	return l.ID
}

// splitCursor reads a cursor of the order by messages. One that is not valid comes before every conversation.
func splitCursor(cursor string) (at int64, id string) {
	number, id, _ := strings.Cut(cursor, "-")
	at, _ = strconv.ParseInt(number, 10, 64)
	return at, id
}

// Listings lists conversations, for reading only.
func (t *Tx) Listings(f Filter) ([]Listing, error) {
	query, args := t.matching(search.Conversations, f).query(`data, message_at, CASE WHEN caller IS NULL THEN (SELECT data FROM events
		WHERE conversation = conversations.id AND kind = 'message' AND data NOT LIKE '%"role":"notice"%' ORDER BY seq LIMIT 1) END`, "conversations")
	return scan(t, func(row row, l *Listing) error {
		var data, first sql.RawBytes
		var at int64
		var m record.Message
		err := row.Scan(&data, &at, &first)
		if err == nil && first != nil {
			err = codec.Unmarshal(first, &m)
		}
		if l.First, l.MessageAt = m.Gist(), time.UnixMilli(at).UTC(); err != nil {
			return err
		}
		return codec.Unmarshal(data, &l.Conversation)
	}, query, args...)
}
