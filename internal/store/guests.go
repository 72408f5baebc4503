package store

import (
	"cmp"
	"time"

	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
)

// ofGuest selects guests' conversations, in the words of their index. SQLite's LIKE would ignore case.
const ofGuest = `substr(customer, 1, 15) = '` + identity.GuestPrefix + `'`

// EndedGuestConversations lists the guests' conversations that ended before a time.
func (t *Tx) EndedGuestConversations(before time.Time, limit int) ([]Due, error) {
	return scan(t, scanDue, `SELECT id, customer FROM conversations WHERE ended_at IS NOT NULL AND `+ofGuest+`
		AND ended_at + 0 < $1 ORDER BY ended_at + 0 LIMIT $2`, millis(before), limit)
}

// GuestsWithStaff counts the guests' chats that wait for staff, without those of channels, and the conversations
// that staff have of the guest whose lock is held. No other transaction can count them until this one ends.
func (t *Tx) GuestsWithStaff() (waiting, own int64) {
	t.lock("guests with staff")
	found, err := scan(t, func(row row, n *[2]int64) error { return row.Scan(&n[0], &n[1]) }, `SELECT
		(SELECT COUNT(*) FROM conversations WHERE waiting_since IS NOT NULL AND channel IS NULL AND `+ofGuest+`),
		(SELECT COUNT(*) FROM conversations WHERE customer = $1 AND state || '' = $2)`, t.Customer, string(record.WithHuman))
	if t.err = cmp.Or(t.err, err); len(found) == 0 {
		return 0, 0
	}
	return found[0][0], found[0][1]
}

// LockGuest takes a guest's lock in a transaction that holds a customer's. Call it before anything
// else. It can't deadlock, because no transaction takes the two in the other order.
func (t *Tx) LockGuest(id string) { t.lock("customer " + id) }

// ClaimedConversation reads the conversation that a guest's has become, by the ID that it had.
func (t *Tx) ClaimedConversation(original string) (*record.Conversation, error) {
	found, err := scan(t, scanString, `SELECT conversation FROM guest_claims WHERE original = $1`, original)
	if len(found) == 0 {
		return nil, cmp.Or(err, NotFound("conversation", original))
	}
	return t.Conversation(found[0])
}

// ClaimedFrom reports whether a guest's conversation has been claimed, and was that guest's.
func (t *Tx) ClaimedFrom(guest, original string) (bool, error) {
	found, err := scan(t, scanString, `SELECT original FROM guest_claims WHERE original = $1 AND guest = $2`, original, guest)
	return len(found) > 0, err
}

// GuestSignedIn reports whether a customer has claimed a conversation of a guest.
func (t *Tx) GuestSignedIn(guest string) (bool, error) {
	found, err := scan(t, scanString, `SELECT original FROM guest_claims WHERE guest = $1 LIMIT 1`, guest)
	return len(found) > 0, err
}

// MoveConversation deletes a guest's conversation, and gives all that it contains to a new one of the
// customer whose lock is held. It needs [Tx.LockGuest]. A worker of the old conversation keeps its
// lease, so that it can record what it has spent.
func (t *Tx) MoveConversation(from, to *record.Conversation) error {
	calls, err := t.Calls(from.ID)
	if err != nil {
		return err
	}
	t.MoveAttachments(from, to)
	t.SaveConversation(to)
	for _, call := range calls { // each still names the guest, for whom it was made
		call.Conversation = to.ID
		t.exec(`UPDATE calls SET conversation = $2, data = $3 WHERE id = $1`, call.ID, to.ID, t.encode(call))
	}
	deliveries, err := t.Deliveries(Filter{Conversation: from.ID})
	if err != nil {
		return err
	}
	for _, d := range deliveries { // a sender takes the lock of the customer that a delivery names
		d.Conversation, d.Customer = to.ID, to.Customer.ID
		t.exec(`UPDATE deliveries SET conversation = $2, data = $3 WHERE id = $1`, d.ID, to.ID, t.encode(d))
	}
	for _, table := range []string{"events", "notes", "sends", "memos", "codes"} {
		t.exec(`UPDATE `+table+` SET conversation = $2 WHERE conversation = $1`, from.ID, to.ID)
	}
	t.exec(`UPDATE deliveries SET thread = $2 WHERE conversation = $2 AND thread = $1`, from.ID, to.ID) // so that later messages wait for these

	// The messages are indexed again, so that the customer's name finds them.
	t.lockSearch()
	for _, table := range []string{"search_queue", "search"} {
		t.exec(`DELETE FROM `+table+` WHERE conversation = $1`, from.ID)
	}
	written, err := t.Events(to.ID, 0, to.LastEvent, record.KindMessage)
	for _, e := range written {
		if e.Message.Role != record.Notice {
			t.exec(`INSERT INTO search_queue (conversation, seq) VALUES ($1, $2)`, to.ID, e.Seq)
		}
	}

	t.exec(`INSERT INTO guest_claims (original, guest, conversation) VALUES ($1, $2, $3)`, from.ID, from.Customer.ID, to.ID)
	t.exec(`DELETE FROM conversations WHERE id = $1`, from.ID)
	t.forgetIfGone(from.Customer.ID, "identities", "spending")
	delete(t.conversations, from.ID)
	return err
}

// ClaimedInto lists the IDs that a portion's conversations had as a guest's. It is empty unless the portion is whole.
func (t *Tx) ClaimedInto(p Portion) ([]string, error) {
	if len(p.Conversations) == 0 || !p.Whole() {
		return nil, nil
	}
	ids, args := p.list()
	return scan(t, scanString, `SELECT original FROM guest_claims WHERE conversation IN `+ids, args...)
}

// eraseClaims erases what is kept under the IDs that some conversations had as a guest's.
func (t *Tx) eraseClaims(ids string, args []any) {
	claims := `FROM guest_claims WHERE conversation IN ` + ids
	t.exec(`UPDATE audit SET detail = '' WHERE conversation IN (SELECT original `+claims+`) AND detail <> ''`, args...)
	t.exec(`DELETE `+claims, args...)
}
