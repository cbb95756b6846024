package pipeline_test

import (
	"context"
	"image"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

// crossings returns a source of frames, of which the chosen ones have an event whose track is the frame's number.
func crossings(name string, chosen []bool, files int) pipeline.Element {
	return pipeline.Named(name, &source{run: func(_ context.Context, out output) error {
		for n, has := range chosen {
			b := buffers.FromImage(image.NewGray(image.Rect(0, 0, 2, 2)))
			b.Frame, b.PTS = int64(n), time.Duration(n)*time.Second/10
			b.File = string(rune('a' + n*files/len(chosen)))
			if has {
				b.Events = []buffers.Event{{Type: "cross", Line: b.File, Track: n}}
			}
			if err := out.Push(b); err != nil {
				return err
			}
		}
		return nil
	}})
}

// droppers are the ways in which frames go missing, wait, or multiply.
var droppers = map[string]func() pipeline.Element{
	"videorate":    func() pipeline.Element { return &core.VideoRate{MaxRate: buffers.Fraction{Num: 2, Den: 1}} },
	"queue":        func() pipeline.Element { return &core.Queue{} },
	"drops oldest": func() pipeline.Element { return &core.Queue{MaxSizeBuffers: 1, Leaky: "downstream"} },
	"drops newest": func() pipeline.Element { return &core.Queue{MaxSizeBuffers: 1, Leaky: "upstream"} },
	"drops some": func() pipeline.Element {
		return &filter{process: func(b buffer, out output) error {
			if b.Frame%3 != 0 {
				return nil
			}
			return out.Push(b)
		}}
	},
	"drops all": func() pipeline.Element { return &filter{process: func(buffer, output) error { return nil }} },
	"doubles": func() pipeline.Element {
		return &filter{process: func(b buffer, out output) error {
			again := b.Retain()
			defer again.Release()
			if err := out.Push(b); err != nil {
				return err
			}
			return out.Push(again)
		}}
	},
	"draws anew": func() pipeline.Element {
		return &filter{process: func(b buffer, out output) error {
			frame := buffers.FromImage(image.NewGray(image.Rect(0, 0, 2, 2)))
			frame.File = b.File
			return out.Push(frame)
		}}
	},
}

func TestEveryEventArrivesOnceAndInOrder(t *testing.T) {
	names := slices.Sorted(maps.Keys(droppers))
	rapid.Check(t, func(t *rapid.T) {
		chosen := rapid.SliceOfN(rapid.Bool(), 1, 40).Draw(t, "frames")
		files := rapid.IntRange(1, 3).Draw(t, "files")
		line := chain{pipeline.Named("f", &core.Funnel{})}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 1, 4).Draw(t, "elements") {
			line = append(line, droppers[name]())
		}
		p, err := pipeline.New(
			line,
			chain{
				crossings("one", chosen, files),
				pipeline.Ref("f"),
			},
			chain{crossings("two", chosen, files), pipeline.Ref("f")},
		)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string][]int{}
		for b, err := range p.Frames(context.Background()) {
			if err != nil || len(b.Bytes()) == 0 {
				t.Fatalf("got %+v, %v", b, err)
			}
			for _, e := range b.Events {
				if e.Line != b.File {
					t.Fatalf("an event of the file %s came with %s", e.Line, b.File)
				}
				got[b.Source] = append(got[b.Source], e.Track)
			}
		}
		var want []int
		for n, has := range chosen {
			if has {
				want = append(want, n)
			}
		}
		if !slices.Equal(got["one"], want) || !slices.Equal(got["two"], want) {
			t.Fatalf("got %v, want %v for each", got, want)
		}
	})
}

func TestAnEventStaysOnItsFrameIfThatIsNotDropped(t *testing.T) {
	chosen := slices.Repeat([]bool{false, false, true}, 50)
	for b, err := range build(t, chain{crossings("one", chosen, 1), &core.Queue{}, &passes{}}).Frames(t.Context()) {
		if err != nil || b.Flags.Has(buffers.EventsOnly) || chosen[b.Frame] != (len(b.Events) == 1) {
			t.Fatalf("got %+v, %v", b.Meta, err)
		}
	}
}

func TestOnlyThoseWhoReadEventsGetABufferForThem(t *testing.T) {
	var frames, events int
	recorder := &sink{
		script:  ruled(rule{Uses: pipeline.NoResults}),
		consume: func(buffer) error { frames++; return nil },
	}
	counter := &sink{consume: func(b buffer) error { events += len(b.Events); return nil }}
	run(t, build(
		t,
		chain{
			crossings("one", []bool{false, true}, 1),
			droppers["videorate"](),
			pipeline.Named("t", &core.Tee{}),
			recorder,
		},
		chain{pipeline.Ref("t"), counter},
	))
	if frames != 1 || events != 1 {
		t.Errorf("one branch got %d frames, and the other %d events", frames, events)
	}
}
