package pipeline_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func taking(text string) *sink { return &sink{script: ruled(rule{Takes: caps(text)})} }

func TestConvertersAreAddedOnlyWhereNeeded(t *testing.T) {
	rgb8, rgb16 := video(buffers.RGB, 8), video(buffers.RGB, 16)
	yuv8, yuv16 := video(buffers.I420, 8), video(buffers.I420, 16)
	for _, c := range []struct {
		formats []buffers.Format
		between string
		copies  int64
	}{
		{[]buffers.Format{rgb8, rgb8}, " ", 0},
		{[]buffers.Format{yuv8, yuv8}, " videoconvert0 ", 2},
		{[]buffers.Format{rgb8, rgb16, rgb8}, " videoscale0 ", 1},
		{[]buffers.Format{yuv16}, " videoscale0 videoconvert0 ", 2},
		{[]buffers.Format{rgb8, yuv8, yuv16, rgb16, rgb8}, " videoconvert0 videoscale0 ", 4},
	} {
		end := taking(rgb8.String())
		p := run(t, build(t, chain{&source{formats: c.formats}, end}))
		got, copies := elementsByThread(p.Plan()), p.Stats().Sources["source0"].Copies
		if got != "source0"+c.between+"sink0" || copies != c.copies {
			t.Errorf("%v: got %s, with %d copies", c.formats, got, copies)
		}
	}
}

func TestEveryBranchGetsWhatItTakes(t *testing.T) {
	format := rapid.Custom(func(r *rapid.T) buffers.Format {
		return video(
			rapid.SampledFrom([]buffers.PixelFormat{buffers.RGB, buffers.I420, buffers.NV12}).Draw(r, "pixels"),
			rapid.IntRange(1, 9).Draw(r, "side"),
		)
	})
	takes := rapid.StringMatching(
		`video/x-raw(,format=(RGB|I420|\{NV12,BGR\}))?(,width=([1-9]|\[2,5\]))?(,height=[1-9])?`,
	)
	rapid.Check(t, func(r *rapid.T) {
		formats := rapid.SliceOfN(format, 1, 12).Draw(r, "formats")
		chains := []chain{{&source{formats: formats}, pipeline.Named("t", &core.Tee{})}}
		var ends []*sink
		for _, text := range rapid.SliceOfN(takes, 1, 3).Draw(r, "takes") {
			ends = append(ends, taking(text))
			chains = append(chains, chain{pipeline.Ref("t"), ends[len(ends)-1]})
		}
		if err := build(t, chains...).Run(t.Context()); err != nil {
			r.Fatal(err)
		}
		for _, end := range ends {
			for i, b := range end.got {
				if len(end.got) != len(formats) || b.Frame != int64(i) ||
					b.Format != end.rule.Takes.Fixate(formats[i]) {
					r.Fatalf("%v got %v for %v", end.rule.Takes, b.Format, formats[i])
				}
			}
		}
	})
}

func TestNeedsFlowUpstream(t *testing.T) {
	for _, c := range []struct{ line, want string }{
		{
			"queue ! video/x-raw,width=8 ! identity ! video/x-raw,format=RGB",
			"format=RGB,framerate=30/1,height=240,width=8",
		},
		{
			"videoscale ! video/x-raw,width=8,format=RGB",
			"format=RGB,framerate=30/1,height=240,width=320",
		},
		{
			"tee name=t ! video/x-raw,width=8 ! fakesink t. ! video/x-raw,height=6",
			"format=I420,framerate=30/1,height=6,width=8",
		},
		{
			"tee name=t ! video/x-raw,width=8 ! fakesink t. ! video/x-raw,width=9,height=6",
			"format=I420,framerate=30/1,height=240,width=8",
		},
	} {
		plan := run(t, parse(t, "videotestsrc num-buffers=1 ! "+c.line+" ! fakesink")).Plan().String()
		if first := strings.Split(plan, "\n")[2]; !strings.HasSuffix(first, "video/x-raw,"+c.want) {
			t.Errorf("%s\n%s", c.line, plan)
		}
	}
}

func TestFormatThatCannotBeConverted(t *testing.T) {
	fast := video(buffers.RGB, 2)
	fast.FrameRate = buffers.Fraction{Num: 60, Den: 1}
	end := taking("video/x-raw,framerate=[1,30]")
	err := build(t, chain{&source{formats: append(frames(2), fast)}, end}).Run(t.Context())
	wantError(t, err, "source0 gives video/x-raw,format=RGB,framerate=60/1,height=2,width=2, "+
		`sink0 takes video/x-raw,framerate=[1,30]; add "videorate"`)
	if !errors.Is(err, pipeline.ErrInvalid) || len(end.got) != 2 || end.life() != "start flush close" {
		t.Errorf("the sink got %d frames, and the calls %s", len(end.got), end.life())
	}
}

func TestEachFormatIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	p := build(
		t,
		chain{
			&source{formats: slices.Repeat([]buffers.Format{video(buffers.RGB, 1), video(buffers.RGB, 2)}, 5)},
			&sink{},
		},
	)
	p.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	run(t, p)
	if strings.Count(log.String(), "from=source0 to=sink0") != 2 {
		t.Errorf("it logged\n%s", &log)
	}
}

func TestFramesSuitAllThatTouchThem(t *testing.T) {
	needs := func(r ...allocator.Requirement) script { return ruled(rule{Memory: r}) }
	for _, c := range []struct {
		middle, end   allocator.Requirement
		stride, align int
	}{
		{allocator.Requirement{}, allocator.Requirement{}, 64, 64},
		{allocator.Requirement{PitchAlign: 3, Padding: 100}, allocator.Requirement{Align: 256}, 192, 256},
		{allocator.Requirement{PitchAlign: 4}, allocator.Requirement{MaxPitch: 20}, 20, 1},
	} {
		run(
			t,
			build(
				t,
				chain{
					&source{formats: []buffers.Format{video(buffers.I420, 17)}},
					&filter{script: needs(c.middle)},
					&sink{
						script: needs(c.end),
						consume: func(b buffer) error {
							for i, plane := range b.Planes {
								address := int(uintptr(unsafe.Pointer(&plane.Data[0])))
								if b.Planes[0].Stride != c.stride || address%c.align != 0 ||
									cap(plane.Data)-len(plane.Data) < c.middle.Padding {
									t.Errorf(
										"%v and %v: plane %d is at %#x, with a stride of %d",
										c.middle,
										c.end,
										i,
										address,
										plane.Stride,
									)
								}
							}
							return nil
						},
					},
				},
			),
		)
	}
}

func TestRetainingMoreThanWasDeclaredNamesTheHolder(t *testing.T) {
	for holds, exhausted := range map[int]bool{0: true, 100: false} {
		var kept []buffer
		end := &sink{script: ruled(rule{Holds: holds}), consume: func(b buffer) error {
			kept = append(kept, b.Retain())
			return nil
		}}
		err := build(t, chain{&source{formats: frames(100)}, pipeline.Named("hoarder", end)}).Run(t.Context())
		if errors.Is(err, allocator.ErrExhausted) != exhausted {
			t.Errorf("with Holds %d: %v", holds, err)
		} else if exhausted {
			wantError(t, err, "held by hoarder (33); release what is retained")
		}
		for _, b := range kept {
			clear(b.Bytes()) // it outlives the pipeline
			b.Release()
		}
	}
}

func TestOldPoolDrainsAfterAFormatChange(t *testing.T) {
	var first buffer
	formats := frames(1)
	for side := range 100 {
		formats = append(formats, video(buffers.RGB, side+1))
	}
	run(t, build(t, chain{&source{formats: formats}, &sink{consume: func(b buffer) error {
		b.Bytes()[0] = byte(b.Frame + 1)
		if first == nil {
			first = b.Retain()
		}
		return nil
	}}}))
	if got := first.Bytes()[0]; got != 1 {
		t.Errorf("the frame of the first format now starts with %d", got)
	}
	first.Release()
}

func TestMakeWritableCopiesOnlyWhatIsShared(t *testing.T) {
	for shared, copies := range map[bool]int64{false: 0, true: 3} {
		paint := &filter{process: func(b buffer, out output) error {
			b.Bytes()[64] = 1
			if !shared {
				return out.Push(b)
			}
			kept := b.Retain()
			defer kept.Release()
			err := out.Push(b)
			if kept.Bytes()[64] != 1 {
				t.Error("the shared pixels were drawn on")
			}
			return err
		}}
		draw := &filter{process: func(b buffer, out output) error {
			if err := out.MakeWritable(b); err != nil {
				return err
			}
			b.Bytes()[64]++
			return out.Push(b)
		}}
		end := &sink{consume: func(b buffer) error {
			if b.Bytes()[64] != 2 {
				return errBroken
			}
			return nil
		}}
		p := run(t, build(t, chain{&source{formats: frames(3)}, paint, draw, end}))
		if got := p.Stats().Copies; got != copies || end.got[2].Frame != 2 {
			t.Errorf("shared %v: %d copies", shared, got)
		}
	}
}
