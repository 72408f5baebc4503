package chatwoot

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/engine/channels"
	"github.com/okaygate/okaygate/internal/engine/turns"
	"github.com/okaygate/okaygate/internal/messages"
)

// The limits on a message's files. Both times count from the same moment, and leave some of answerTime for the text.
const (
	downloadTime = 2 * time.Second
	filesTime    = 3500 * time.Millisecond

	messageFileBytes = 2 * attachment.MaxUploadBytes
	nodeFileBytes    = 4 * messageFileBytes
)

func notReceived() error { return attachment.Refuse(fault.ErrUnavailable, messages.AttachmentMissing) }

// receiveWithFiles stores a message with those of its files that come in time. The customer is asked for the rest again.
func (r receiver) receiveWithFiles(ctx context.Context, a channels.Arrival, files []file) error {
	files = files[:min(len(files), attachment.MaxFiles)]
	var size int64
	a.Files, size = admit(files)

	limited, cancel := context.WithTimeout(ctx, filesTime)
	defer cancel()
	if err := within(limited, func() error { return r.downloadAndStore(limited, a, files, size) }); err == nil || limited.Err() == nil {
		return err
	}

	bare := a // if the first try does get stored, this one is a repeat
	bare.Files = slices.Clone(a.Files)
	for i, f := range bare.Files {
		if f.Refusal == nil {
			bare.Files[i].Refusal = notReceived()
		}
	}
	_, err := r.engine.Receive(ctx, bare)
	return err
}

// admit returns an empty enclosure for each file, with a refusal if it is not worth fetching, and the size of the others.
func admit(files []file) (all []turns.Enclosure, size int64) {
	for _, f := range files {
		e := turns.Enclosure{Name: f.name()}
		switch {
		case f.Size <= 0:
			e.Refusal = attachment.Refuse(fault.ErrInvalid, messages.AttachmentType)
		case f.Size > attachment.MaxUploadBytes:
			e.Refusal = attachment.TooLarge(attachment.MaxUploadBytes)
		case size+f.Size > messageFileBytes:
			e.Refusal = notReceived()
		default:
			size += f.Size
		}
		all = append(all, e)
	}
	return all, size
}

func (r receiver) downloadAndStore(ctx context.Context, a channels.Arrival, files []file, size int64) error {
	downloading, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if err := r.memory.Acquire(ctx, size); err != nil {
		return err
	}
	defer r.memory.Release(size)

	a.Files = slices.Clone(a.Files)
	var wg sync.WaitGroup
	for i, f := range files {
		if e := &a.Files[i]; e.Refusal == nil {
			wg.Go(func() {
				var err error
				if e.Data, err = r.api.download(downloading, f); err != nil {
					e.Refusal = notReceived()
					r.engine.Log.Warn("an attachment could not be fetched from Chatwoot", "external_id", a.ExternalID, "error", err)
				}
			})
		}
	}
	wg.Wait()
	_, err := r.engine.Receive(ctx, a)
	return err
}
