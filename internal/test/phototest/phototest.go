// Package phototest makes photos of many kinds for tests.
package phototest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// The size of [Pattern]. It fills neither whole tiles nor, in a BMP, whole words.
const (
	Width  = 70
	Height = 46
)

func rgbAt(x, y int) []byte { return []byte{byte(20 + 2*x), byte(30 + 3*y), byte(230 - x - 2*y)} }

func draw(area image.Rectangle) *image.RGBA {
	picture := image.NewRGBA(area)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			c := rgbAt(x, y)
			picture.SetRGBA(x, y, color.RGBA{c[0], c[1], c[2], 255})
		}
	}
	return picture
}

// Pattern returns a smooth picture that looks different in each orientation.
func Pattern() *image.RGBA { return draw(image.Rect(0, 0, Width, Height)) }

// PNG returns [Pattern] as a file.
func PNG() []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, Pattern())
	return data.Bytes()
}

// Encode returns [Pattern] as the ffmpeg command writes it to a file of a name.
func Encode(t testing.TB, name, options string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	arguments := append(strings.Fields("-v error -f png_pipe -i - "+options), path)
	command := exec.Command(testenv.Tool(t, "ffmpeg"), arguments...)
	command.Stdin = bytes.NewReader(PNG())
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// EXIF returns tags that hold an orientation, from 1 to 8.
func EXIF(orientation int, bigEndian bool) []byte {
	return TIFF{BigEndian: bigEndian}.header(Tags{274: {orientation}})
}

// WithChunk adds a chunk to a PNG, after its header.
func WithChunk(file []byte, name string, contents []byte) []byte {
	const headerEnd = 33
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(contents)))
	chunk = slices.Concat(chunk, []byte(name), contents)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Concat(file[:headerEnd], chunk, file[headerEnd:])
}

// Photos returns files, by name, that OpenCV's imread reads. Those named "plain..." look like [Pattern].
func Photos(t testing.TB) map[string][]byte {
	t.Helper()
	grey := func(x, y int) []byte { return rgbAt(x, y)[:1] }
	withAlpha := func(x, y int) []byte { return append(rgbAt(x, y), byte(3*x)) }
	inks := func(x, y int) []byte {
		c := rgbAt(x, y)
		return []byte{^c[0], ^c[1], ^c[2], 0}
	}
	photos := map[string][]byte{
		"plain.tif":         TIFF{}.Bytes(),
		"plain-big.tif":     TIFF{Big: true}.Bytes(),
		"plain-tiles.tif":   TIFF{Tiled: true, Deflate: true}.Bytes(),
		"plain-planes.tif":  TIFF{Planar: true, Deflate: true}.Bytes(),
		"plain-16.tif":      TIFF{Sixteen: true, BigEndian: true, Deflate: true}.Bytes(),
		"plain-jpeg.tif":    TIFF{JPEG: true}.Bytes(),
		"plain-cmyk.tif":    TIFF{Samples: inks, Tags: Tags{262: {5}}}.Bytes(),
		"plain-extra.tif":   TIFF{Samples: withAlpha, Tags: Tags{338: {0}}}.Bytes(),
		"alpha.tif":         TIFF{Samples: withAlpha, Tags: Tags{338: {2}}}.Bytes(),
		"black-ink.tif":     TIFF{Samples: withAlpha, Tags: Tags{262: {5}}}.Bytes(),
		"white-is-zero.tif": TIFF{Samples: grey, Tags: Tags{262: {0}}}.Bytes(),
		"plain-dpi.png":     WithChunk(PNG(), "pHYs", []byte("\x00\x00\x2e\x23\x00\x00\x0f\x61\x01")),
	}
	for orientation := 1; orientation <= 8; orientation++ {
		photos[fmt.Sprint("turned", orientation, ".tif")] = TIFF{Tags: Tags{274: {orientation}}}.Bytes()
		photos[fmt.Sprint("turned", orientation, ".png")] = WithChunk(PNG(), "eXIf", EXIF(orientation, orientation > 4))
	}
	for name, options := range map[string]string{
		"plain-packbits.tif": "", "plain-lzw.tif": "-compression_algo lzw", "plain-420.tif": "-pix_fmt yuv420p",
		"palette.tif": "-pix_fmt pal8", "mono.tif": "-pix_fmt monow", "grey-alpha.tif": "-pix_fmt ya8",
		"plain-16.png": "-pix_fmt rgb48be", "plain.bmp": "", "plain.ppm": "",
		"plain-dpi.jpg": "-q:v 2 -vf setsar=3", "plain.webp": "-quality 95", "plain-lossless.webp": "-lossless 1",
		"plain.jp2": "",
	} {
		photos[name] = Encode(t, name, options)
	}
	return photos
}

// Difference returns by how many levels two opaque pictures differ on average, or 255 if their sizes do.
func Difference(a, b image.Image) float64 {
	if a.Bounds() != b.Bounds() {
		return 255
	}
	sum := 0
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			p, q := color.RGBAModel.Convert(a.At(x, y)).(color.RGBA), color.RGBAModel.Convert(b.At(x, y)).(color.RGBA)
			for _, pair := range [][2]byte{{p.R, q.R}, {p.G, q.G}, {p.B, q.B}} {
				sum += int(max(pair[0], pair[1]) - min(pair[0], pair[1]))
			}
		}
	}
	return float64(sum) / float64(3*a.Bounds().Dx()*a.Bounds().Dy())
}
