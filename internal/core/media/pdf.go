package media

import (
	"bytes"
	"context"
	"errors"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/messages"
)

const (
	// maxUnpacked limits the compressed tables and objects of a PDF. Its pages' contents are never unpacked.
	maxUnpacked = 96 << 20
	maxObjects  = 100_000
)

func cleanPDF(ctx context.Context, data []byte) (none attachment.File, err error) {
	if len(data) > attachment.MaxPDFBytes {
		return none, attachment.TooLarge(attachment.MaxPDFBytes)
	}
	ctx, release, err := reserve(ctx, 2*maxUnpacked)
	if err != nil {
		return none, err
	}
	defer release()
	doc, err := pdfcpu.Read(ctx, bytes.NewReader(data), pdfSettings(data))
	if err == nil && doc.Encrypt != nil || err != nil && bytes.Contains(data, []byte("/Encrypt")) {
		return none, attachment.Refuse(fault.ErrInvalid, messages.AttachmentEncrypted)
	}
	if err != nil {
		return none, err
	}
	pages, err := countPages(doc.XRefTable)
	return attachment.File{Info: attachment.Info{Type: attachment.PDF, Pages: pages}, Data: data}, err
}

// pdfSettings returns settings with which pdfcpu uses no folder and no network.
func pdfSettings(data []byte) *model.Configuration {
	settings := model.NewStatelessConfiguration()
	settings.Offline = true
	limits := &settings.Limits
	limits.MaxObjectBytes, limits.MaxStreamBytes = attachment.MaxPDFBytes, attachment.MaxPDFBytes
	limits.MaxObjectCount, limits.MaxObjectStreamCount, limits.MaxXRefEntries = maxObjects, maxObjects, maxObjects

	// The library's limit is for each stream. Any object in the file may be one, so each gets an equal part.
	objects := bytes.Count(data, []byte("obj")) - bytes.Count(data, []byte("endobj"))
	limits.MaxDecodeBytes = int64(min(maxUnpacked/max(objects, 1), attachment.MaxPDFBytes))
	return settings
}

// countPages walks the tree of pages, because the count that a document states may be false.
func countPages(doc *model.XRefTable) (pages int, err error) {
	root, err := doc.Pages()
	if err != nil || root == nil {
		return 0, errors.Join(err, errors.New("the document has no tree of pages"))
	}
	const maxNodes = 20 * attachment.MaxPages // it also ends a cycle
	queue := types.Array{*root}
	for i := 0; i < len(queue) && i < maxNodes; i++ {
		node, err := doc.DereferenceDict(queue[i])
		if err != nil || node == nil {
			return 0, errors.Join(err, errors.New("a page is missing"))
		}
		kids, err := doc.DereferenceArray(node["Kids"])
		if err != nil {
			return 0, err
		}
		if queue = append(queue, kids[:min(len(kids), maxNodes)]...); node["Kids"] == nil {
			pages++
		}
		if pages > attachment.MaxPages {
			return 0, attachment.TooManyPages()
		}
	}
	if pages == 0 || len(queue) > maxNodes {
		return 0, errors.New("the tree of pages is empty, or has no end")
	}
	return pages, nil
}
