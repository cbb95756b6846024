package core_test

import (
	"context"
	"errors"
	"image"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func appSrcOf(p *pipeline.Pipeline) *core.AppSrc { return p.Element("appsrc0").(*core.AppSrc) }

func TestImagesComeBackUncopiedWithTheirValues(t *testing.T) {
	p := parse(t, "appsrc ! queue")
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for size := range 25 {
				img := image.NewRGBA(image.Rect(0, 0, size+1, 3))
				if err := appSrcOf(p).Push(t.Context(), img, img); err != nil {
					t.Error(err)
				}
			}
		})
	}
	go func() {
		callers.Wait()
		appSrcOf(p).End()
	}()
	var next int64
	var last time.Duration
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if img := b.Value.(*image.RGBA); &b.Bytes()[0] != &img.Pix[0] || b.Frame != next || b.PTS < last ||
			b.Source != "appsrc0" {
			t.Errorf("buffer %d is %+v", next, b.Meta)
		}
		next, last = next+1, b.PTS
	}
	if next != 200 {
		t.Errorf("%d images came back", next)
	}
}

func TestAppSrcFillsIn(t *testing.T) {
	for line, want := range map[string]time.Duration{
		"appsrc caps=video/x-h264,framerate=25/1":                40 * time.Millisecond,
		"appsrc caps=video/x-h264,framerate=25/1 is-live=true":   time.Second,
		"appsrc caps=video/x-h264":                               40 * time.Millisecond,
		"appsrc caps=video/x-h264 ! video/x-h264,framerate=10/1": 100 * time.Millisecond,
	} {
		synctest.Test(t, func(t *testing.T) {
			p := parse(t, line)
			memory := allocator.Wrap([]byte{1}, nil)
			go func() {
				defer appSrcOf(p).End()
				b := buffers.New(buffers.Format{}, memory, buffers.Plane{Data: memory.Bytes()})
				defer b.Release()
				for _, b.PTS = range []time.Duration{0, 0, time.Hour} {
					if err := appSrcOf(p).PushBuffer(t.Context(), b); err != nil {
						t.Error(err)
					}
					time.Sleep(time.Second)
				}
			}()
			got := collect(t, p)
			if got[0].PTS != 0 || got[1].PTS != want || got[1].DTS != want || got[2].PTS != time.Hour ||
				got[0].Format.Media != coded {
				t.Errorf("%s gave %v at %v, %v and %v", line, got[0].Format, got[0].PTS, got[1].PTS, got[2].PTS)
			}
			if got[0].Time.IsZero() == appSrcOf(p).IsLive || memory.Alive() {
				t.Errorf("%s gave the time %v; memory held: %v", line, got[0].Time, memory.Alive())
			}
		})
	}
}

func TestImagesAreTimedByTheirCallerOrARate(t *testing.T) {
	const untimed = -1
	for _, c := range []struct {
		line        string
		given, want []time.Duration // in milliseconds
	}{
		{"appsrc", []time.Duration{untimed, untimed, untimed}, []time.Duration{0, 40, 80}},
		{"appsrc caps=video/x-raw,framerate=2/1", []time.Duration{untimed, untimed}, []time.Duration{0, 500}},
		{"appsrc ! video/x-raw,framerate=5/1", []time.Duration{untimed, untimed}, []time.Duration{0, 200}},
		{"appsrc", []time.Duration{700, 900, untimed, 0}, []time.Duration{700, 900, 940, 0}},
	} {
		p := parse(t, c.line)
		go func() {
			defer appSrcOf(p).End()
			for i, pts := range c.given {
				img := image.NewGray(image.Rect(0, 0, 2+i, 2))
				var err error
				if pts == untimed {
					err = appSrcOf(p).Push(t.Context(), img, nil)
				} else {
					err = appSrcOf(p).PushAt(t.Context(), img, pts*time.Millisecond, nil)
				}
				if err != nil {
					t.Error(err)
				}
			}
		}()
		var got []time.Duration
		for _, b := range collect(t, p) {
			got = append(got, b.PTS/time.Millisecond)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, given %d: got %d, want %d", c.line, c.given, got, c.want)
		}
	}
}

func TestBadBuffersFailTheirCaller(t *testing.T) {
	ctx, plain, rgb := t.Context(), &core.AppSrc{}, &core.AppSrc{
		Caps: buffers.MustParseCaps("video/x-raw,format=RGB,width=2,height=2"),
	}
	wantError(t, plain.Push(ctx, nil, nil), "the image is nil")
	wantError(t, plain.PushBuffer(ctx, nil), "the buffer is nil")
	wantError(t, plain.Push(ctx, &image.RGBA{}, nil), "a size, not 0x0")
	wantError(t, plain.Push(ctx, image.Black, nil), `"frame side" limit`)
	wantError(t, plain.PushBuffer(ctx, buffers.FromBytes(buffers.Format{}, nil)), "has no format")
	wantError(
		t,
		plain.PushBuffer(ctx, buffers.FromBytes(buffers.Format{Media: coded}, make([]byte, 32<<20+1))),
		`"coded frame" limit`,
	)
	wantError(
		t,
		rgb.Push(ctx, image.NewGray(image.Rect(0, 0, 2, 2)), nil),
		"but the caps of appsrc are video/x-raw,format=RGB",
	)
	wantError(
		t,
		rgb.PushBuffer(ctx, buffers.New(buffers.Format{}, nil, buffers.Plane{Data: make([]byte, 11), Stride: 6})),
		"needs 2 rows of 6 bytes",
	)
}

func TestCallersNeverHang(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 1, 1))
	for name, c := range map[string]struct {
		end  func(*pipeline.Pipeline, context.CancelFunc)
		want error
	}{
		"ended":     {func(p *pipeline.Pipeline, _ context.CancelFunc) { appSrcOf(p).End() }, core.ErrEnded},
		"cancelled": {func(_ *pipeline.Pipeline, cancel context.CancelFunc) { cancel() }, context.Canceled},
		"fails to start": {
			func(p *pipeline.Pipeline, _ context.CancelFunc) { _ = p.Run(context.Background()) },
			core.ErrEnded,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := parse(t, "filesrc location=missing ! fakesink  appsrc ! fakesink")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			time.AfterFunc(time.Second, func() { c.end(p, cancel) })
			for range 2 {
				if err := appSrcOf(p).Push(ctx, img, nil); !errors.Is(err, c.want) {
					t.Errorf("%s: got %v", name, err)
				}
			}
		})
	}
}
