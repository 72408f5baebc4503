package attachment

import (
	"time"

	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/messages"
)

// The limits on one file, as it arrives.
const (
	MaxUploadBytes = 16 << 20
	MaxPDFBytes    = 4 << 20
)

// The limits on the files of one conversation. Each request to the model has all of them, so these
// fit the smallest limits of any platform: 20 MB after base64, and a context of 200,000 tokens.
const (
	MaxFiles = 20
	MaxPages = 20
	MaxBytes = 12 << 20
)

// QuotaPeriod is the time over which uploads are counted. It is also how long one that is
// never sent is kept, so the quotas limit those too.
const QuotaPeriod = 24 * time.Hour

// A Usage is an amount of stored files.
type Usage struct{ Files, Bytes int }

// The quotas.
var (
	CustomerQuota  = Usage{Files: 60, Bytes: 48 << 20}
	GuestQuota     = Usage{Files: 5, Bytes: 6 << 20}
	AllGuestsQuota = Usage{Files: 1000, Bytes: 256 << 20}
)

// Check returns a [Refusal] unless the quota has room for a file, beside what is used.
func (quota Usage) Check(used Usage, size int) error {
	if used.Files >= quota.Files || used.Bytes+size > quota.Bytes {
		return Refuse(fault.ErrConflict, messages.AttachmentQuota)
	}
	return nil
}

// CheckRoom returns a [Refusal] unless a conversation that has some files can take one more.
func CheckRoom(has []Info, next Info) error {
	size, pages := next.Size, next.Pages
	for _, f := range has {
		size, pages = size+f.Size, pages+f.Pages
	}
	switch {
	case pages > MaxPages:
		return TooManyPages()
	case len(has) >= MaxFiles, size > MaxBytes:
		return Refuse(fault.ErrConflict, messages.AttachmentLimit)
	}
	return nil
}

// A Refusal tells a customer why a file was not taken.
type Refusal struct {
	Text messages.Text // of one code
	Kind error         // from package fault

	// Sentence is the text in the conversation's language, or else in English.
	Sentence string
}

// Refuse returns a [Refusal]. The parameters are those of [messages.New].
func Refuse(kind error, code messages.Code, params ...any) error {
	text := messages.New(code, params...)
	return &Refusal{Text: text, Kind: kind, Sentence: text.String()}
}

// TooLarge returns the [Refusal] of a file with more bytes than a limit.
func TooLarge(limit int) error {
	return Refuse(fault.ErrTooLarge, messages.AttachmentTooLarge, "megabytes", limit>>20)
}

// TooManyPages returns the [Refusal] of a PDF for which no pages are left.
func TooManyPages() error {
	return Refuse(fault.ErrTooLarge, messages.AttachmentPages, "limit", MaxPages)
}

func (r *Refusal) Error() string { return r.Sentence }
func (r *Refusal) Unwrap() error { return r.Kind }
