package turns

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/model"
	"github.com/okaygate/okaygate/internal/core/record"
	"github.com/okaygate/okaygate/internal/engine/txn"
	"github.com/okaygate/okaygate/internal/store"
)

// This file shows customers' files to the model. The history has only a reference to each.

// fileMemory limits the stored bytes of the files in a node's requests to the model. A request takes
// about three times that much memory. One that has no files never waits.
const fileMemory = 128 << 20

// guestFileMemory is the part of fileMemory that all guests together may hold or wait for.
const guestFileMemory = fileMemory / 4

// A fileRoom shares out [fileMemory].
type fileRoom struct{ all, guests *semaphore.Weighted }

func newFileRoom() fileRoom {
	return fileRoom{semaphore.NewWeighted(fileMemory), semaphore.NewWeighted(guestFileMemory)}
}

// reserve waits until a number of bytes are free.
func (r fileRoom) reserve(ctx context.Context, size int64, forGuest bool) (release func(), err error) {
	releaseShare := func() {}
	if forGuest {
		if err := r.guests.Acquire(ctx, size); err != nil {
			return nil, err
		}
		releaseShare = func() { r.guests.Release(size) }
	}
	if err := r.all.Acquire(ctx, size); err != nil {
		releaseShare()
		return nil, err
	}
	return func() { r.all.Release(size); releaseShare() }, nil
}

// fileBlocks returns the blocks for a message's files. They go before its text, where Claude reads them best.
func fileBlocks(m *record.Message) (blocks []block) {
	for _, f := range m.Attachments {
		blocks = append(blocks, textBlock(model.FileMark+"\n"+escape(f.Name)+"\n⟦end⟧"), block{Type: model.FileBlock, ID: f.ID})
	}
	return blocks
}

// customerBlocks returns the blocks for a customer's message, whose text may be blank if it came with files.
func customerBlocks(m *record.Message) []block {
	if text := m.Text.String(); strings.TrimSpace(text) != "" {
		return append(fileBlocks(m), textBlock(escape(text)))
	}
	return fileBlocks(m)
}

// replyWithFiles gets the model's reply to a request, with those of a conversation's files that its history refers to.
func (s *Service) replyWithFiles(ctx context.Context, req model.Request, files []attachment.Info, forGuest bool, live model.Listener) (model.Reply, error) {
	if len(files) == 0 {
		return s.cfg.Model.Reply(ctx, req, live)
	}
	wanted := req.FileIDs()
	files = slices.DeleteFunc(slices.Clone(files), func(f attachment.Info) bool { return !slices.Contains(wanted, f.ID) })
	var size int64
	for _, f := range files {
		size += int64(f.Size)
	}
	release, err := s.fileRoom.reserve(ctx, size, forGuest)
	if err != nil {
		return model.Reply{}, err
	}
	defer release()
	contents, err := txn.Read(ctx, s.db, func(tx *store.Tx) (map[string][]byte, error) { return tx.AttachmentContents(attachment.IDs(files)...) })
	if err != nil {
		return model.Reply{}, &model.Error{Code: model.Unavailable, Advice: "the customer's files could not be read from the store", Cause: err}
	}
	req.Files = map[string]model.File{}
	for _, f := range files {
		if data, ok := contents[f.ID]; ok {
			req.Files[f.ID] = model.File{Type: f.Type, Data: data}
		}
	}
	return s.cfg.Model.Reply(ctx, req, live)
}
