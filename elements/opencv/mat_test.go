//go:build opencv

package opencv

import (
	"bytes"
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"gocv.io/x/gocv"
	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
)

var channels = map[buffers.PixelFormat]int{buffers.Gray8: 1, buffers.BGR: 3, buffers.RGBA: 4}

// noise returns a frame whose rows, but for the last, are followed by padding.
func noise(pixels buffers.PixelFormat, width, height, padding int) *buffers.Buffer {
	stride := width*channels[pixels] + padding
	data := make([]byte, stride*height-padding)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	format := buffers.Format{Media: buffers.RawVideo, Pixels: pixels, Width: width, Height: height}
	return buffers.New(format, nil, buffers.Plane{Data: data, Stride: stride})
}

// tight returns a frame's pixels without the padding.
func tight(b *buffers.Buffer) (all []byte) {
	for y := range b.Format.Height {
		all = append(all, b.Bytes()[y*b.Planes[0].Stride:][:b.Format.Width*channels[b.Format.Pixels]]...)
	}
	return all
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func blurred(m gocv.Mat) ([]byte, error) {
	result := gocv.NewMat()
	defer result.Close()
	err := gocv.Blur(m, &result, image.Pt(3, 3))
	return result.ToBytes(), err
}

func TestViewIsTheFrameAtAnyStride(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pixels := rapid.SampledFrom([]buffers.PixelFormat{buffers.Gray8, buffers.BGR, buffers.RGBA}).Draw(t, "pixels")
		frame := noise(
			pixels,
			rapid.IntRange(1, 20).Draw(t, "width"),
			rapid.IntRange(1, 9).Draw(t, "height"),
			rapid.IntRange(0, 13).Draw(t, "padding"),
		)
		err := View(frame, func(m *gocv.Mat) error {
			clone := m.Clone()
			defer clone.Close()
			if &planeOf(*m).Data[0] != &frame.Bytes()[0] || !bytes.Equal(clone.ToBytes(), tight(frame)) {
				t.Error("the Mat is not the frame's own pixels")
			}
			want, _ := blurred(clone)
			got, err := blurred(*m)
			if !bytes.Equal(got, want) {
				t.Error("a filter read the padding")
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestNoMatOutlivesItsViewUnnoticed(t *testing.T) {
	frame := noise(buffers.BGR, 8, 8, 0)
	var kept *gocv.Mat
	if err := View(frame, func(m *gocv.Mat) error { kept = m; return nil }); err != nil || !kept.Closed() {
		t.Errorf("the Mat was not closed: %v", err)
	}
	if err := View(frame, (*gocv.Mat).Close); err != nil {
		t.Errorf("closing the Mat early: %v", err)
	}
	var region gocv.Mat
	defer region.Close()
	wantError(
		t,
		View(frame, func(m *gocv.Mat) error { region = m.Region(image.Rect(1, 1, 3, 3)); return nil }),
		"left open",
	)
}

func TestViewRefuses(t *testing.T) {
	planar, short, released := noise(buffers.BGR, 8, 8, 0), noise(buffers.BGR, 8, 8, 0), noise(buffers.BGR, 8, 8, 0)
	planar.Format.Pixels = buffers.I420
	short.Format.Height++
	released.Release()
	wantError(t, View(planar, nil), "format=BGR")
	wantError(t, View(short, nil), "plane")
	wantError(t, View(released, nil), "plane")
}

func TestFromMatOwnsThePixelsUntilTheLastRelease(t *testing.T) {
	source := noise(buffers.BGR, 8, 6, 5)
	counted := matOver(source.Planes[0], 8, 6, gocv.MatTypeCV8UC3)
	defer counted.Close()
	region := counted.Region(image.Rect(2, 1, 7, 4))
	frame, err := FromMat(&region, buffers.BGR)
	if err != nil {
		t.Fatal(err)
	}
	if f := frame.Format; f.Width != 5 || f.Height != 3 || frame.Planes[0].Stride != 29 ||
		&frame.Bytes()[0] != &source.Bytes()[29+6] {
		t.Errorf("got %v with stride %d, which is not the region", f, frame.Planes[0].Stride)
	}
	region.Close()
	kept := frame.Retain()
	frame.Release()
	if users(counted) != 2 {
		t.Error("the Mat was closed while a frame held it")
	}
	kept.Release()
	if users(counted) != 1 {
		t.Error("the Mat was not closed")
	}
}

func TestFromMatRefuses(t *testing.T) {
	for want, m := range map[string]gocv.Mat{
		"empty":     gocv.NewMat(),
		"closed":    {},
		"CV32F":     gocv.NewMatWithSize(2, 2, gocv.MatTypeCV32F),
		"[2 2 2]":   gocv.NewMatWithSizes([]int{2, 2, 2}, gocv.MatTypeCV8U),
		"rame side": gocv.NewMatWithSize(1, 20000, gocv.MatTypeCV8U),
	} {
		_, err := FromMat(&m, buffers.Gray8)
		wantError(t, err, want)
	}
}
