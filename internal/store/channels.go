package store

import (
	"strconv"
	"time"

	"github.com/okaygate/okaygate/internal/core/record"
)

// OpenWithExternalID reads the latest open conversation that has an external ID, of the customer whose
// lock is held. If a channel is named, it must have opened it. The result is nil if there is none.
func (t *Tx) OpenWithExternalID(channel, id string) (*record.Conversation, error) {
	found, err := t.Conversations(Filter{Customer: t.Customer, Channel: channel, ExternalID: id, NotClosed: true, Newest: true, Limit: 1})
	if len(found) == 0 {
		return nil, err
	}
	return t.remember(found[0]), err
}

// An Arrival is what is kept of a message that a channel has received. Its ID and Sender are hashes.
type Arrival struct {
	ID, Conversation, Sender string
	AnsweredAs               string // the group in whose limit it counts, or "" if nothing was sent back
}

// LockArrival keeps other transactions from storing an arrival, which they may take for another customer's.
func (t *Tx) LockArrival(id string) { t.lock("arrival " + id) }

// AddArrival stores an arrival.
func (t *Tx) AddArrival(a Arrival) {
	t.exec(`INSERT INTO arrivals (id, conversation, sender, answered_as, at) VALUES ($1, $2, $3, $4, $5)`,
		a.ID, a.Conversation, a.Sender, optional(a.AnsweredAs), millis(t.Now))
}

// ArrivedIn returns the conversations that some arrivals went into, newest first.
func (t *Tx) ArrivedIn(ids ...string) ([]string, error) {
	return scan(t, scanString, `SELECT conversation FROM arrivals WHERE id IN `+t.list("$1")+` GROUP BY conversation ORDER BY conversation DESC`, t.encode(ids))
}

// SenderAnswered reports whether at least n of a sender's arrivals have been answered since a time.
func (t *Tx) SenderAnswered(sender string, n int, since time.Time) (bool, error) {
	return t.answered(`sender = $1 AND answered_as || '' <> ''`, sender, n, since)
}

// GroupAnswered is [Tx.SenderAnswered] for a group. Transactions at the same moment do not see each other's.
func (t *Tx) GroupAnswered(group string, n int, since time.Time) (bool, error) {
	return t.answered(`answered_as = $1`, group, n, since)
}

func (t *Tx) answered(where, by string, n int, since time.Time) (bool, error) {
	found, err := scan(t, scanInt, `SELECT at FROM arrivals WHERE `+where+` AND at > $2 LIMIT 1 OFFSET $3`, by, millis(since), n-1)
	return len(found) > 0, err
}

// erasedCursor names the row, beside the channels' cursors, that has the time of the newest arrival that has been erased.
const erasedCursor = "erased"

// ErasedSince reports whether any arrival that was stored at a time, or later, has been erased.
func (t *Tx) ErasedSince(at time.Time) (bool, error) { return t.notedSince(erasedCursor, at) }

// noteErasedArrivals must run before a list of conversations loses its arrivals. It needs [Tx.lockSearch].
func (t *Tx) noteErasedArrivals(ids string, args []any) error {
	newest, err := scan(t, scanInt, `SELECT at FROM arrivals WHERE conversation IN `+ids+` ORDER BY at DESC LIMIT 1`, args...)
	if len(newest) == 0 {
		return err
	}
	noted, err := t.ErasedSince(time.UnixMilli(newest[0]))
	if !noted && err == nil {
		t.noteTime(erasedCursor, newest[0])
	}
	return err
}

func (t *Tx) noteTime(cursor string, unixMilli int64) {
	t.exec(`INSERT INTO cursors (channel, data) VALUES ($1, $2) ON CONFLICT (channel) DO UPDATE SET data = excluded.data`,
		cursor, strconv.FormatInt(unixMilli, 10))
}

// notedSince reports whether [Tx.noteTime] has stored some time, or a later one.
func (t *Tx) notedSince(cursor string, at time.Time) (bool, error) {
	noted, err := t.Cursor(cursor)
	if noted == "" {
		return false, err
	}
	last, err := strconv.ParseInt(noted, 10, 64)
	return at.UnixMilli() <= last, err
}

// SaveCode stores a new or changed code.
func (t *Tx) SaveCode(c *record.Code) {
	t.exec(`INSERT INTO codes (id, conversation, recipient, issued_at, data) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET issued_at = excluded.issued_at, data = excluded.data`,
		c.ID, c.Conversation, c.Recipient, millis(c.IssuedAt), t.encode(c))
}

// CodesIn lists a conversation's codes that were issued after a time, oldest first.
func (t *Tx) CodesIn(conversation string, since time.Time) ([]*record.Code, error) {
	return records[record.Code](t, `SELECT data FROM codes WHERE conversation = $1 AND issued_at > $2 ORDER BY issued_at, id`, conversation, millis(since))
}

// CodesFor is [Tx.CodesIn] for a recipient. No other transaction can list them until this one ends.
func (t *Tx) CodesFor(recipient string, since time.Time) ([]*record.Code, error) {
	t.lock("codes " + recipient)
	return records[record.Code](t, `SELECT data FROM codes WHERE recipient = $1 AND issued_at > $2 ORDER BY issued_at, id`, recipient, millis(since))
}

// Cursor returns how far a channel has read, or "".
func (t *Tx) Cursor(channel string) (string, error) {
	found, err := scan(t, scanString, `SELECT data FROM cursors WHERE channel = $1`, channel)
	if len(found) == 0 {
		return "", err
	}
	return found[0], err
}

// SwapCursor replaces a channel's cursor if it is still as it was, and reports whether it did.
func (t *Tx) SwapCursor(channel, was, next string) bool {
	return t.changed(`INSERT INTO cursors (channel, data) VALUES ($1, $3)
		ON CONFLICT (channel) DO UPDATE SET data = excluded.data WHERE cursors.data = $2`, channel, was, next) == 1
}
