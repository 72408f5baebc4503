package claudetest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	_ "image/gif" // for image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"

	_ "golang.org/x/image/webp" // likewise
)

// The API's limits on files. Where platforms differ, these are the smallest.
const (
	maxRequestBytes = 32_000_000
	maxImageBytes   = 5 << 20 // as base64
	maxImages       = 100
	maxImageSide    = 8000

	manyImages        = 20
	maxSideAmongMany  = 2000
	tokensForEachFile = 1600 // about what a photo or a page costs
)

var mediaTypes = map[string][]string{
	"image":    {"image/jpeg", "image/png", "image/gif", "image/webp"},
	"document": {"application/pdf"},
}

// A source is the content of an image or a document.
type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// file returns a block's source if that is base64, and otherwise nil.
func (b block) file() *source {
	var s source
	if mediaTypes[b.Type] == nil || json.Unmarshal(b.Source, &s) != nil || s.Type != "base64" {
		return nil
	}
	return &s
}

// inputTokens estimates the size of the prompt. A file does not cost what its base64 would as text.
func (p *params) inputTokens() int {
	size, files := p.size, 0
	for _, m := range p.Messages {
		for _, b := range m.Content {
			if mediaTypes[b.Type] != nil {
				size, files = size-len(b.Source), files+1
			}
		}
	}
	return tokens(size) + files*tokensForEachFile
}

// checkFiles checks each image and PDF that is sent as base64, and how many there are.
func (p *params) checkFiles() error {
	var images, longest int
	for i, m := range p.Messages {
		for j, b := range m.Content {
			if mediaTypes[b.Type] == nil {
				continue
			}
			side, err := b.checkFile(m.Role)
			if err != nil {
				return refuse("messages.%d.content.%d.%s%v", i, j, b.Type, err)
			}
			if longest = max(longest, side); b.Type == "image" {
				images++
			}
		}
	}
	switch {
	case p.size > maxRequestBytes:
		return refuse("Request exceeds the maximum allowed number of bytes.")
	case images > maxImages:
		return refuse("too much media: %d images > %d", images, maxImages)
	case longest > maxImageSide:
		return refuse("At least one of the image dimensions exceed max allowed size: %d pixels", maxImageSide)
	case images > manyImages && longest > maxSideAmongMany:
		return refuse("At least one of the image dimensions exceed max allowed size for many-image requests: %d pixels", maxSideAmongMany)
	}
	return nil
}

// checkFile returns an image's longest side. The text of its error is meant to be appended to the block's path.
func (b block) checkFile(role string) (side int, err error) {
	s := b.file()
	switch {
	case role != "user":
		return 0, refuse(": `%s` blocks can only be in `user` messages", b.Type)
	case b.Source == nil:
		return 0, refuse(".source: Field required")
	case s == nil:
		return 0, nil
	case !slices.Contains(mediaTypes[b.Type], s.MediaType):
		return 0, refuse(".source.base64.media_type: Input should be one of %q", mediaTypes[b.Type])
	case b.Type == "image" && len(s.Data) > maxImageBytes:
		return 0, refuse(".source.base64: image exceeds 5 MB maximum: %d bytes > %d bytes", len(s.Data), maxImageBytes)
	}
	data, err := base64.StdEncoding.DecodeString(s.Data)
	switch {
	case err != nil:
		return 0, refuse(".source.base64: invalid base64 data")
	case b.Type == "document" && !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return 0, refuse(".source.base64.data: The PDF specified was not valid.")
	case b.Type == "document":
		return 0, nil
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || http.DetectContentType(data) != s.MediaType {
		return 0, refuse(".source.base64.data: Image does not match the provided media type %s", s.MediaType)
	}
	return max(size.Width, size.Height), nil
}
