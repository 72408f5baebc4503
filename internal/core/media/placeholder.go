package media

import (
	"bytes"
	"fmt"
	"image"
	"strings"

	"github.com/okaygate/okaygate/internal/core/attachment"
)

// Placeholder returns a small, blank file of a stored type, to stand in for a customer's.
func Placeholder(mediaType string) []byte {
	if mediaType == attachment.PDF {
		return blankPDF(1)
	}
	f, _ := encode(image.NewGray(image.Rect(0, 0, 64, 64)), mediaType == attachment.PNG) // writing to memory can't fail
	return f.Data
}

func blankPDF(pages int) []byte {
	var kids strings.Builder
	objects := []string{"/Type /Catalog /Pages 2 0 R", ""}
	for range pages {
		objects = append(objects, "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << >>")
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("/Type /Pages /Kids [%s] /Count %d", kids.String(), pages)

	file, table := bytes.NewBufferString("%PDF-1.4\n"), new(bytes.Buffer)
	for i, object := range objects {
		fmt.Fprintf(table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n<< %s >>\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, file.Len())
	return file.Bytes()
}
