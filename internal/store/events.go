package store

import (
	"database/sql"
	"slices"
	"time"

	"github.com/okaygate/okaygate/internal/core/record"
)

// Append adds an event to a conversation's log and returns its number. The
// conversation must be saved afterwards.
func (t *Tx) Append(c *record.Conversation, kind record.Kind, data any) int64 {
	return t.AppendOn(0, c, kind, data)
}

// AppendOn is Append for data that leaves out what an earlier event has; see
// [record.Event.Decode]. Whoever reads the event gets the whole.
func (t *Tx) AppendOn(base int64, c *record.Conversation, kind record.Kind, data any) int64 {
	e := &loggedEvent{kind: kind, at: t.Now.UnixMilli(), base: base, data: t.marshal(data)}
	if c.HasSize() && slices.Contains(record.Sized, kind) {
		c.Size += len(e.data)
	}
	c.LastEvent++
	if c.UpdatedAt = t.Now; slices.Contains(record.Shown, kind) {
		c.LastShown = c.LastEvent
	}
	if kind == record.KindMessage {
		if c.Unread = c.LastEvent; roleOf(data) == record.Customer {
			c.Unread = 0
		}
	}
	t.exec(`INSERT INTO events (conversation, seq, kind, at, base, data) VALUES ($1, $2, $3, $4, $5, $6)`,
		c.ID, c.LastEvent, string(kind), e.at, sql.NullInt64{Int64: base, Valid: base != 0}, string(e.data))
	t.noteEvent(c, kind, base, data)
	if stored := t.conversations[c.ID]; stored != nil {
		if stored.appended++; stored.hasLog {
			stored.log = append(stored.log, e)
		}
	}
	return c.LastEvent
}

// Events reads a conversation's events of some kinds, numbered above after and
// up to upTo. The caller must not change what they point to.
func (t *Tx) Events(conversation string, after, upTo int64, kinds ...record.Kind) ([]record.Event, error) {
	if upTo <= after {
		return nil, nil
	}
	if c := t.conversations[conversation]; c != nil && c.hasLog {
		return c.log.events(after, min(upTo, int64(len(c.log))), kinds)
	}
	// SQLite builds a table for an IN, each time that it runs. The kinds are constants.
	return t.events(`conversation = $1 AND seq > $2 AND seq <= $3 AND (kind = `+quoted(kinds, " OR kind = ")+`) ORDER BY seq`,
		conversation, after, upTo)
}

// KeepLog has the log of a conversation that the transaction has read kept in memory, for a
// caller that reads it again at each step.
func (t *Tx) KeepLog(conversation string) error {
	if c := t.conversations[conversation]; !c.hasLog {
		return t.fetchLog(c)
	}
	return nil
}

// LastResult reads the result of a conversation's last turn. It is nil if no turn has ended.
func (t *Tx) LastResult(conversation string) (*record.Result, error) {
	var found []record.Event
	var err error
	if c := t.conversations[conversation]; c != nil && c.hasLog {
		for seq := int64(len(c.log)); seq > 0 && found == nil && err == nil; seq-- {
			found, err = c.log.events(seq-1, seq, []record.Kind{record.KindResult})
		}
	} else {
		found, err = t.events(`conversation = $1 AND kind = $2 ORDER BY seq DESC LIMIT 1`, conversation, string(record.KindResult))
	}
	if len(found) == 0 {
		return nil, err
	}
	return found[0].Result, nil
}

// LastEventNumbers reads the number of each conversation's last event. One that is gone is left out.
func (t *Tx) LastEventNumbers(conversations []string) (map[string]int64, error) {
	ends := map[string]int64{}
	_, err := scan(t, func(row row, id *string) error {
		var end int64
		err := row.Scan(id, &end)
		ends[*id] = end
		return err
	}, `SELECT id, (SELECT COALESCE(MAX(seq), 0) FROM events WHERE conversation = conversations.id)
		FROM conversations WHERE id IN `+t.list("$1"), t.encode(slices.DeleteFunc(slices.Clone(conversations), func(id string) bool { return isUnstorable(id) })))
	return ends, err
}

func (t *Tx) events(where string, args ...any) ([]record.Event, error) {
	return scan(t, func(row row, e *record.Event) error {
		var at int64
		var data []byte
		var base sql.RawBytes
		if err := row.Scan(&e.Seq, (*string)(&e.Kind), &at, &data, &base); err != nil {
			return err
		}
		e.At = time.UnixMilli(at).UTC()
		return e.Decode(data, base)
	}, `SELECT seq, kind, at, data, CASE WHEN base IS NOT NULL THEN
			(SELECT data FROM events AS earlier WHERE earlier.conversation = events.conversation AND earlier.seq = events.base) END
		FROM events WHERE `+where, args...)
}
