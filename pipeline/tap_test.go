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
	return pipeline.Named(
		name,
		&source{script: ruled(rule{Gives: caps(media)}), run: func(_ context.Context, out output) error {
			for range 2 {
				if err := out.Push(buffers.FromBytes(buffers.Format{Media: media}, []byte{1})); err != nil {
					return err
				}
			}
			return nil
		}},
	)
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
	p := build(t, chain{coded("a", "video/x-h264"), tap}, chain{coded("b", "video/x-h265")})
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
