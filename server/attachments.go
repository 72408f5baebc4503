package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/okaygate/okaygate"
	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/web/httpserver"
)

// The limits on the bytes of files in flight. They have a pool of their own, because a slow
// upload holds its room for minutes, and must not take that of conversations.
const (
	totalFileBytes = 256 << 20
	baseFileBytes  = 1 << 20
)

// A file may take transferTime on a slow network. An upload ends sooner if nothing arrives for stallTime.
const (
	transferTime = 10 * time.Minute
	stallTime    = 30 * time.Second
)

// fileClaim returns the claim of a request for a file. Anyone can be many guests, so they have one share between them.
func (h *Handler) fileClaim(share string) claim {
	if identity.IsGuest(share) {
		share = identity.GuestPrefix
	}
	return claim{memory: h.fileMemory, customer: share}
}

type uploadInput struct {
	ID   string `path:"id"`
	Name string `query:"name" maxLength:"1000" doc:"The file's name. It has no part in deciding the type."`

	request *http.Request
}

// Resolve keeps the request, whose body huma does not read.
func (in *uploadInput) Resolve(ctx huma.Context) []error {
	in.request, _ = humago.Unwrap(ctx)
	return nil
}

func (h *Handler) upload(ctx context.Context, who okaygate.Customer, in *uploadInput) (*reply[okaygate.Attachment], error) {
	x := exchangeOf(ctx)
	x.setWriteDeadline(time.Time{})
	defer func() { x.setWriteDeadline(time.Now().Add(writeTimeout)) }()
	return newReply(h.agent.Upload(ctx, who, in.ID, in.Name, &uploadBody{x: x, r: in.request}))
}

// An uploadBody reads a file from a request, for longer than the server's ReadTimeout if it keeps arriving.
type uploadBody struct {
	x     *exchange
	r     *http.Request
	began time.Time
}

func (b *uploadBody) Read(p []byte) (int, error) {
	if b.began.IsZero() {
		if err := b.awaitRoom(); err != nil {
			return 0, err
		}
		b.began = time.Now()
	}
	// If deadlines are not supported, the server's own timeout applies.
	_ = http.NewResponseController(b.x).SetReadDeadline(time.Now().Add(min(stallTime, transferTime-time.Since(b.began))))
	n, err := b.r.Body.Read(p)
	if errors.Is(err, io.EOF) {
		b.x.unread = false
	} else if err != nil {
		err = incompleteBody(err)
	}
	return n, err
}

// awaitRoom waits for room for all that may follow.
func (b *uploadBody) awaitRoom() error {
	size := b.r.ContentLength
	if size > attachment.MaxUploadBytes {
		return okaygate.ErrTooLarge
	}
	if size < 0 {
		size = attachment.MaxUploadBytes
	}
	return b.x.claim.await(b.r.Context(), int(size), 0)
}

func (h *Handler) download(ctx context.Context, who okaygate.Person, in *byID) (*huma.StreamResponse, error) {
	f, data, err := h.agent.Download(ctx, who, in.ID)
	if err != nil {
		return nil, err
	}
	exchangeOf(ctx).setWriteDeadline(time.Now().Add(transferTime))
	return rawResponse(func(w http.ResponseWriter, _ *http.Request) { httpserver.SendFile(w, f.Name, f.Type, data) }), nil
}

// describeFiles adds the bodies that are not JSON.
func describeFiles(doc *huma.OpenAPI) {
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	doc.Paths["/v1/conversations/{id}/attachments"].Post.RequestBody = &huma.RequestBody{
		Description: "A JPEG, PNG, WebP, GIF or PDF file, of up to 16 MiB. The Content-Type is ignored.",
		Required:    true, Content: map[string]*huma.MediaType{"application/octet-stream": file},
	}
	doc.Paths["/v1/attachments/{id}"].Get.Responses["200"].Content = map[string]*huma.MediaType{attachment.JPEG: file, attachment.PNG: file, attachment.PDF: file}

	// A message needs text, unless it has a file.
	message := doc.Components.Schemas.Map()["NewMessage"]
	message.Properties["attachments"].Nullable = true
	message.Extensions = keywords{"anyOf": []keywords{
		{"required": []string{"text"}, "properties": keywords{"text": keywords{"type": huma.TypeString, "pattern": `\S`}}},
		{"required": []string{"attachments"}, "properties": keywords{"attachments": keywords{"type": huma.TypeArray, "items": keywords{"type": huma.TypeString}, "minItems": 1}}},
	}}
}
