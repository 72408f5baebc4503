package claudetest_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/okaygate/okaygate/internal/core/media"
)

func TestFileRules(t *testing.T) {
	file := func(kind, mediaType string, data []byte) string {
		return fmt.Sprintf(`{"type":%q,"source":{"type":"base64","media_type":%q,"data":%q}}`, kind, mediaType, base64.StdEncoding.EncodeToString(data))
	}
	gif := func(width int) string { // only its header is read
		return file("image", "image/gif", append([]byte("GIF89a"), byte(width), byte(width>>8), 1, 0, 0, 0, 0))
	}
	many := func(n, width int) string { return request(user(slices.Repeat([]string{gif(width)}, n)...)) }
	checkRules(t, []rule{
		{"a photo and a PDF", request(user(file("image", "image/jpeg", media.Placeholder("image/jpeg")), file("document", "application/pdf", media.Placeholder("application/pdf")))), ""},
		{"another type than stated", request(user(file("image", "image/png", media.Placeholder("image/jpeg")))), "does not match"},
		{"HEIC", request(user(file("image", "image/heic", nil))), "media_type"},
		{"not a PDF", request(user(file("document", "application/pdf", []byte("Hello")))), "not valid"},
		{"no source", request(user(`{"type":"image"}`)), "source: Field required"},
		{"too wide", many(1, 8001), "8000 pixels"},
		{"twenty large images", many(20, 8000), ""},
		{"more large images", many(21, 2001), "2000 pixels"},
		{"too many images", many(101, 1), "too much media"},
	})
}
