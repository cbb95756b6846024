//go:build cgo

package sleep

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// A line is what may vary between a source and its sink.
type line struct {
	rate     buffers.Fraction // of videorate; zero for none
	interval int
	threads  int
}

// thinning returns the line's videorate, if it has one.
func (l line) thinning() pipeline.Chain {
	if l.rate.Num == 0 {
		return nil
	}
	return chain(rate(l.rate.Num, l.rate.Den))
}

var (
	everyFrame = line{interval: 1, threads: 1}
	outOfPhase = line{rate: buffers.Fraction{Num: 10, Den: 3}, interval: 1, threads: 1}
	onlyKeys   = line{rate: buffers.Fraction{Num: 1, Den: 2}, interval: 1, threads: 1}
	oneInSeven = line{interval: 7, threads: 1}
	twoThreads = line{interval: 1, threads: 2}
)

// A source makes a new element that gives the same stream each time.
type source func() pipeline.Element

// fullDecode returns what each line gives with no gate, and with every frame decoded.
func fullDecode(t *testing.T, source pipeline.Element, lines []line) (all []results) {
	t.Helper()
	chains := []pipeline.Chain{chain(source, &libav.DecodeBin{}, tee())}
	sinks := make([]log, len(lines))
	for i, l := range lines {
		chains = append(chains, chain(pipeline.Ref("t"), l.thinning(), &sinks[i]))
	}
	p := build(t, chains...)
	p.NoFuse = true
	must(t, p.Run(patiently(t)))
	for i := range sinks {
		all = append(all, sinks[i].results())
	}
	return all
}

// compare runs each line with a gate that sleeps, and returns the outcomes. They must agree with a full decode.
func compare(t *testing.T, newSource source, lines ...line) (outcomes []outcome) {
	t.Helper()
	want := fullDecode(t, newSource(), lines)
	for i, l := range lines {
		got := run(t, newSource(), &libav.DecodeBin{MaxThreads: l.threads}, l.thinning(), gate(), detector(l.interval))
		if err := difference(got.results, want[i]); err != nil {
			t.Fatalf("%+v: %v:%v", l, err, got.results)
		}
		outcomes = append(outcomes, got)
	}
	return outcomes
}

// difference returns nil if the same frames have results, and each picture that did come is the right one.
func difference(got, want results) error {
	if len(got) != len(want) || len(want) == 0 {
		return fmt.Errorf("got %d results, want %d", len(got), len(want))
	}
	for i, r := range got {
		switch {
		case r.place != want[i].place:
			return fmt.Errorf("got %+v, want %+v", r.place, want[i].place)
		case r.hasPicture && r.checksum != want[i].checksum:
			return fmt.Errorf("frame %d has other pixels", r.frame)
		case !r.hasPicture && !r.isRepeated:
			return fmt.Errorf("frame %d has no picture, and is not repeated", r.frame)
		}
	}
	return nil
}

var (
	quietB    = quiet.as("quiet-b.mp4", h264+withB)
	quietTS   = quiet.as("quiet.ts", h264)
	noisyTS   = noisy.as("noisy.ts", h264+constantRate)
	noisyOpen = noisy.as("noisy-open.mp4", h264+constantRate+openGroups)
)

func TestSleepChangesNoFrame(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scene
		way pipeline.Watching
	}{
		{quiet, pipeline.BySizes},
		{quietB, pipeline.BySizes},
		{quietTS, pipeline.BySizes},
		{quiet.as("quiet-open.ts", h264+openGroups), pipeline.BySizes},
		{quiet.as("quiet.h264", h264), pipeline.BySizes},
		{quiet.as("quiet-265.ts", h265+":bframes=3:open-gop=1"), pipeline.BySizes},
		{noisy, pipeline.ByKeyFrames},
		{noisyOpen, pipeline.ByKeyFrames},
		{noisy.as("noisy-265.mp4", h265+":bframes=3:open-gop=1"+constantRate), pipeline.ByKeyFrames},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			lines := []line{everyFrame, outOfPhase, onlyKeys, oneInSeven, twoThreads}
			outcomes := compare(t, func() pipeline.Element { return file(t, c.scene) }, lines...)
			if filepath.Ext(c.name) != ".h264" {
				coded := packets(t, c.scene)
				outcomes = append(outcomes, compare(t, func() pipeline.Element { return live(coded) }, lines[:3]...)...)
			}
			for i, got := range outcomes {
				got.wantWatching(t, c.way)
				got.wantSeen(t, longVisit, 7) // as the model may run on only one frame in 7
				got.wantNobody(t, longVisit.to+7, c.frames)
				if got.counted("undecoded") < c.frames/4 || got.counted("corrupt") > 0 {
					t.Errorf("run %d counted %+v", i, got.stats.Elements)
				}
			}
		})
	}
}

// Such frames cannot be numbered without being decoded.
func TestAStreamWithBFramesAndNoTimestampsStaysAwake(t *testing.T) {
	t.Parallel()
	bare := scene{name: "bare-b.h264", encoding: h264 + withB, frames: 80}
	got := compare(t, func() pipeline.Element { return file(t, bare) }, everyFrame)[0]
	got.wantAwake(t, 0, bare.frames)
	got.wantWatching(t, pipeline.ByPixels)
	wantIn(t, got.plan, "timestamps")
}

func TestFilesInARow(t *testing.T) {
	t.Parallel()
	files := t.TempDir()
	for i, s := range []scene{noisy, quietB, busy} {
		must(t, os.Symlink(s.path(t), filepath.Join(files, fmt.Sprint(i, ".mp4"))))
	}
	got := compare(t, func() pipeline.Element { return &core.MultiFileSrc{Location: files + "/*.mp4"} }, everyFrame)[0]
	for number := range 2 {
		own := got.where(func(r result) bool { return r.file == number })
		own.wantSeen(t, longVisit, 4)
		own.wantAsleep(t, 180, 200)
	}
}

// edited returns copies of some packets, each of which a function has changed.
func edited(all []*buffers.Buffer, edit func(i int, b *buffers.Buffer)) (copies []*buffers.Buffer) {
	for i, b := range all {
		copies = append(copies, b.Retain())
		edit(i, copies[i])
	}
	return copies
}

// renumbered gives packets that are not reordered the numbers and timestamps of one stream.
func renumbered(all []*buffers.Buffer) []*buffers.Buffer {
	return edited(all, func(i int, b *buffers.Buffer) {
		b.Frame = int64(i)
		b.PTS = time.Duration(i) * time.Second / frameRate
		b.DTS = b.PTS
	})
}

// shifted adds to the timestamps from one packet on.
func shifted(all []*buffers.Buffer, from int, by time.Duration) []*buffers.Buffer {
	return edited(all, func(i int, b *buffers.Buffer) {
		if i >= from {
			b.PTS += by
			b.DTS += by
		}
	})
}

// losing leaves out some packets, as a depayloader does.
func losing(all []*buffers.Buffer, from, count int) []*buffers.Buffer {
	marked := edited(all, func(i int, b *buffers.Buffer) {
		if i == from+count {
			b.Flags |= buffers.Discontinuous
		}
	})
	return slices.Delete(marked, from, from+count)
}

// withSettingsOnce takes the parameter sets out of all but the first packet of an H.264 byte stream.
func withSettingsOnce(all []*buffers.Buffer) []*buffers.Buffer {
	start := []byte{0, 0, 1}
	isSettings := func(unit []byte) bool { return len(unit) > 0 && (unit[0]&31 == 7 || unit[0]&31 == 8) }
	return edited(all, func(i int, b *buffers.Buffer) {
		if i > 0 {
			units := slices.DeleteFunc(bytes.Split(b.Bytes(), start), isSettings)
			b.Planes = []buffers.Plane{{Data: bytes.Join(units, start)}}
		}
	})
}

// bothWays runs a test with packets as those of a file, and as a live stream.
func bothWays(t *testing.T, name string, all []*buffers.Buffer, test func(*testing.T, source)) {
	for way, traits := range map[string]pipeline.Traits{"stored": 0, "live": pipeline.Live} {
		t.Run(name+"/"+way, func(t *testing.T) {
			test(t, func() pipeline.Element { return &feed{packets: all, traits: traits} })
		})
	}
}

// Each stream has its trouble while the decoder sleeps. It must still see the long visit, and sleep after that.
func TestUntidyStreams(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{quietTS, noisyTS} {
		whole := packets(t, s)
		smaller := s.as("small-"+s.name, s.encoding+" -vf crop=224:128")
		smaller.frames = 100
		for name, all := range map[string][]*buffers.Buffer{
			"settings once":  withSettingsOnce(whole),
			"a new size":     renumbered(slices.Concat(packets(t, smaller), whole[100:])),
			"time goes back": shifted(whole, 110, -8*time.Second),
			"lost frames":    losing(whole, 105, 3),
			"joined midway":  whole[7:],
		} {
			bothWays(t, s.name+"/"+name, all, func(t *testing.T, newSource source) {
				got := compare(t, newSource, everyFrame)[0]
				end := int(got.results[len(got.results)-1].frame) + 1 // a stream that is joined has other numbers
				got.wantSeen(t, visit{from: end - 82, to: end - 68}, 0)
				got.wantAsleep(t, end-35, end-15)
			})
		}
	}
}

// What a decoder makes of such a stream depends on where it began, so only the groups after the trouble are compared.
func TestSpoiltStreams(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{quiet, noisy} {
		whole := packets(t, s)
		spoiling := func(spoilt int) []*buffers.Buffer {
			return edited(whole, func(i int, b *buffers.Buffer) {
				if i == spoilt {
					b.Planes = []buffers.Plane{{Data: b.Bytes()[:b.Size()/2]}}
				}
			})
		}
		after := func(r result) bool { return r.pts > 12*time.Second }
		want := run(t, decoded(t, s)).where(after)
		for name, all := range map[string][]*buffers.Buffer{
			"a lost key frame": losing(whole, 100, 1), "a cut key frame": spoiling(100), "a cut frame": spoiling(105),
		} {
			bothWays(t, s.name+"/"+name, all, func(t *testing.T, newSource source) {
				got := run(t, newSource(), &libav.DecodeBin{}, gated())
				for i := 1; i < len(got.results); i++ {
					if r, last := got.results[i], got.results[i-1]; r.frame <= last.frame || r.pts <= last.pts {
						t.Errorf("%+v follows %+v", r.place, last.place)
					}
				}
				if err := difference(got.where(after), want); err != nil {
					t.Errorf("%v:%v", err, got.results)
				}
				got.wantSeen(t, longVisit, 0)
				got.wantAsleep(t, 180, 200)
			})
		}
	}
}

// isShownWhole reports whether each packet gives a picture. After some losses, FFmpeg withholds the pictures up to the
// next key frame. A decoder that sleeps cannot know that, and still has results for them: see TestSpoiltStreams.
func isShownWhole(t *testing.T, all []*buffers.Buffer) bool {
	t.Helper()
	return len(run(t, &feed{packets: all}, &libav.DecodeBin{}).results) == len(all)
}

func TestRandomTrouble(t *testing.T) {
	t.Parallel()
	streams := [][]*buffers.Buffer{packets(t, quiet), packets(t, quietB), packets(t, noisy), packets(t, noisyOpen)}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			stream := random.IntN(len(streams))
			all := streams[stream][:120+random.IntN(95)]
			at := 30 + random.IntN(80)
			trouble := random.IntN(3)
			switch trouble {
			case 1:
				lossy := losing(all, at, 1+random.IntN(8))
				if isShownWhole(t, lossy) {
					all = lossy
				}
			case 2:
				all = shifted(all, at/group*group, -time.Duration(1+random.IntN(20))*time.Second/frameRate)
			}
			traits := pipeline.Live * pipeline.Traits(random.IntN(2))
			l := line{
				rate:     buffers.Fraction{Num: random.IntN(6), Den: 1 + random.IntN(3)},
				interval: 1 + random.IntN(2)*random.IntN(9),
				threads:  1 + random.IntN(2),
			}
			t.Logf("stream %d, trouble %d at %d, traits %d", stream, trouble, at, traits)
			compare(t, func() pipeline.Element { return &feed{packets: all, traits: traits} }, l)
		})
	}
}
