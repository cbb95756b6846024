package vision_test

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"sync"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
)

// metered is what the model of meter finds in a frame of one level.
func metered(width, height int, level byte) []buffers.Detection {
	w, h := float32(width), float32(height)
	return []buffers.Detection{
		{
			Label: "light",
			Score: float32(level) / 255,
			Box:   buffers.Box{X: w / 4, Y: h / 4, Width: w / 2, Height: h / 2},
		},
	}
}

func TestDetectorFromManyGoroutines(t *testing.T) {
	d := vision.Detector{Infer: vision.Infer{Model: meter(t)}}
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			var kept [16][]buffers.Detection // checked last, so that later calls could spoil them
			for i := range kept {
				var err error
				kept[i], err = d.Detect(t.Context(), grey(1+caller, 1+i, byte(16*caller+i)))
				if err != nil {
					t.Error(err)
				}
			}
			for i, got := range kept {
				if want := metered(1+caller, 1+i, byte(16*caller+i)); !alike(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
	}
	callers.Wait()
}

func TestDetectorTakesAnyImage(t *testing.T) {
	d, bounds := vision.Detector{Infer: vision.Infer{Model: meter(t)}}, image.Rect(-3, 5, 17, 45)
	for _, img := range []draw.Image{
		image.NewRGBA(bounds), image.NewNRGBA(bounds), image.NewGray16(bounds),
		image.NewCMYK(bounds), image.NewPaletted(bounds, palette.WebSafe),
	} {
		draw.Draw(img, bounds, image.NewUniform(color.Gray{102}), image.Point{}, draw.Src)
		if got := detect(t, &d, img); !alike(got, metered(20, 40, 102)) {
			t.Errorf("%T: got %v", img, got)
		}
	}
}

func TestDetectorRefuses(t *testing.T) {
	d := vision.Detector{Infer: vision.Infer{Model: meter(t)}}
	for want, img := range map[string]image.Image{
		"is nil":           nil,
		"not 0x0":          grey(0, 0, 0),
		`"frame side"`:     image.Black,
		"needs 8 rows of ": &image.Gray{Pix: make([]byte, 10), Stride: 8, Rect: image.Rect(0, 0, 8, 8)},
	} {
		_, err := d.Detect(t.Context(), img)
		wantError(t, err, want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Detect(cancelled, grey(8, 8, 0)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v once cancelled", err)
	}
	if got := detect(t, &d, grey(8, 8, 51)); !alike(got, metered(8, 8, 51)) {
		t.Errorf("after the errors, got %v", got)
	}
}
