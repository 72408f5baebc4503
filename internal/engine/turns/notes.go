package turns

import (
	"context"
	"slices"

	"github.com/okaygate/okaygate/internal/core/audit"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// AddNote stores a note on any conversation or, if actionID is not empty, on one of its actions. It adds no
// event, so it is not activity. If the reviewer has used the key there before, it returns the earlier note.
func (s *Service) AddNote(ctx context.Context, r identity.Reviewer, id, actionID, key, text string) (n *record.Note, err error) {
	if key, err = acceptInput("the note", r, key, &text, min(s.cfg.MessageChars, record.MaxNoteChars)); err != nil {
		return nil, err
	}
	err = s.updateConversation(ctx, r, id, func(tx *txn.Tx, c *record.Conversation) (err error) {
		if n, err = notedWithKey(tx, c, key, actionID, text); n != nil || err != nil {
			return err
		}
		if actionID != "" {
			if a, err := tx.Action(actionID); err != nil {
				return err
			} else if a.Conversation != c.ID {
				return store.NotFound("action in this conversation with the ID", actionID)
			}
		}
		if c.NoteCount >= record.MaxNotes {
			return fault.New(fault.ErrConflict, "the conversation has reached its limit of %d notes", record.MaxNotes)
		}
		n = &record.Note{ID: record.NewID("note"), Action: actionID, Author: r.Name, Text: text, At: tx.Now, KeyHash: key}
		tx.AddNote(c, n)
		tx.Audit(audit.Entry{Event: audit.Note, Who: audit.ByReviewer(r.Name), Customer: c.Customer.ID, Conversation: c.ID, ID: n.ID, Status: "added"})
		return nil
	})
	return n, err
}

// notedWithKey returns the note that was added with a key, or nil.
func notedWithKey(tx *txn.Tx, c *record.Conversation, key, actionID, text string) (*record.Note, error) {
	if key == "" {
		return nil, nil
	}
	all, err := tx.Notes(c)
	i := slices.IndexFunc(all, func(n *record.Note) bool { return n.KeyHash == key })
	if i < 0 {
		return nil, err
	}
	if all[i].Text != text || all[i].Action != actionID {
		return nil, fault.New(fault.ErrInvalid, "the idempotency key was used for another note")
	}
	return all[i], nil
}
