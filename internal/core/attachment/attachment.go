// Package attachment defines the photos and documents that customers send, and their limits.
// Package media makes one from a customer's bytes.
package attachment

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/okaygate/okaygate/internal/text/mask"
)

// The types in which files are stored.
const (
	JPEG = "image/jpeg"
	PNG  = "image/png"
	PDF  = "application/pdf"
)

// Info describes a stored file. Messages, calls and actions hold it in place of the bytes.
type Info struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Size  int    `json:"size"`
	Pages int    `json:"pages,omitzero"` // of a PDF
}

// IsImage reports whether the file is a picture rather than a document.
func (i Info) IsImage() bool { return i.Type != PDF }

// A File is an attachment with its bytes.
type File struct {
	Info
	Data []byte
}

// IDs returns the ID of each file.
func IDs(files []Info) (ids []string) {
	for _, f := range files {
		ids = append(ids, f.ID)
	}
	return ids
}

const maxNameChars = 100

// extensions has the endings that suit each type. The first is the usual one.
var extensions = map[string][]string{JPEG: {".jpg", ".jpeg"}, PNG: {".png"}, PDF: {".pdf"}}

// SafeName returns a name under which a file of a type can be shown and saved. It ends as
// that type's names do, so that no system takes the file for a program or a page.
func SafeName(given, mediaType string) string {
	name := BaseName(given)
	ending := path.Ext(name)
	name = strings.TrimSuffix(name, ending)
	if !slices.Contains(extensions[mediaType], strings.ToLower(ending)) {
		ending = extensions[mediaType][0]
	}
	return name + ending
}

// BaseName returns a short name with no folder, no card number, and no character that is hidden or that a file system refuses.
func BaseName(given string) string {
	name := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case !unicode.IsPrint(r), r == unicode.ReplacementChar, strings.ContainsRune(`<>:"|?*`, r):
			return -1
		}
		return r
	}, given[strings.LastIndexAny(given, `/\`)+1:])
	if name = strings.Trim(fmt.Sprintf("%.*s", maxNameChars, mask.Cards(name)), ". "); name == "" {
		return "file"
	}
	return name
}
