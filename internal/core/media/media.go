// Package media turns a customer's bytes into a file that is safe to store, to serve and to
// send to the model. It does no I/O, and it trusts nothing but the content.
package media

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
)

const (
	// memoryBudget is for all the files that a process is decoding. Each counts as at least a quarter of it.
	memoryBudget = 320 << 20
	minCost      = memoryBudget / 4

	// guestBudget is the most that a guest's file may take, which leaves room for a customer's photo beside it.
	guestBudget = memoryBudget - minCost

	// maxTime stops a file that was made to be slow to decode.
	maxTime = 30 * time.Second
)

var (
	memory  = semaphore.NewWeighted(memoryBudget)
	senders sync.Map // for each sender whose file is being cleaned, a channel that is closed afterwards
)

// heic matches the start of a photo in Apple's format.
var heic = regexp.MustCompile(`^(?s:.{4})ftyp(hei[cxms]|hev[cx]|mif1|msf1)`)

// Clean returns the file to store for some bytes, with no ID yet. An image is turned upright,
// shrunk and encoded again, which leaves out its metadata. A PDF is checked, and kept as it is.
//
// A sender's files are cleaned one at a time, so that nobody can fill the queue. The error is an
// [attachment.Refusal], or else that of ctx.
func Clean(ctx context.Context, sender, name string, data []byte) (f attachment.File, err error) {
	if len(data) > attachment.MaxUploadBytes {
		return f, attachment.TooLarge(attachment.MaxUploadBytes)
	}
	leave, err := awaitTurn(ctx, sender)
	if err != nil {
		return f, err
	}
	defer leave()
	budget := int64(memoryBudget)
	if identity.IsGuest(sender) {
		budget = guestBudget
	}
	f, err = clean(ctx, data, budget)
	if _, refused := errors.AsType[*attachment.Refusal](err); err != nil && !refused {
		if err = ctx.Err(); err == nil {
			err = attachment.Refuse(fault.ErrInvalid, messages.AttachmentUnreadable)
		}
	}
	if err != nil {
		return attachment.File{}, err
	}
	f.Name, f.Size = attachment.SafeName(name, f.Type), len(f.Data)
	return f, nil
}

func clean(ctx context.Context, data []byte, budget int64) (f attachment.File, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("a decoder panicked")
		}
	}()
	mediaType := http.DetectContentType(data)
	if format, ok := formats[mediaType]; ok {
		return format.clean(ctx, data, budget)
	}
	switch {
	case mediaType == attachment.PDF, bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("%PDF-")):
		return cleanPDF(ctx, data)
	case heic.Match(data[:min(len(data), 12)]):
		return f, attachment.Refuse(fault.ErrInvalid, messages.AttachmentHEIC)
	}
	return f, attachment.Refuse(fault.ErrInvalid, messages.AttachmentType)
}

// awaitTurn waits until no other file of a sender is being cleaned.
func awaitTurn(ctx context.Context, sender string) (leave func(), err error) {
	done := make(chan struct{})
	for {
		other, busy := senders.LoadOrStore(sender, done)
		if !busy {
			return func() { senders.Delete(sender); close(done) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// reserve waits until a number of bytes are free. The returned context limits the time for which they are used.
func reserve(ctx context.Context, cost int64) (_ context.Context, release func(), err error) {
	cost = max(cost, minCost)
	if err := memory.Acquire(ctx, cost); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	return ctx, func() { cancel(); memory.Release(cost) }, nil
}

// A stoppable reader ends with its context. It gives out little at a time, so that a decoder soon notices.
type stoppable struct {
	*bytes.Reader
	ctx context.Context
}

func (r stoppable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p[:min(len(p), 256)])
}
