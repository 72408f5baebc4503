package media

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func deflated(entries string, content []byte) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(content) // writing to memory can't fail
	_ = w.Close()
	return fmt.Sprintf("<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

// packedPDF returns a PDF with a compressed table, some other objects, and each page in a compressed stream of its own.
func packedPDF(pages []string, others int) []byte {
	const firstStream = 3
	firstPage := firstStream + len(pages) + others
	objects, kids := []string{"<< /Type /Catalog /Pages 2 0 R >>", ""}, ""
	for i, page := range pages {
		head := fmt.Sprint(firstPage+i, " 0 ")
		objects = append(objects, deflated(fmt.Sprint("/Type /ObjStm /N 1 /First ", len(head)), []byte(head+"<< /Type /Page "+page+" >>")))
		kids += head + "R "
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", kids, len(pages))
	objects = append(objects, slices.Repeat([]string{"<< /Type /StructElem /S /TD >>"}, others)...)

	file, table := []byte("%PDF-1.7\n"), make([]byte, 7)
	list := func(kind byte, place int) {
		table = append(binary.BigEndian.AppendUint32(append(table, kind), uint32(place)), 0, 0)
	}
	for i, object := range objects {
		list(1, len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	for i := range pages {
		list(2, firstStream+i)
	}
	list(1, len(file))
	last := firstPage + len(pages)
	entries := fmt.Sprintf("/Type /XRef /W [1 4 2] /Root 1 0 R /Size %d", last+1)
	return fmt.Appendf(file, "%d 0 obj\n%s\nendobj\nstartxref\n%d\n%%%%EOF\n", last, deflated(entries, table), len(file))
}

func TestAPDFWithManySmallObjectsIsAccepted(t *testing.T) {
	assert.Equal(t, "the refusal", refusalOf(t, packedPDF([]string{"", ""}, 5000)), "")
}

func TestASmallPDFCannotExpandWithoutLimit(t *testing.T) {
	page := "/Junk [" + strings.Repeat("[]", maxSteps/8) + "]"
	assert.Equal(t, "one such page", refusalOf(t, packedPDF([]string{page}, 0)), "")
	assert.Equal(t, "ten of them", refusalOf(t, packedPDF(slices.Repeat([]string{page}, 10), 0)), messages.AttachmentUnreadable)
	assert.Equal(t, "a large stream", refusalOf(t, packedPDF([]string{strings.Repeat(" ", maxStream)}, 0)), messages.AttachmentUnreadable)
}
