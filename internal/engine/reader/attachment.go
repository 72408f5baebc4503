package reader

import (
	"cmp"
	"context"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// Attachment returns a file to its customer or, once it has been sent, to a reviewer.
func (s *Service) Attachment(ctx context.Context, who identity.Person, id string) (attachment.File, error) {
	return withRoom(ctx, func() (attachment.File, error) {
		return txn.ReadAs(ctx, s.db, who, func(tx *store.Tx) (none attachment.File, err error) {
			f, err := tx.Attachment(id)
			if err != nil {
				return none, err
			}
			sees, err := txn.Sees(tx, who, f.Customer, f.Conversation)
			if _, isCustomer := who.(identity.Customer); !sees || !isCustomer && !f.Sent {
				return none, cmp.Or(err, store.NotFound("attachment", id))
			}
			if err := hold(ctx, f.Size); err != nil {
				return none, err
			}
			contents, err := tx.AttachmentContents(id)
			return attachment.File{Info: f.Info, Data: contents[id]}, err
		})
	})
}
