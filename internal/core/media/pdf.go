package media

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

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

	// maxStream limits one table, or one pack of objects, once it is unpacked.
	maxStream = 2 << 20

	// maxSteps limits the values that are parsed, which can take 50 times the memory of their text.
	maxSteps = 2_000_000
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
	ctx = &stepLimit{Context: ctx}
	doc, err := pdfcpu.Read(ctx, bytes.NewReader(data), pdfSettings(data))
	if err == nil && doc.Encrypt != nil || err != nil && bytes.Contains(data, []byte("/Encrypt")) {
		return none, attachment.Refuse(fault.ErrInvalid, messages.AttachmentEncrypted)
	}
	if err != nil {
		return none, err
	}
	if len(doc.Read.ObjectStreams) > mostStreams(data) {
		return none, errors.New("one stream stands for several, and would be unpacked for each")
	}
	pages, err := countPages(ctx, doc.XRefTable)
	return attachment.File{Info: attachment.Info{Type: attachment.PDF, Pages: pages}, Data: data}, err
}

// pdfSettings returns settings with which pdfcpu uses no folder and no network.
func pdfSettings(data []byte) *model.Configuration {
	settings := model.NewStatelessConfiguration()
	settings.Offline = true
	limits := &settings.Limits
	limits.MaxObjectBytes, limits.MaxStreamBytes = attachment.MaxPDFBytes, attachment.MaxPDFBytes
	limits.MaxObjectCount, limits.MaxObjectStreamCount, limits.MaxXRefEntries = maxObjects, maxObjects, maxObjects

	// The library's limit is for each stream, so each gets an equal part.
	limits.MaxDecodeBytes = int64(min(maxUnpacked/max(mostStreams(data), 1), maxStream))
	return settings
}

// mostStreams returns the most streams that a file can have. Each needs both keywords.
func mostStreams(data []byte) int {
	count := func(word string) int { return bytes.Count(data, []byte(word)) }
	return min(count("obj")-count("endobj"), count("stream"))
}

// A stepLimit is a context that fails once it has been checked [maxSteps] times. pdfcpu has no
// limit on the values that it parses, but checks its context for each.
type stepLimit struct {
	context.Context
	steps atomic.Int64
}

func (l *stepLimit) Err() error {
	if l.steps.Add(1) > maxSteps {
		return errors.New("the document has too many values")
	}
	return l.Context.Err()
}

// unpack parses the packed object that a value refers to, if there is one. pdfcpu would do that with no context.
func unpack(ctx context.Context, doc *model.XRefTable, value types.Object) (err error) {
	if ref, ok := value.(types.IndirectRef); ok {
		if entry, found := doc.FindTableEntryForIndRef(&ref); found && entry != nil {
			if packed, ok := entry.Object.(types.LazyObjectStreamObject); ok {
				entry.Object, err = packed.DecodedObject(ctx)
			}
		}
	}
	return err
}

// countPages walks the tree of pages, because the count that a document states may be false.
func countPages(ctx context.Context, doc *model.XRefTable) (pages int, err error) {
	root, err := doc.Pages()
	if err != nil || root == nil {
		return 0, errors.Join(err, errors.New("the document has no tree of pages"))
	}
	const maxNodes = 20 * attachment.MaxPages // it also ends a cycle
	queue := types.Array{*root}
	for i := 0; i < len(queue) && i < maxNodes; i++ {
		if err := unpack(ctx, doc, queue[i]); err != nil {
			return 0, err
		}
		node, err := doc.DereferenceDict(queue[i])
		if err != nil || node == nil {
			return 0, errors.Join(err, errors.New("a page is missing"))
		}
		if err := unpack(ctx, doc, node["Kids"]); err != nil {
			return 0, err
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
