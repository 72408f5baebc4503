package media

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/webp"

	"github.com/okaygate/okaygate/internal/core/attachment"
	"github.com/okaygate/okaygate/internal/core/fault"
	"github.com/okaygate/okaygate/internal/messages"
)

const (
	// MaxSide is the longest side of a stored image, in pixels. Claude would shrink a larger one itself.
	MaxSide = 1568

	// The limits on an image as it arrives. They admit a phone's 64-megapixel photo.
	maxSourceSide   = 20_000
	maxSourcePixels = 65_000_000

	// maxPNGBytes is the size up to which a screenshot or a drawing is kept free of JPEG's artifacts.
	maxPNGBytes = 600 << 10

	jpegQuality = 85

	// outputCost is the memory for the result and its encodings.
	outputCost = 3 * 4 * MaxSide * MaxSide
)

// A format is a type of image that is accepted.
type format struct {
	config   func(io.Reader) (image.Config, error)
	decode   func(io.Reader) (image.Image, error)
	metadata imagemeta.ImageFormat
	lossless bool

	// pixelCost returns the most bytes that decoding takes for each pixel.
	pixelCost func(data []byte, model color.Model) int64
}

var formats = map[string]format{
	"image/jpeg": {jpeg.DecodeConfig, jpeg.Decode, imagemeta.JPEG, false, jpegCost},
	"image/png":  {png.DecodeConfig, png.Decode, imagemeta.PNG, true, pngCost},
	"image/gif":  {gif.DecodeConfig, gif.Decode, imagemeta.GIF, true, func([]byte, color.Model) int64 { return 5 }},
	"image/webp": {webp.DecodeConfig, webp.Decode, imagemeta.WebP, false, func([]byte, color.Model) int64 { return 10 }},
}

// jpegCost allows for the coefficients of a progressive image, which are all kept until its last scan.
func jpegCost(data []byte, model color.Model) int64 {
	cost, coefficients := int64(3), int64(3*4)
	if model != color.YCbCrModel && model != color.GrayModel {
		cost, coefficients = 8, 4*4 // it is converted afterwards
	}
	const baseline, extended, huffman, quantization, restarts, app0 = 0xC0, 0xC1, 0xC4, 0xDB, 0xDD, 0xE0
	for rest := data[2:]; len(rest) >= 4 && rest[0] == 0xFF; {
		marker, length := rest[1], int(binary.BigEndian.Uint16(rest[2:]))
		if marker == baseline || marker == extended {
			return cost
		}
		if hasLength := marker == huffman || marker == quantization || marker == restarts || marker >= app0 && marker < 0xFF; !hasLength {
			break // it is progressive, or too odd to tell
		}
		rest = rest[min(2+length, len(rest)):]
	}
	return cost + coefficients
}

// pngCost assumes an alpha channel, which a later chunk can add.
func pngCost(data []byte, _ color.Model) int64 {
	const depthAt, interlaceAt = 24, 28
	cost := int64(4)
	if data[depthAt] == 16 {
		cost *= 2
	}
	if data[interlaceAt] != 0 {
		cost *= 2
	}
	return cost
}

func (f format) clean(ctx context.Context, data []byte, budget int64) (none attachment.File, err error) {
	size, err := f.config(bytes.NewReader(data))
	if err != nil {
		return none, err
	}
	pixels := int64(size.Width) * int64(size.Height)
	cost := outputCost + pixels*f.pixelCost(data, size.ColorModel)
	if max(size.Width, size.Height) > maxSourceSide || pixels > maxSourcePixels || cost > budget {
		return none, attachment.Refuse(fault.ErrTooLarge, messages.AttachmentPixels)
	}
	ctx, release, err := reserve(ctx, cost)
	if err != nil {
		return none, err
	}
	defer release()
	source, err := f.decode(stoppable{bytes.NewReader(data), ctx})
	if err != nil {
		return none, err
	}
	if source.Bounds().Empty() {
		return none, errors.New("the image has no pixels")
	}
	return encode(redraw(source, f.orientation(data)), f.lossless)
}

// orientations has, for each value of EXIF's tag, the matrix that turns an image upright about its centre.
var orientations = map[uint16][4]float64{
	1: {1, 0, 0, 1}, 2: {-1, 0, 0, 1}, 3: {-1, 0, 0, -1}, 4: {1, 0, 0, -1},
	5: {0, 1, 1, 0}, 6: {0, -1, 1, 0}, 7: {0, -1, -1, 0}, 8: {0, 1, -1, 0},
}

// orientation returns one of the orientations. An image whose metadata can't be read is left as it lies.
func (f format) orientation(data []byte) [4]float64 {
	turn := orientations[1]
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(data), ImageFormat: f.metadata, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			value, _ := tag.Value.(uint16)
			if found, ok := orientations[value]; ok {
				turn = found
			}
			return imagemeta.ErrStopWalking
		},
	})
	return turn
}

// redraw turns an image, shrinks it and puts it on white. Transform, unlike Scale, needs no large buffer.
func redraw(source image.Image, turn [4]float64) image.Image {
	from := source.Bounds()
	width, height := from.Dx(), from.Dy()
	if turn[0] == 0 {
		width, height = height, width
	}
	longest := max(width, height, MaxSide)
	to := image.NewRGBA(image.Rect(0, 0, max(1, width*MaxSide/longest), max(1, height*MaxSide/longest)))
	draw.Draw(to, to.Rect, image.White, image.Point{}, draw.Src)

	toWidth, toHeight := float64(to.Rect.Dx()), float64(to.Rect.Dy())
	scaleX, scaleY := toWidth/float64(width), toHeight/float64(height)
	a, b, c, d := turn[0]*scaleX, turn[1]*scaleX, turn[2]*scaleY, turn[3]*scaleY
	x, y := float64(from.Min.X+from.Max.X)/2, float64(from.Min.Y+from.Max.Y)/2
	draw.BiLinear.Transform(to, f64.Aff3{a, b, toWidth/2 - a*x - b*y, c, d, toHeight/2 - c*x - d*y}, source, from, draw.Over, nil)
	return to
}

func encode(picture image.Image, lossless bool) (attachment.File, error) {
	var out bytes.Buffer
	if lossless && png.Encode(&out, picture) == nil && out.Len() <= maxPNGBytes {
		return attachment.File{Info: attachment.Info{Type: attachment.PNG}, Data: out.Bytes()}, nil
	}
	out.Reset()
	err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: jpegQuality})
	return attachment.File{Info: attachment.Info{Type: attachment.JPEG}, Data: out.Bytes()}, err
}
