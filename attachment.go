package okaygate

import (
	"context"
	"errors"
	"io"

	"github.com/okaygate/okaygate/internal/core/attachment"
)

// An Attachment describes a photo or a document from a customer, as it is stored.
type Attachment struct {
	ID   string `json:"id"`
	Name string `json:"name"` // the customer chose it, so escape it before you show it
	Type string `json:"type"` // "image/jpeg", "image/png" or "application/pdf"
	Size int    `json:"size"` // in bytes
}

// An AttachmentError says why a file was refused. It matches [ErrInvalid], [ErrTooLarge] or [ErrConflict].
type AttachmentError struct {
	Code    string // such as "attachment_type"; docs/attachments.md lists them
	Message string // for the customer, in the conversation's language

	kind error
}

func (e *AttachmentError) Error() string { return e.Message }
func (e *AttachmentError) Unwrap() error { return e.kind }

// Upload stores a JPEG, PNG, WebP, GIF or PDF file of up to 16 MiB for a customer's next message. Put its
// ID in [Draft.Attachments] within a day, or it is deleted. The content alone decides its type. An
// image is turned upright, shrunk to 1,568 pixels a side and stripped of its metadata.
//
// A file that is refused gets an [AttachmentError].
func (a *Agent) Upload(ctx context.Context, c Customer, conversationID, name string, content io.Reader) (Attachment, error) {
	f, err := a.engine.Turns.Upload(ctx, c.internal(), conversationID, name, content)
	if err != nil {
		return Attachment{}, publicRefusal(err)
	}
	return viewAttachment(f), nil
}

// Download returns a file and its bytes to its customer or, once it has been sent, to a reviewer.
func (a *Agent) Download(ctx context.Context, who Person, attachmentID string) (Attachment, []byte, error) {
	f, err := a.engine.Reader.Attachment(ctx, identify(who), attachmentID)
	if err != nil {
		return Attachment{}, nil, err
	}
	return viewAttachment(f.Info), f.Data, nil
}

// publicRefusal converts the refusal of a file to an [AttachmentError]. It returns any other error unchanged.
func publicRefusal(err error) error {
	if refusal, ok := errors.AsType[*attachment.Refusal](err); ok {
		return &AttachmentError{string(refusal.Text[0].Code), refusal.Sentence, refusal.Kind}
	}
	return err
}

func viewAttachment(f attachment.Info) Attachment { return Attachment{f.ID, f.Name, f.Type, f.Size} }

func viewAttachments(files []attachment.Info) (list []Attachment) {
	for _, f := range files {
		list = append(list, viewAttachment(f))
	}
	return list
}
