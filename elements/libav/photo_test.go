//go:build cgo

package libav_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/test/phototest"
	"github.com/weft/weft/pipeline"
)

// The tests of elements/opencv compare the same photos with imread itself.

// shown returns the one picture that a source's file gives, upright.
func shown(t *testing.T, source pipeline.Element) (picture image.Image) {
	t.Helper()
	keep := &tap{func(b *buffers.Buffer) { picture, _ = b.Image() }}
	run(t, source, &libav.DecodeBin{}, keep).succeeded(t, 1).whole(t)
	return picture
}

func TestPhotos(t *testing.T) {
	t.Parallel()
	photos := phototest.Photos(t)
	for name, options := range map[string]string{
		"plain.pam": "", "plain.qoi": "", "plain.jls": "", "plain.ras": "", "plain.avif": "-cpu-used 8 -crf 4",
	} {
		photos[name] = phototest.Encode(t, name, options)
	}
	photos["plain-jpeg-tiles.tif"] = phototest.TIFF{JPEG: true, Tiled: true}.Bytes()
	for name, data := range photos {
		t.Run(name, func(t *testing.T) {
			path := write(t, name, data)
			got := shown(t, file(path))
			if difference := phototest.Difference(got, shown(t, piped(bytes.NewReader(data)))); difference > 0 {
				t.Errorf("from a pipe it differs by %.1f levels", difference)
			}
			difference := phototest.Difference(got, phototest.Pattern())
			if strings.HasPrefix(name, "plain") && difference > 2.5 {
				t.Errorf("it differs by %.1f levels", difference)
			}
			var want buffers.Orientation
			if _, err := fmt.Sscanf(name, "turned%d", &want); err == nil {
				if f := decodeFile(t, path).buffers[0].Format; f.Orientation != want-1 {
					t.Errorf("got %v, want %v", f, want-1)
				}
			}
			for _, size := range []int{len(data) / 2, len(data) - 30} {
				cut := decodeFile(t, write(t, name, data[:size]))
				cut.failed(t, "is truncated")
				if len(cut.buffers) > 0 {
					t.Errorf("%d of %d bytes give a frame", size, len(data))
				}
			}
		})
	}
}

func TestPhotosThatAreRefusedByName(t *testing.T) {
	t.Parallel()
	tiffWith := func(tag uint16, value int) []byte {
		return phototest.TIFF{Tags: phototest.Tags{tag: {value}}}.Bytes()
	}
	jpeg := phototest.Encode(t, "a.jpg", "")
	avif := phototest.Encode(t, "a.avif", "-cpu-used 8")
	for words, data := range map[string][]byte{
		"TIFF with Zstandard compression":  tiffWith(259, 50000),
		"TIFF with old-style JPEG":         tiffWith(259, 6),
		"TIFF with floating-point samples": tiffWith(339, 3),
		"TIFF with 32-bit samples":         tiffWith(258, 32),
		"TIFF with CIELAB colours":         tiffWith(262, 8),
		"camera raw file (DNG":             tiffWith(50706, 1),
		"camera raw file (CR3)":            []byte("\x00\x00\x00\x18ftypcrx \x00\x00\x00\x01crx isom"),
		"HEIC":                             []byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic"),
		"AVIF made of a grid":              bytes.Replace(avif, []byte("av01Color"), []byte("gridColor"), 1),
		"JPEG with arithmetic coding":      bytes.Replace(jpeg, []byte("\xff\xc0"), []byte("\xff\xc9"), 1),
		"animated WebP":                    contents(t, clip(t, "a.webp", "32x32", 3, "-c:v libwebp_anim")),
		"OpenEXR":                          phototest.Encode(t, "a.exr", ""),
		"PFM":                              phototest.Encode(t, "a.pfm", ""),
		"Radiance HDR":                     []byte("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x80"),
		`"frame side" limit`:               tiffWith(256, 20000),
	} {
		got := decodeFile(t, write(t, "photo", data))
		got.failed(t, words)
		if len(got.buffers) > 0 || strings.Contains(fmt.Sprint(got.err), "damaged") {
			t.Errorf("%s: got %d frames and error %v", words, len(got.buffers), got.err)
		}
	}
}

func TestATIFFMayBeLargerThanACodedFrame(t *testing.T) {
	t.Parallel()
	path := encode(t, "a.tif", "-f lavfi -i color=s=4000x3000 -frames:v 1 -pix_fmt rgb24 -compression_algo raw")
	decodeFile(t, path).succeeded(t, 1)
	inSequence := &core.MultiFileSrc{Location: path, Caps: buffers.MustParseCaps("image/tiff,framerate=10/1")}
	run(t, inSequence, &core.Queue{}, &libav.DecodeBin{}).succeeded(t, 1)
}

func TestALargePhotoIsBT601(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{"a.jp2": "", "a.avif": "-cpu-used 8"} {
		path := write(t, name, phototest.Encode(t, name, "-s 64x720 -pix_fmt yuv420p "+options))
		if f := decodeFile(t, path).succeeded(t, 1).buffers[0].Format; f.Color.Matrix != buffers.BT601 {
			t.Errorf("%s: got %v", name, f)
		}
	}
}

func TestAGIFsBackgroundShowsThrough(t *testing.T) {
	t.Parallel()
	background := color.RGBA{10, 200, 90, 255}
	colors := color.Palette{color.RGBA{}, background}
	var data bytes.Buffer
	err := gif.EncodeAll(&data, &gif.GIF{
		Image:           []*image.Paletted{image.NewPaletted(image.Rect(0, 0, 8, 8), colors)},
		Delay:           []int{0},
		Config:          image.Config{ColorModel: colors, Width: 8, Height: 8},
		BackgroundIndex: 1,
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := shown(t, file(write(t, "a.gif", data.Bytes()))).At(4, 4); got != background {
		t.Errorf("got %v, want %v", got, background)
	}
}

func TestAStereoPhotoIsOneFrame(t *testing.T) {
	t.Parallel()
	eye := contents(t, clip(t, "a.jpg", "64x48", 1, ""))
	decodeFile(t, write(t, "a.mpo", slices.Concat(eye, eye))).succeeded(t, 1)
}

func TestAPhotosPixelsAreSquareWhateverItsDPI(t *testing.T) {
	t.Parallel()
	const wide = "-vf setsar=3"
	jpeg := phototest.Encode(t, "a.jpg", wide)
	inSequence := func(caps string) pipeline.Element {
		return &core.MultiFileSrc{Location: write(t, "a.jpg", jpeg), Caps: buffers.MustParseCaps(caps)}
	}
	for name, chain := range map[string][]pipeline.Element{
		"JPEG":         {file(write(t, "a.jpg", jpeg)), &libav.DecodeBin{}},
		"no extension": {file(write(t, "a", jpeg)), &libav.DecodeBin{}},
		"pipe":         {piped(bytes.NewReader(jpeg)), &libav.DecodeBin{}},
		"PNG":          {file(write(t, "a.png", phototest.Encode(t, "a.png", wide))), &libav.DecodeBin{}},
		"GIF":          {file(write(t, "a.gif", phototest.Encode(t, "a.gif", wide))), &libav.DecodeBin{}},
		"sequence":     {inSequence("image/jpeg,framerate=10/1"), &libav.DecodeBin{}},
		"avdec_mjpeg":  {inSequence("image/jpeg"), &libav.AVDecMJPEG{}},
	} {
		if f := run(t, chain...).succeeded(t, 1).buffers[0].Format; f.PixelAspect.Num != 0 {
			t.Errorf("%s: got %v", name, f)
		}
	}

	video := decodeFile(t, write(t, "a.mjpeg", bytes.Repeat(jpeg, 4))).succeeded(t, 4)
	if f := video.buffers[0].Format; f.PixelAspect.Num != 3 {
		t.Errorf("Motion JPEG lost its shape: got %v", f)
	}
}

func TestEveryKindOfStillIsTimedAsAPhoto(t *testing.T) {
	t.Parallel()
	jpeg := phototest.Encode(t, "a.jpg", "")
	folder := t.TempDir()
	for name, data := range map[string][]byte{"0.jpg": jpeg, "1.gif": phototest.Encode(t, "a.gif", ""), "2": jpeg} {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	source := &core.MultiFileSrc{Location: filepath.Join(folder, "*")}
	for i, b := range run(t, source, &libav.DecodeBin{}).succeeded(t, 3).buffers {
		if want := time.Duration(i) * 40 * time.Millisecond; b.PTS != want {
			t.Errorf("%s is at %v, want %v", b.File, b.PTS, want)
		}
	}
}

func TestTwoSmallFramesOfMotionJPEGAreNoPhoto(t *testing.T) {
	t.Parallel()
	decodeFile(t, clip(t, "a.mjpeg", "64x48", 2, "")).succeeded(t, 2)
}
