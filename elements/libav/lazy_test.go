//go:build cgo

package libav_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// A choice passes on the frames whose numbers it likes.
type choice struct{ likes func(int64) bool }

func (*choice) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind | pipeline.Relays} }

func (e *choice) NewPick() func(*buffers.Buffer) bool {
	return func(b *buffers.Buffer) bool { return e.likes(b.Frame) }
}

func (*choice) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func every(n, from int64) *choice { return &choice{func(i int64) bool { return i%n == from }} }

func rate(num, den int) *core.VideoRate {
	return &core.VideoRate{MaxRate: buffers.Fraction{Num: num, Den: den}}
}

func counted(stats pipeline.Stats, counter string) (n int64) {
	for _, e := range stats.Elements {
		n += e.Counters[counter]
	}
	return n
}

// skipping runs a chain as planned and unfused, requires the same of both, and returns the first.
func skipping(t *testing.T, chain func() pipeline.Chain) *result {
	t.Helper()
	got, want := run(t, chain()...), &result{}
	p := build(t, append(chain(), want))
	p.NoFuse, p.Log = true, slog.New(slog.DiscardHandler)
	want.err = p.Run(t.Context())
	if fmt.Sprint(got.err) != fmt.Sprint(want.err) || counted(p.Stats(), "undecoded") != 0 {
		t.Fatalf("got error %v, want %v; unfused, it counted %+v", got.err, want.err, p.Stats().Elements)
	}
	sameFrames(t, got.buffers, want.buffers)
	return got
}

func sameFrames(t *testing.T, got, want []*buffers.Buffer) {
	t.Helper()
	if a, b := (&result{buffers: got}).numbers(), (&result{buffers: want}).numbers(); !slices.Equal(a, b) ||
		len(a) == 0 {
		t.Fatalf("got frames %v, want %v", a, b)
	}
	for i, b := range got {
		if w := want[i]; b.PTS != w.PTS || b.Duration != w.Duration || b.Flags != w.Flags || b.Format != w.Format ||
			!bytes.Equal(b.Bytes(), w.Bytes()) {
			t.Fatalf("got %v %+v, want %v %+v, or other pixels", b.Format, b.Meta, w.Format, w.Meta)
		}
	}
}

func undecoded(r *result) int64 { return counted(r.stats, "undecoded") }

func packets(t *testing.T, frames int, options string) []*buffers.Buffer {
	t.Helper()
	return run(t, file(clip(t, "a.mp4", "64x48", frames, options)), &libav.QTDemux{}).succeeded(t, frames).buffers
}

// lossless makes a live stream wait for its reader.
type lossless struct{ tap }

func (*lossless) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Records | pipeline.Blind | pipeline.Relays}
}

func TestSkippingChangesNothing(t *testing.T) {
	t.Parallel()
	const x265 = "-c:v libx265 -preset ultrafast " +
		"-x265-params log-level=none:pools=none:frame-threads=1:keyint=12:min-keyint=12:bframes=3"
	for name, c := range map[string]struct {
		options string
		skips   bool
	}{
		"plain.mp4":      {withoutB, true},
		"pyramid.mp4":    {withB + " -b-pyramid normal", true},
		"pyramid.ts":     {withB, true},
		"open.mp4":       {withB + " -x264-params open-gop=1:keyint=12", true},
		"open.mkv":       {withB + " -refs 5 -x264-params open-gop=1:keyint=15:slices=2", true},
		"refresh.mp4":    {withoutB + " -intra-refresh 1", true},
		"hevc.mp4":       {x265, true},
		"layers.ts":      {x265 + ":temporal-layers=1", true},
		"vp8.webm":       {"-c:v libvpx -g 10 -cpu-used 8", true},
		"vp9.webm":       {"-c:v libvpx-vp9 -g 10 -cpu-used 8 -deadline realtime", true},
		"mjpeg.avi":      {"-c:v mjpeg", true},
		"mpeg2.ts":       {"-c:v mpeg2video -g 12 -bf 2", true},
		"mpeg4.mp4":      {"-c:v mpeg4 -g 12 -bf 2", true},
		"unstamped.avi":  {withB, false},
		"bare.h264":      {withB, false},
		"interlaced.mp4": {withB + " -flags +ildct", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, random, skipped := clip(t, name, "64x48", 100, c.options), rand.New(rand.NewPCG(1, 2)), int64(0)
			for range 5 {
				num, den, n, threads := 1+random.IntN(8), 1+random.IntN(3), 2+random.Int64N(30), 1+random.IntN(2)
				from := random.Int64N(n)
				for _, picker := range []func() pipeline.Element{
					func() pipeline.Element { return rate(num, den) },
					func() pipeline.Element { return every(n, from) },
				} {
					got := skipping(t, func() pipeline.Chain {
						return pipeline.Chain{file(path), &libav.DecodeBin{MaxThreads: threads}, picker()}
					})
					skipped += undecoded(got)
					if got.err != nil || counted(got.stats, "corrupt") != 0 {
						t.Fatalf("got error %v and %+v", got.err, got.stats.Elements)
					}
				}
			}
			if skipped > 0 != c.skips {
				t.Errorf("%d frames were not decoded", skipped)
			}
		})
	}
}

func TestWhatIsNotDecoded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		options       string
		n, from, want int64
		live          int64 // decodes some frames ahead of need, and one to bring out the picture before it
	}{
		{withoutB, 10, 0, 54, 54},                        // key frames alone
		{withoutB, 10, 3, 36, 34},                        // the tail of each group
		{withoutB, 10, 9, 0, 0},                          // the last needs them all
		{withoutB, 30, 22, 53, 49},                       // whole groups, but for the stream's first frame
		{withoutB + " -intra-refresh 1", 60, 45, 14, 14}, // only the end
		{"-c:v mjpeg", 4, 0, 45, 45},
		{"-c:v libx264 -g 99 -sc_threshold 0 -bf 1 -b_strategy 0", 2, 0, 28, 27}, // B-frames, once it is regular
	} {
		units := packets(t, 60, c.options)
		for _, traits := range []pipeline.Traits{0, pipeline.Live} {
			got := skipping(t, func() pipeline.Chain {
				return pipeline.Chain{
					&feed{buffers: units, traits: traits},
					&libav.DecodeBin{},
					&lossless{tap{func(*buffers.Buffer) {}}},
					every(c.n, c.from),
				}
			})
			if traits == pipeline.Live {
				c.want = c.live
			}
			if undecoded(got) != c.want {
				t.Errorf("%+v, traits %d: %d were not decoded", c, traits, undecoded(got))
			}
		}
	}
}

func TestSkippingInUntidyStreams(t *testing.T) {
	t.Parallel()
	plain, pyramid := packets(t, 80, withoutB), packets(t, 80, withB)
	changed := func(units []*buffers.Buffer, change func(int, *buffers.Buffer)) (all []*buffers.Buffer) {
		for i, b := range units {
			all = append(all, b.Retain())
			change(i, all[i])
		}
		return all
	}
	inOrder := func(i int, b *buffers.Buffer) { b.Frame, b.PTS = int64(i), time.Duration(i)*period }
	small, _ := accessUnits(t, "64x48", 40, withoutB)
	large, _ := accessUnits(t, "96x64", 40, withoutB)
	for name, units := range map[string][]*buffers.Buffer{
		"joined midway":     pyramid[4:],
		"dropped frames":    slices.Concat(plain[:25], plain[40:]),
		"in decoding order": changed(pyramid, inOrder),
		"a new size":        changed(slices.Concat(small, large), inOrder),
		"a new codec":       changed(slices.Concat(plain[:35], packets(t, 30, "-c:v mjpeg")), inOrder),
		"a jump back": changed(pyramid, func(i int, b *buffers.Buffer) {
			b.PTS -= time.Duration(i/40) * 5 * period
		}),
		"a restart": changed(pyramid, func(i int, b *buffers.Buffer) {
			b.PTS -= time.Duration(i/40) * 40 * period
		}),
		"a corrupt packet": changed(plain, func(i int, b *buffers.Buffer) {
			if i == 32 {
				b.Planes[0].Data = []byte("\x00\x00\x00\x09\x41\xff\x00\x00\x03\x00\x00\x03\x01")
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			for n := int64(2); n < 14; n++ {
				skipping(
					t,
					func() pipeline.Chain {
						return pipeline.Chain{&feed{buffers: units}, &libav.DecodeBin{}, every(n, 1)}
					},
				)
			}
		})
	}
}

func TestSkippingInCutFiles(t *testing.T) {
	t.Parallel()
	whole := clip(t, "a.mp4", "128x96", 80, withB+" -movflags faststart")
	edited, stream := write(t, "edited.mp4", nil), contents(t, clip(t, "a.ts", "128x96", 80, withoutB))
	ffmpeg(t, "-ss 0.5 -i FILE -c copy FILE", whole, edited)
	data := contents(t, whole)
	paths := []string{edited, write(t, "cut.mp4", data[:len(data)*3/4]), write(t, "cut.ts", stream[:len(stream)-200])}
	for _, path := range paths {
		for n := int64(3); n < 30; n += 4 {
			skipping(t, func() pipeline.Chain { return pipeline.Chain{file(path), &libav.DecodeBin{}, every(n, 2)} })
		}
	}
}

func TestHeldPacketsAreBounded(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "32x32", 2100, "-c:v libx264 -preset ultrafast -g 9999")
	if got := run(t, file(path), &libav.DecodeBin{}, every(9999, 0)).succeeded(t, 1); undecoded(got) != 2048 {
		t.Errorf("%d packets were held to the end", undecoded(got))
	}
}

func TestWantedLiveFrameDoesNotWait(t *testing.T) {
	t.Parallel()
	out, sent := make(chan struct{}, 30), 0
	source := &feed{buffers: packets(t, 30, withoutB), traits: pipeline.Live, pushed: func(ctx context.Context) {
		sent++
		if sent%3 == 0 {
			select {
			case <-out:
			case <-ctx.Done():
			}
		}
	}}
	run(t, source, &libav.AVDecH264{}, every(3, 2), &tap{func(*buffers.Buffer) { out <- struct{}{} }}).succeeded(t, 10)
}

func TestEachBranchAndSourceGetsItsFrames(t *testing.T) {
	t.Parallel()
	a, b := clip(t, "a.mp4", "64x48", 80, withB), clip(t, "b.mp4", "96x64", 80, withoutB)
	alone := func(path string, r *core.VideoRate) []*buffers.Buffer {
		return run(t, file(path), &libav.DecodeBin{}, r).buffers
	}
	finish := func(chains ...pipeline.Chain) {
		p := build(t, chains...)
		if err := p.Run(t.Context()); err != nil || counted(p.Stats(), "undecoded") == 0 {
			t.Fatalf("got error %v and %+v", err, p.Stats().Elements)
		}
	}

	slow, fast, recorded := &result{}, &result{}, &result{}
	finish(pipeline.Chain{file(a), &libav.QTDemux{}, pipeline.Named("coded", &core.Tee{}), recorded},
		pipeline.Chain{pipeline.Ref("coded"), &libav.DecodeBin{}, pipeline.Named("t", &core.Tee{}), rate(1, 1), slow},
		pipeline.Chain{pipeline.Ref("t"), rate(3, 1), fast})
	sameFrames(t, slow.buffers, alone(a, rate(1, 1)))
	sameFrames(t, fast.buffers, alone(a, rate(3, 1)))
	sameFrames(
		t,
		recorded.buffers,
		run(t, file(a), &libav.QTDemux{}).buffers,
	) // it has every packet, and asks for no picture

	both, bySource := &result{}, map[string][]*buffers.Buffer{}
	finish(
		pipeline.Chain{
			pipeline.Named("a", file(a)),
			&libav.DecodeBin{},
			pipeline.Named("f", &core.Funnel{}),
			rate(2, 1),
			both,
		},
		pipeline.Chain{pipeline.Named("b", file(b)), &libav.DecodeBin{}, pipeline.Ref("f")},
	)
	for _, frame := range both.buffers {
		bySource[frame.Source] = append(bySource[frame.Source], frame)
	}
	sameFrames(t, bySource["a"], alone(a, rate(2, 1)))
	sameFrames(t, bySource["b"], alone(b, rate(2, 1)))
}

func TestFastQuality(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "128x96", 10, withB+" -crf 35")
	want := ffmpeg(t, "-skip_loop_filter all -i FILE -f rawvideo -", path)
	if bytes.Equal(want, reference(t, path, "")) {
		t.Fatal("the filter does nothing in this clip")
	}
	for _, chain := range []pipeline.Chain{
		{file(path), &libav.DecodeBin{Quality: "fast"}},
		{file(path), &libav.QTDemux{}, &libav.AVDecH264{Quality: "fast"}},
	} {
		if !bytes.Equal(run(t, chain...).succeeded(t, 10).pixels(), want) {
			t.Error("the planes differ from ffmpeg's")
		}
	}
	photo := clip(t, "a.webp", "128x96", 1, "-quality 10")
	if !bytes.Equal(
		run(t, file(photo), &libav.DecodeBin{Quality: "fast"}).succeeded(t, 1).pixels(),
		decodeFile(t, photo).pixels(),
	) {
		t.Error("a photo was changed")
	}
}

// A model runs on the frames that it likes, and lets the others go on as repeats.
type model struct{ picks *choice }

func (e *model) NewPick() func(*buffers.Buffer) bool { return e.picks.NewPick() }
func (*model) Rule() pipeline.Rule                   { return pipeline.Rule{} }
func (*model) Trace(*pipeline.Trace) error           { return nil }

// A roll is a sink that notes each frame without reading it.
type roll struct{ lines []string }

func (*roll) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (r *roll) Consume(b *buffers.Buffer) error {
	r.lines = append(r.lines, fmt.Sprint(b.Frame, b.PTS, b.Flags, b.Format))
	return nil
}

func TestRepeatedFramesAreNotDecoded(t *testing.T) {
	t.Parallel()
	for _, options := range []string{withB, withoutB} {
		path := clip(t, "a.mp4", "64x48", 60, options)
		for n := int64(2); n < 25; n += 3 {
			var got, want roll
			planned := build(t, pipeline.Chain{file(path), &libav.DecodeBin{}, &model{every(n, 0)}, &got})
			unfused := build(t, pipeline.Chain{file(path), &libav.DecodeBin{}, &model{every(n, 0)}, &want})
			unfused.NoFuse = true
			err := cmp.Or(planned.Run(t.Context()), unfused.Run(t.Context()))
			if err != nil || len(got.lines) != 60 || !slices.Equal(got.lines, want.lines) ||
				counted(planned.Stats(), "undecoded") == 0 {
				t.Fatalf("one in %d: got %v, error %v and %+v, want %v", n, got, err, planned.Stats().Elements, want)
			}
		}
	}
}
