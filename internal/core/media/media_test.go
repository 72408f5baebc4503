package media

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"golang.org/x/image/draw"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/core/identity"
	"github.com/okaygate/okaygate/internal/messages"
	"github.com/okaygate/okaygate/internal/testutil/assert"
)

// picture returns a black image whose top left corner is white.
func picture(width, height int) image.Image {
	p := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(p, image.Rect(0, 0, width/4, height/4), image.White, image.Point{}, draw.Src)
	return p
}

func asJPEG(p image.Image) []byte {
	var b bytes.Buffer
	_ = jpeg.Encode(&b, p, nil)
	return b.Bytes()
}

func asPNG(p image.Image) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, p)
	return b.Bytes()
}

// withEXIF gives a JPEG an orientation, and a secret beside it.
func withEXIF(photo []byte, orientation byte) []byte {
	exif := slices.Concat([]byte("Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), []byte{orientation}, make([]byte, 6), []byte("my location"))
	return slices.Concat(photo[:2], []byte{0xFF, 0xE1, 0, byte(len(exif) + 2)}, exif, photo[2:], []byte("<script>"))
}

func cleaned(t *testing.T, data []byte) (attachment.File, image.Image) {
	t.Helper()
	f := assert.Must(Clean(t.Context(), t.Name(), "a.html", data))
	p, _, err := image.Decode(bytes.NewReader(f.Data))
	assert.Equal(t, "decoding the result", err, nil)
	return f, p
}

func isWhite(p image.Image, x, y int) bool {
	return color.GrayModel.Convert(p.At(x, y)).(color.Gray).Y > 240
}

func refusalOf(t *testing.T, data []byte) messages.Code {
	t.Helper()
	_, err := Clean(t.Context(), t.Name(), "a.jpg", data)
	if refusal, ok := errors.AsType[*attachment.Refusal](err); ok {
		return refusal.Text[0].Code
	}
	assert.Equal(t, "the error", err, nil)
	return ""
}

func TestAPhotoIsTurnedUprightAndLosesItsMetadata(t *testing.T) {
	// These are where the first stored pixel is shown, and the size.
	for orientation, want := range map[byte][4]int{
		0: {0, 0, 64, 32}, 1: {0, 0, 64, 32}, 2: {63, 0, 64, 32}, 3: {63, 31, 64, 32}, 4: {0, 31, 64, 32},
		5: {0, 0, 32, 64}, 6: {31, 0, 32, 64}, 7: {31, 63, 32, 64}, 8: {0, 63, 32, 64}, 9: {0, 0, 64, 32},
	} {
		f, p := cleaned(t, withEXIF(asJPEG(picture(64, 32)), orientation))
		size := p.Bounds().Size()
		var white [][4]int
		for _, corner := range []image.Point{{0, 0}, {size.X - 1, 0}, {0, size.Y - 1}, {size.X - 1, size.Y - 1}} {
			if isWhite(p, corner.X, corner.Y) {
				white = append(white, [4]int{corner.X, corner.Y, size.X, size.Y})
			}
		}
		assert.Equal(t, fmt.Sprint("the white corners with orientation ", orientation), white, [][4]int{want})
		assert.Equal(t, "the file", f.Info, attachment.Info{Name: "a.jpg", Type: attachment.JPEG, Size: len(f.Data)})
		assert.Lacks(t, "its bytes", string(f.Data), "Exif", "my location", "<script>")
	}
}

func TestALargeImageIsShrunk(t *testing.T) {
	for size, want := range map[image.Point]image.Point{{3136, 40}: {1568, 20}, {1, 9000}: {1, 1568}, {1568, 8}: {1568, 8}} {
		_, p := cleaned(t, asPNG(picture(size.X, size.Y)))
		assert.Equal(t, "the size", p.Bounds().Size(), want)
		assert.Equal(t, "the last pixel is white", isWhite(p, want.X-1, want.Y-1), false)
	}
}

func TestWhatIsTransparentBecomesWhite(t *testing.T) {
	palette, frame := color.Palette{color.Transparent, color.Black}, image.Rect(0, 0, 8, 8)
	var animation bytes.Buffer
	second := image.NewPaletted(frame, palette)
	draw.Draw(second, frame, image.Black, image.Point{}, draw.Src)
	assert.Equal(t, "encoding", gif.EncodeAll(&animation, &gif.GIF{Image: []*image.Paletted{image.NewPaletted(frame, palette), second}, Delay: []int{0, 0}}), nil)
	webp := assert.Must(base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")) // one clear pixel

	for name, data := range map[string][]byte{"PNG": asPNG(image.NewNRGBA(frame)), "GIF": animation.Bytes(), "WebP": webp} {
		_, p := cleaned(t, data)
		assert.Equal(t, name+" is white", isWhite(p, 0, 0), true)
	}
}

func TestANoisyPNGBecomesAJPEG(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 500, 500))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	f, _ := cleaned(t, asPNG(noise))
	assert.Equal(t, "the name and type", f.Name+" "+f.Type, "a.jpg image/jpeg")
}

// claimingSize returns a PNG whose header states a size for which it has no pixels.
func claimingSize(width, height uint32) []byte {
	data := asPNG(picture(1, 1))
	binary.BigEndian.PutUint32(data[16:], width)
	binary.BigEndian.PutUint32(data[20:], height)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return data
}

func encrypted(t *testing.T, password string) []byte {
	settings := model.NewStatelessConfiguration()
	settings.Cmd, settings.UserPW, settings.OwnerPW = model.ENCRYPT, password, "owner"
	doc := assert.Must(pdfcpu.Read(t.Context(), bytes.NewReader(blankPDF(1)), settings))
	doc.Write.DirName, doc.Write.FileName = t.TempDir(), "a.pdf"
	assert.Equal(t, "encrypting", errors.Join(doc.EnsurePageCount(), pdfcpu.WriteContext(t.Context(), doc)), nil)
	return assert.Must(os.ReadFile(doc.Write.DirName + "/a.pdf"))
}

func TestRefusals(t *testing.T) {
	photo := asJPEG(picture(64, 64))
	size := bytes.Index(photo, []byte{0xFF, 0xC0})
	progressive := slices.Concat(photo[:size], []byte{0xFF, 0xC2}, photo[size+2:size+5], []byte{0x1F, 0x40, 0x1F, 0x40}, photo[size+9:])
	edit := func(pages int, from, to string) []byte {
		return bytes.Replace(blankPDF(pages), []byte(from), []byte(to), 1)
	}
	for name, c := range map[string]struct {
		data []byte
		want messages.Code
	}{
		"nothing":              {nil, messages.AttachmentType},
		"a page":               {[]byte("<html>%PDF-1.4"), messages.AttachmentType},
		"SVG":                  {[]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`), messages.AttachmentType},
		"HEIC":                 {[]byte("\x00\x00\x00\x98ftypheic\x00\x00\x00\x00mif1"), messages.AttachmentHEIC},
		"too many bytes":       {make([]byte, attachment.MaxUploadBytes+1), messages.AttachmentTooLarge},
		"half a photo":         {photo[:len(photo)/2], messages.AttachmentUnreadable},
		"too many pixels":      {claimingSize(9000, 9000), messages.AttachmentPixels},
		"too wide":             {claimingSize(1<<30, 1), messages.AttachmentPixels},
		"too costly to decode": {progressive, messages.AttachmentPixels},
		"the most pages":       {blankPDF(attachment.MaxPages), ""},
		"a false count":        {edit(21, "/Count 21", "/Count  1"), messages.AttachmentPages},
		"a cycle of pages":     {edit(1, "[3 0 R", "[2 0 R"), messages.AttachmentUnreadable},
		"no pages":             {blankPDF(0), messages.AttachmentUnreadable},
		"half a PDF":           {blankPDF(1)[:80], messages.AttachmentUnreadable},
		"a large PDF":          {append(blankPDF(1), make([]byte, attachment.MaxPDFBytes)...), messages.AttachmentTooLarge},
		"a password":           {encrypted(t, "secret"), messages.AttachmentEncrypted},
		"only an owner's":      {encrypted(t, ""), messages.AttachmentEncrypted},
	} {
		assert.Equal(t, name, refusalOf(t, c.data), c.want)
	}
}

func TestAPDFIsKeptAsItIsAndLeavesNoFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	data := blankPDF(3)
	want := attachment.File{Info: attachment.Info{Name: "bill.pdf", Type: attachment.PDF, Size: len(data), Pages: 3}, Data: data}
	assert.Equal(t, "the file", assert.Must(Clean(t.Context(), "ann", "bill.exe", data)), want)
	assert.Equal(t, "files in the home folder", len(assert.Must(os.ReadDir(home))), 0)
}

func TestADamagedFileIsCleanedOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, whole := range [][]byte{withEXIF(asJPEG(picture(16, 16)), 6), asPNG(picture(16, 16)), blankPDF(2)} {
		for range 100 {
			data := slices.Clone(whole)
			data[random.IntN(len(data))] ^= 1 << random.IntN(4)
			refusalOf(t, data) // it fails the test for any other error
		}
	}
}

func TestASenderWaitsOnlyForTheirOwnFiles(t *testing.T) {
	defer assert.Must(awaitTurn(t.Context(), "ann"))()
	assert.Must(Clean(t.Context(), "bob", "", blankPDF(1)))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Clean(ctx, "ann", "", nil)
	assert.Equal(t, "the error", err, context.Canceled)
}

func TestAGuestsImageCannotTakeAllTheMemory(t *testing.T) {
	_, err := Clean(t.Context(), identity.GuestPrefix, "", claimingSize(8000, 8000))
	assert.Equal(t, "a guest's", err, attachment.Refuse(fault.ErrTooLarge, messages.AttachmentPixels))
}

func BenchmarkCleanAPhoneSizedPhoto(b *testing.B) {
	p := image.NewYCbCr(image.Rect(0, 0, 4032, 3024), image.YCbCrSubsampleRatio420)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range p.Y {
		p.Y[i] = byte(i%4032/20 + random.IntN(24))
	}
	data := withEXIF(asJPEG(p), 6)
	b.ReportAllocs()
	for b.Loop() {
		assert.Must(Clean(b.Context(), "ann", "a.jpg", data))
	}
}
