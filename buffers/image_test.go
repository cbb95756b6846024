package buffers_test

import (
	"image"
	"image/color"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

func noise(planes ...[]byte) {
	random := rand.NewChaCha8([32]byte{})
	for _, plane := range planes {
		_, _ = random.Read(plane)
	}
}

func imageOf(t rapid.TB, b *buffers.Buffer) *image.RGBA {
	t.Helper()
	img, err := b.Image()
	if err != nil {
		t.Fatal(err)
	}
	return img.(*image.RGBA)
}

func distance(a, b color.Color) (most int) {
	x, y := color.RGBAModel.Convert(a).(color.RGBA), color.RGBAModel.Convert(b).(color.RGBA)
	for _, d := range []int{int(x.R) - int(y.R), int(x.G) - int(y.G), int(x.B) - int(y.B)} {
		most = max(most, d, -d)
	}
	return most
}

type croppable interface {
	SubImage(image.Rectangle) image.Image
}

func TestImagesSurviveBeingFrames(t *testing.T) {
	whole := image.Rect(-4, -4, 12, 12)
	rgba, nrgba, gray, cmyk := image.NewRGBA(whole), image.NewNRGBA(whole), image.NewGray(whole), image.NewCMYK(whole)
	noise(rgba.Pix, nrgba.Pix, gray.Pix, cmyk.Pix)
	for i := 3; i < len(nrgba.Pix); i += 4 {
		nrgba.Pix[i] = 255
	}
	images := []croppable{rgba, nrgba, gray, cmyk}
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		img := image.NewYCbCr(whole, ratio)
		noise(img.Y, img.Cb, img.Cr)
		if ratio == image.YCbCrSubsampleRatio420 || ratio == image.YCbCrSubsampleRatio422 {
			for i := range img.Cb { // gentle, since a frame's colour is interpolated and an image's is not
				img.Cb[i], img.Cr[i] = byte(90+i%img.CStride), byte(150+i/img.CStride)
			}
		}
		images = append(images, img)
	}
	rapid.Check(t, func(r *rapid.T) {
		corner := image.Pt(rapid.IntRange(-4, 6).Draw(r, "x"), rapid.IntRange(-4, 6).Draw(r, "y"))
		size := image.Pt(rapid.IntRange(1, 6).Draw(r, "width"), rapid.IntRange(1, 6).Draw(r, "height"))
		for _, img := range images {
			want := img.SubImage(image.Rectangle{corner, corner.Add(size)})
			got := imageOf(r, buffers.FromImage(want))
			for i := range size.X * size.Y {
				p := image.Pt(i%size.X, i/size.X)
				if got.Rect.Max != size ||
					distance(got.At(p.X, p.Y), want.At(corner.X+p.X, corner.Y+p.Y)) > 2 {
					r.Fatalf("%T at %v is %v, in %v", want, p, got.At(p.X, p.Y), got.Rect)
				}
			}
		}
	})
}

func TestFromImageSharesPixels(t *testing.T) {
	whole, part := image.Rect(0, 0, 8, 8), image.Rect(2, 4, 7, 7)
	yuv := func(ratio image.YCbCrSubsampleRatio) croppable { return image.NewYCbCr(whole, ratio) }
	for img, want := range map[croppable]buffers.PixelFormat{
		image.NewRGBA(whole):              buffers.RGBA,
		image.NewNRGBA(whole):             buffers.RGBA,
		image.NewGray(whole):              buffers.Gray8,
		yuv(image.YCbCrSubsampleRatio420): buffers.I420,
		yuv(image.YCbCrSubsampleRatio422): buffers.Y42B,
		yuv(image.YCbCrSubsampleRatio444): buffers.Y444,
	} {
		sub := img.SubImage(part)
		b, before := buffers.FromImage(sub), sub.At(2, 4)
		b.Bytes()[0] = 200
		if b.Format.Pixels != want || sub.At(2, 4) == before {
			t.Errorf("%T became a copy, or %v", img, b.Format)
		}
	}
}

func TestImageIsUpright(t *testing.T) {
	wants := []string{"abc def", "cba fed", "fed cba", "def abc", "ad be cf", "da eb fc", "fc eb da", "cf be ad"}
	for orientation, want := range wants {
		b := buffers.FromImage(&image.Gray{Pix: []byte("abcdef"), Stride: 3, Rect: image.Rect(0, 0, 3, 2)})
		b.Format.Orientation = buffers.Orientation(orientation)
		img := imageOf(t, b)
		rows := make([]string, img.Rect.Dy())
		for i := 0; i < len(img.Pix); i += 4 {
			rows[i/img.Stride] += string(rune(img.Pix[i]))
		}
		if got := strings.Join(rows, " "); got != want {
			t.Errorf("%v gave %s, want %s", b.Format.Orientation, got, want)
		}
	}
}

func TestImageShowsWhatElementsSee(t *testing.T) {
	data := make([]byte, 600*8)
	noise(data)
	plane := buffers.Plane{Data: data, Stride: 8}
	rapid.Check(t, func(r *rapid.T) {
		b := buffers.New(buffers.Format{
			Media:       buffers.RawVideo,
			Pixels:      buffers.PixelFormat(rapid.SampledFrom(picture.Layouts).Draw(r, "layout").Name),
			Width:       2,
			Height:      rapid.SampledFrom([]int{3, 576, 577}).Draw(r, "height"),
			Orientation: buffers.Orientation(rapid.IntRange(0, 7).Draw(r, "turn")),
			Color: buffers.Color{
				Matrix: rapid.SampledFrom([]buffers.Matrix{0, buffers.BT601, buffers.BT709, buffers.BT2020}).
					Draw(r, "matrix"),
				FullRange: rapid.Bool().Draw(r, "full"),
			},
		}, nil, plane, plane, plane)
		p, err := rawframe.Picture(b)
		if err != nil {
			r.Fatal(err)
		}
		want := p.RGB(1.5, 0.5)
		if got := imageOf(
			r,
			b,
		).At(1, 0); distance(
			got,
			color.RGBA{byte(want[0]), byte(want[1]), byte(want[2]), 255},
		) > 1 {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestImageOfABadFrame(t *testing.T) {
	for want, b := range map[string]*buffers.Buffer{
		"is not a raw frame": buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, nil),
		`"frame side" limit`: buffers.FromImage(image.White),
		"and a size":         buffers.FromImage(&image.CMYK{}),
		"needs 2 rows of 2 bytes": buffers.FromImage(&image.Gray{
			Pix: []byte{1, 2, 3}, Stride: 2, Rect: image.Rect(0, 0, 2, 2),
		}),
	} {
		if _, err := b.Image(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
