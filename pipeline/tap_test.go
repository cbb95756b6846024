package pipeline_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// coded returns a source of two buffers.
func coded(name, media string) pipeline.Element {
	return pipeline.Named(name, &source{script: ruled(rule{Gives: caps(media)}), run: pushTwo(media)})
}

func pushTwo(media string) func(context.Context, output) error {
	return func(_ context.Context, out output) error {
		for range 2 {
			if err := out.Push(buffers.FromBytes(buffers.Format{Media: media}, []byte{1})); err != nil {
				return err
			}
		}
		return nil
	}
}

type tapping struct {
	filter
	mu   sync.Mutex
	seen []string
}

func (t *tapping) Tap(b buffer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen = append(t.seen, b.Source+":"+strings.TrimPrefix(b.Format.Media, "video/x-"))
}

func (*tapping) Untap(buffers.Stream) {}

// tapper returns an element that may end a chain, and a function that lists what it has tapped.
func tapper(from string) (*tapping, func() string) {
	f := &tapping{}
	f.rule = rule{Traits: pipeline.MayEnd, Tap: &pipeline.Tap{Source: from, Required: true}}
	return f, func() string { return strings.Join(slices.Sorted(slices.Values(f.seen)), " ") }
}

func TestTapSeesEachFrameOfItsOwnSourcesOnce(t *testing.T) {
	tap, seen := tapper("")
	run(t, build(t, chain{coded("a", "video/x-h264"), &passes{}, tap}, chain{coded("b", "video/x-h264"), &sink{}}))
	if got := seen(); got != "a:h264 a:h264" {
		t.Errorf("saw %s", got)
	}
}

func TestTapPrefersAnEncoderToOtherCodecs(t *testing.T) {
	tap, seen := tapper("")
	encoder := &filter{script: ruled(rule{Gives: caps("video/x-h264")}), process: func(_ buffer, out output) error {
		return out.Push(buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, nil))
	}}
	run(t, build(t, chain{coded("a", "video/x-vp8"), encoder, tap}))
	if got := seen(); got != "a:h264 a:h264 a:vp8" {
		t.Errorf("saw %s", got)
	}
}

func TestTapOnAnUnlinkedSourceWithALoop(t *testing.T) {
	tap, seen := tapper("b")
	looped := 0
	// A tap ends with its element, and that ends with source a. So a must outlast b.
	bHasEnded := make(chan struct{})
	a := &source{script: ruled(rule{Gives: caps("video/x-h264")})}
	a.run = func(ctx context.Context, out output) error {
		defer func() { <-bHasEnded }()
		return pushTwo("video/x-h264")(ctx, out)
	}
	b := &source{script: ruled(rule{Gives: caps("video/x-h265")})}
	b.run = func(ctx context.Context, out output) error {
		defer close(bHasEnded)
		return pushTwo("video/x-h265")(ctx, out)
	}
	p := build(t, chain{pipeline.Named("a", a), tap}, chain{pipeline.Named("b", b)})
	for _, err := range p.Frames(t.Context()) {
		looped++
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := seen(); got != "b:h265 b:h265" || looped != 2 {
		t.Errorf("saw %s, and the loop %d frames", got, looped)
	}
}

func TestTapOnNoSuchSource(t *testing.T) {
	tap, _ := tapper("c")
	wantError(t, build(t, chain{coded("a", "video/x-h264"), tap}).Run(t.Context()), `no source is named "c"`)
}

func TestExplainStartsNothingThatMayEnd(t *testing.T) {
	tap, _ := tapper("")
	if _, err := build(t, chain{coded("a", "video/x-h264"), tap}).Explain(t.Context()); err != nil || tap.life() != "" {
		t.Errorf("got %v, and the calls %q", err, tap.life())
	}
}
