package store

import (
	"encoding/base64"
	"slices"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/codec"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
)

// An Attachment is a stored file, without its bytes.
type Attachment struct {
	attachment.Info
	Conversation, Customer string
	Sent                   bool // a message has it
}

// AddAttachment stores a file that no message has yet. Unless [Tx.KeepAttachment] follows, it comes due for deletion.
func (t *Tx) AddAttachment(c *record.Conversation, f attachment.File) {
	t.exec(`INSERT INTO attachments (id, conversation, customer, by_guest, size, created_at, due_at, data) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		f.ID, c.ID, c.Customer.ID, flag(identity.IsGuest(c.Customer.ID)), int64(f.Size), millis(t.Now), millis(t.Now.Add(attachment.QuotaPeriod)), t.encode(f.Info))
	if t.db.Server != nil { // its values travel as text
		t.exec(`INSERT INTO attachment_contents (id, content) VALUES ($1, decode($2, 'base64'))`, f.ID, base64.StdEncoding.EncodeToString(f.Data))
	} else {
		t.exec(`INSERT INTO attachment_contents (id, content) VALUES ($1, $2)`, f.ID, f.Data)
	}
}

// KeepAttachment records that a message has a file, which then lasts as long as its conversation.
// The conversation must be saved afterwards.
func (t *Tx) KeepAttachment(c *record.Conversation, f attachment.Info) {
	c.Attachments = append(slices.Clip(c.Attachments), f)
	t.exec(`UPDATE attachments SET due_at = NULL WHERE id = $1`, f.ID)
}

// MoveAttachments gives all of a conversation's files, sent or not, to a new conversation and its
// customer. They keep their IDs. Both conversations must be saved afterwards.
func (t *Tx) MoveAttachments(from, to *record.Conversation) {
	to.Attachments, from.Attachments = slices.Concat(to.Attachments, from.Attachments), nil
	t.exec(`UPDATE attachments SET conversation = $2, customer = $3 WHERE conversation = $1`, from.ID, to.ID, to.Customer.ID)
}

// Attachment reads what is known of a file.
func (t *Tx) Attachment(id string) (*Attachment, error) {
	found, err := scan(t, func(row row, into **Attachment) error {
		a := new(Attachment)
		var data []byte
		if err := row.Scan(&a.Conversation, &a.Customer, &a.Sent, &data); err != nil {
			return err
		}
		*into = a
		return codec.Unmarshal(data, &a.Info)
	}, `SELECT conversation, customer, CASE WHEN due_at IS NULL THEN 1 ELSE 0 END, data FROM attachments WHERE id = $1`, id)
	return only("attachment", id, found, err)
}

// AttachmentContents reads the bytes of some files, by their IDs. One that is gone is left out.
func (t *Tx) AttachmentContents(ids ...string) (map[string][]byte, error) {
	column := `content`
	if t.db.Server != nil {
		column = `encode(content, 'base64')`
	}
	contents := map[string][]byte{}
	_, err := scan(t, func(row row, id *string) error {
		var content []byte
		err := row.Scan(id, &content)
		if err == nil && t.db.Server != nil {
			content, err = base64.StdEncoding.AppendDecode(nil, content)
		}
		contents[*id] = content
		return err
	}, `SELECT id, `+column+` FROM attachment_contents WHERE id IN `+t.list("$1"), t.encode(ids))
	return contents, err
}

// Uploaded returns what a customer has uploaded in the period of the quotas.
func (t *Tx) Uploaded(customer string) (attachment.Usage, error) {
	return t.uploaded(`customer = $2`, customer)
}

// UploadedByGuests is [Tx.Uploaded] for all guests together. After an update has called it, no other
// can until that one ends.
func (t *Tx) UploadedByGuests() (attachment.Usage, error) {
	if t.Customer != "" {
		t.lock("guests' attachments")
	}
	return t.uploaded(`by_guest = 1`)
}

func (t *Tx) uploaded(where string, args ...any) (used attachment.Usage, err error) {
	_, err = scan(t, func(row row, _ *struct{}) error { return row.Scan(&used.Files, &used.Bytes) },
		`SELECT COUNT(*), COALESCE(SUM(size), 0) FROM attachments WHERE created_at > $1 AND `+where,
		append([]any{millis(t.Now.Add(-attachment.QuotaPeriod))}, args...)...)
	return used, err
}

// DueAttachments lists the files that were never sent, and have been kept long enough.
func (t *Tx) DueAttachments(limit int) ([]Due, error) { return t.due("attachments", limit) }

// DeleteUnsentAttachment erases a file of the customer whose lock is held, unless a message has it.
func (t *Tx) DeleteUnsentAttachment(id string) {
	t.exec(`DELETE FROM attachments WHERE id = $1 AND customer = $2 AND due_at IS NOT NULL`, id, t.Customer)
	if t.db.Scrub != nil {
		t.exec(`UPDATE store SET erasures = erasures + 1`)
	}
}
