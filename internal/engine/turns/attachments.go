package turns

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/media"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/engine/worker"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/store"
)

// A file reaches a message in three steps. It is cleaned, which is slow, and so is done outside any
// transaction. It is then admitted and stored, and lastly attached. A chat uploads first and attaches
// later. A channel whose messages arrive whole does the last two steps in the message's transaction.

// Upload stores a file for a later message of the customer. It reads the content only if the
// conversation has room. The reader may fail with [fault.ErrTooLarge] if it knows the size already.
func (s *Service) Upload(ctx context.Context, customer identity.Customer, id, name string, content io.Reader) (none attachment.Info, err error) {
	var locale string
	defer func() { err = s.translateRefusal(err, locale) }()
	_, err = txn.ReadConversation(ctx, s.db, customer, id, func(tx *store.Tx, c *record.Conversation) (any, error) {
		locale = c.Locale
		return nil, admitFile(tx, c, attachment.Info{})
	})
	if err != nil {
		return none, err
	}
	data, err := io.ReadAll(io.LimitReader(content, attachment.MaxUploadBytes+1))
	if errors.Is(err, fault.ErrTooLarge) {
		err = attachment.TooLarge(attachment.MaxUploadBytes)
	}
	if err != nil {
		return none, err
	}
	f, err := cleanFile(ctx, customer.ID, name, data)
	if err != nil {
		return none, err
	}
	return f.Info, s.db.Update(ctx, customer.ID, func(tx *txn.Tx) error {
		c, err := tx.Conversation(id)
		if err != nil {
			return err
		}
		return storeFile(tx, c, f)
	})
}

// translateRefusal puts an error that refuses a file into a conversation's language.
func (s *Service) translateRefusal(err error, locale string) error {
	if refusal, ok := errors.AsType[*attachment.Refusal](err); ok {
		refusal.Sentence = s.messages.For(locale).Text(refusal.Text)
	}
	return err
}

// cleanFile returns a customer's file as it would be stored. Anyone can be many guests, so they all wait in one queue.
func cleanFile(ctx context.Context, customer, name string, data []byte) (attachment.File, error) {
	if identity.IsGuest(customer) {
		customer = identity.GuestPrefix
	}
	f, err := media.Clean(ctx, customer, name, data)
	f.ID = record.NewID("att")
	return f, err
}

// admitFile returns an error unless a conversation and the quotas have room for a file.
func admitFile(tx *store.Tx, c *record.Conversation, f attachment.Info) error {
	if err := checkOpenChat(c); err != nil {
		return err
	}
	if err := attachment.CheckRoom(c.Attachments, f); err != nil {
		return err
	}
	used, err := tx.Uploaded(c.Customer.ID)
	if err != nil {
		return err
	}
	if !identity.IsGuest(c.Customer.ID) {
		return attachment.CustomerQuota.Check(used, f.Size)
	}
	if err := attachment.GuestQuota.Check(used, f.Size); err != nil {
		return err
	}
	if used, err = tx.UploadedByGuests(); err != nil {
		return err
	}
	return attachment.AllGuestsQuota.Check(used, f.Size)
}

// storeFile stores a clean file, if it is admitted.
func storeFile(tx *txn.Tx, c *record.Conversation, f attachment.File) error {
	err := admitFile(tx.Tx, c, f.Info)
	if err == nil {
		tx.AddAttachment(c, f)
	}
	return err
}

// attachUploads gives a customer's message files that they have uploaded to its conversation, and not yet sent.
func attachUploads(tx *txn.Tx, c *record.Conversation, m *record.Message, ids []string) error {
	for _, id := range ids {
		f, err := tx.Attachment(id)
		switch {
		case errors.Is(err, fault.ErrNotFound), err == nil && f.Conversation != c.ID:
			return attachment.Refuse(fault.ErrInvalid, messages.AttachmentMissing)
		case err != nil:
			return err
		case f.Sent:
			return attachment.Refuse(fault.ErrInvalid, messages.AttachmentSent)
		}
		if err := attachment.CheckRoom(c.Attachments, f.Info); err != nil {
			return err
		}
		attach(tx, c, m, f.Info)
	}
	return nil
}

func attach(tx *txn.Tx, c *record.Conversation, m *record.Message, f attachment.Info) {
	m.Attachments = append(m.Attachments, f)
	tx.KeepAttachment(c, f)
}

// An Enclosure is a file that arrived inside a message, as those of an email do.
type Enclosure struct {
	Name string
	Data []byte

	Refusal error // an [attachment.Refusal], if the channel could not get the data
}

// A cleanEnclosure has either a file or the reason why there is none.
type cleanEnclosure struct {
	name string
	file attachment.File
	err  error
}

// cleanEnclosures cleans as many files as a conversation can hold. One refusal stands for all the rest.
func cleanEnclosures(ctx context.Context, customer string, all []Enclosure) (clean []cleanEnclosure, err error) {
	for i, e := range all[:min(len(all), attachment.MaxFiles+1)] {
		next := cleanEnclosure{name: attachment.BaseName(e.Name), err: attachment.Refuse(fault.ErrConflict, messages.AttachmentLimit)}
		if e.Refusal != nil {
			next.err = e.Refusal
		} else if i < attachment.MaxFiles {
			next.file, next.err = cleanFile(ctx, customer, e.Name, e.Data)
		}
		clean = append(clean, next)
	}
	return clean, ctx.Err()
}

// attachEnclosures stores files and gives them to a customer's message, which has yet to be added.
// It leaves out those that are refused, and returns a notice for each; see [reportSkipped].
func attachEnclosures(tx *txn.Tx, c *record.Conversation, m *record.Message, all []cleanEnclosure) (skipped []messages.Text, err error) {
	for _, e := range all {
		if e.err == nil {
			e.err = storeFile(tx, c, e.file)
		}
		switch refusal, refused := errors.AsType[*attachment.Refusal](e.err); {
		case refused:
			skipped = append(skipped, messages.New(messages.AttachmentSkipped, "name", e.name, "reason", refusal.Text))
		case e.err != nil:
			return nil, e.err
		default:
			attach(tx, c, m, e.file.Info)
		}
	}
	return skipped, nil
}

// reportSkipped tells the customer and the model about the files that the last message went without.
func reportSkipped(tx *txn.Tx, c *record.Conversation, skipped []messages.Text) {
	for _, notice := range skipped {
		addNotice(tx, c, notice, "")
		tx.Append(c, record.KindUpdate, marked(fileSkipped, notice.String()))
	}
}

// checkFiles returns an error unless a person may send a draft's files.
func (d Draft) checkFiles(who identity.Person) error {
	if _, isCustomer := who.(identity.Customer); !isCustomer && d.hasFiles() {
		return fault.New(fault.ErrInvalid, "only the customer can attach files")
	}
	if len(d.Attachments) > attachment.MaxFiles {
		return fault.New(fault.ErrTooLarge, "the message has %d attachments; the limit is %d", len(d.Attachments), attachment.MaxFiles)
	}
	return nil
}

func (d Draft) hasFiles() bool { return len(d.Attachments)+len(d.Enclosures) > 0 }

// checkResent returns an error unless a draft has the uploads of the message that was sent with its key.
// Enclosures get new IDs each time, and so are not compared.
func (d Draft) checkResent(m record.Message) error {
	if len(d.Enclosures) == 0 && !slices.Equal(attachment.IDs(m.Attachments), d.Attachments) {
		return fault.New(fault.ErrInvalid, "the idempotency key was used for a message with other attachments")
	}
	return nil
}

// DeleteUnsent erases the uploads that no message took in time, one in each transaction.
func (s *Service) DeleteUnsent(ctx context.Context) error {
	list, err := txn.Read(ctx, s.db, func(tx *store.Tx) ([]store.Due, error) { return tx.DueAttachments(worker.SweepBatch) })
	for _, due := range list {
		err = errors.Join(err, s.db.Update(ctx, due.Customer, func(tx *txn.Tx) error { tx.DeleteUnsentAttachment(due.ID); return nil }))
	}
	return err
}
