package attachment

import (
	"slices"
	"strings"
	"testing"

	"github.com/okaygate/okaygate/internal/testutil/assert"
)

func TestSafeName(t *testing.T) {
	for given, want := range map[string]string{
		"":                       "file.jpg",
		"..":                     "file.jpg",
		"4242424242424242.png":   "••••••••••••4242.jpg",
		"IMG_1.JPEG":             "IMG_1.JPEG",
		`C:\fakepath\壊れた.webp`:   "壊れた.jpg",
		"../../.bashrc":          "bashrc.jpg",
		"a\u202egpj.exe":         "agpj.jpg",
		"a\r\n\x00\xff\"<b>.htm": "ab.jpg",
		"9.41\u202fAM.jpg":       "9.41 AM.jpg",
		strings.Repeat("é", 500): strings.Repeat("é", 100) + ".jpg",
	} {
		assert.Equal(t, given, SafeName(given, JPEG), want)
	}
}

func TestAConversationTakesFilesUpToEachLimit(t *testing.T) {
	for name, c := range map[string]struct {
		has  []Info
		last Info
	}{
		"files": {make([]Info, MaxFiles-1), Info{}},
		"bytes": {[]Info{{Size: MaxBytes - 1}}, Info{Size: 1}},
		"pages": {[]Info{{Pages: MaxPages - 1}}, Info{Pages: 1}},
	} {
		assert.Equal(t, "at the limit of "+name, CheckRoom(c.has, c.last), nil)
		assert.Equal(t, "it is refused over the limit of "+name, CheckRoom(append(slices.Clone(c.has), c.last), c.last) != nil, true)
	}
}
