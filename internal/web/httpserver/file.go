package httpserver

import (
	"mime"
	"net/http"
	"strconv"
	"strings"
)

// SendFile answers with a customer's file, in such a way that no browser runs it as a page.
// Anything but an image is downloaded.
func SendFile(w http.ResponseWriter, name, mediaType string, data []byte) {
	disposition := "attachment"
	if strings.HasPrefix(mediaType, "image/") {
		disposition = "inline"
	}
	h := w.Header()
	h.Set("Content-Type", mediaType)
	h.Set("Content-Length", strconv.Itoa(len(data)))
	h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(data) // it fails only if the client has disconnected
}
