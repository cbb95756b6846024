package vision_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline/pipelinetest"
)

const filmWidth, filmHeight, filmRate = 256, 144, 5

// A shot gives a pixel's level in a frame, from that of the empty room.
type shot func(frame, x, y int, room float64) float64

func stillRoom(_, _, _ int, room float64) float64 { return room }

func film(frames int, shots ...shot) []*buffers.Buffer {
	all := make([]*buffers.Buffer, frames)
	for n := range all {
		picture := grey(filmWidth, filmHeight, 0)
		for i := range picture.Pix {
			x, y := i%filmWidth, i/filmWidth
			level := float64(70 + x/4 + 50*((x/40+y/30)%2))
			for _, shot := range shots {
				level = shot(n, x, y, level)
			}
			picture.Pix[i] = byte(min(max(level, 0), 255))
		}
		all[n] = buffers.FromImage(picture)
		all[n].Frame, all[n].PTS = int64(n), time.Duration(n)*time.Second/filmRate
	}
	return all
}

// marks has a # for each frame that was computed, and a dot for each that was repeated.
func marks(frames []*buffers.Buffer) string {
	var text strings.Builder
	for _, b := range frames {
		text.WriteString(map[bool]string{false: "#", true: "."}[b.Flags.Has(buffers.Repeated)])
	}
	return text.String()
}

func gated(t *testing.T, frames []*buffers.Buffer) string {
	return marks(pipelinetest.Run(t, frames, &vision.MotionGate{Refresh: time.Hour}))
}

func grain(deviation float64) shot {
	random := rand.New(rand.NewPCG(1, 2))
	return func(_, _, _ int, room float64) float64 { return room + deviation*random.NormFloat64() }
}

func drift(n, _, _ int, room float64) float64 { return room*(1+0.01*float64(n)) - 0.3*float64(n) }

// clock draws two digits of random strokes, which change every so many frames.
func clock(period int) shot {
	return func(n, x, y int, room float64) float64 {
		if x < 200 || x >= 220 || y < 4 || y >= 16 {
			return room
		}
		return 255 * float64(rand.NewPCG(uint64(n/period), uint64(x/2*100+y/2)).Uint64()%2)
	}
}

// walker is a twelfth of the picture's height, and appears in the given frame.
func walker(first int, pixelsAFrame float64) shot {
	return func(n, x, y int, room float64) float64 {
		if n >= first && y >= 96 && y < 108 && math.Abs(float64(x-20)-pixelsAFrame*float64(n-first)) <= 2.5 {
			return room - 50
		}
		return room
	}
}

func TestTheGateIsNotFooled(t *testing.T) {
	const frames, learning = 45, 4 * filmRate
	for name, c := range map[string]struct {
		shots []shot
		from  int
	}{
		"nothing":          {[]shot{stillRoom}, 1},
		"faint noise":      {[]shot{grain(2)}, 1},
		"heavy noise":      {[]shot{grain(14)}, 1},
		"exposure":         {[]shot{drift}, 1},
		"a clock":          {[]shot{clock(filmRate)}, learning + 1},
		"a frame counter":  {[]shot{clock(1)}, learning},
		"all of them, too": {[]shot{drift, grain(6), clock(1)}, learning},
	} {
		if got := gated(t, film(frames, c.shots...)); got[0] != '#' || strings.Count(got[c.from:], "#") > 1 {
			t.Errorf("with %s: %s", name, got)
		}
	}
}

func TestADistantWalkerOpensTheGate(t *testing.T) {
	const first = 22
	for _, speed := range []float64{0.5, 1, 4} {
		got := gated(t, film(first+40, walker(first, speed), drift, grain(4), clock(1)))
		// It never gets further than its own width unseen.
		if got[first] != '#' || strings.Contains(got[first:], strings.Repeat(".", int(5/speed)+1)) {
			t.Errorf("at %v pixels a frame: %s", speed, got[first:])
		}
	}
}

func TestALargePlaceThatKeepsChangingIsNoClock(t *testing.T) {
	blinking := func(n, x, y int, room float64) float64 {
		if x > 100 && x < 120 && y > 40 && y < 100 {
			return float64(n % 2 * 255)
		}
		return room
	}
	if got := gated(t, film(30, blinking)); strings.Contains(got, ".") {
		t.Error(got)
	}
}

func TestWhatElseOpensTheGate(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*buffers.Buffer)
		want   string
	}{
		"a new file": {func(b *buffers.Buffer) { b.File = "next" }, "#.##."},
		"a new size": {func(b *buffers.Buffer) { b.Format.Height-- }, "#.##."},
		// Or a camera that had lost frames to overload would run its model on each that is left, and stay overloaded.
		"not a discontinuity": {func(b *buffers.Buffer) { b.Flags |= buffers.Discontinuous }, "#...."},
		"a jump in time":      {func(b *buffers.Buffer) { b.PTS = 2 * time.Hour }, "#.##."},
		"the lights": {func(b *buffers.Buffer) {
			b.Planes = film(1, func(_, _, _ int, v float64) float64 { return v / 3 })[0].Planes
		}, "#.##."},
		"no planes": {func(b *buffers.Buffer) { b.Planes, b.Flags = nil, buffers.Repeated }, "#...."},
	} {
		frames := film(5)
		c.change(frames[2])
		if gated(t, frames) != c.want {
			t.Errorf("%s: got %s, want %s", name, gated(t, frames), c.want)
		}
	}
	if got, want := marks(pipelinetest.Run(t, film(21), &vision.MotionGate{})), "#..............#....."; got != want {
		t.Errorf("it refreshed at %s, want %s", got, want)
	}
}

func TestTheGateReadsEveryFormatAndSize(t *testing.T) {
	for _, pixels := range pixelFormats {
		for _, size := range [][2]int{{1, 1}, {3, 70}, {97, 55}} {
			f := buffers.Format{Pixels: pixels, Width: size[0], Height: size[1]}
			var frames []*buffers.Buffer
			for i, top := range []float64{40, 40, 220, 220} {
				frames = append(
					frames,
					paint(noise(f, 3, uint64(i)), func(_ int, _, y float64) float64 { return top * math.Floor(1.7-y) }),
				)
			}
			if got := gated(t, frames); got != "#.#." {
				t.Errorf("%v: %s", f, got)
			}
		}
	}
}

func TestGatedFramesRepeatTheResults(t *testing.T) {
	for _, interval := range []int{1, 2} {
		frames := levels("", 50, 50, 50, 200, 200, 200, 200)
		p := build(
			t,
			&replay{frames},
			&vision.MotionGate{},
			&vision.Preprocess{},
			&vision.Infer{Model: meter(t), InferenceInterval: interval},
			&vision.NMS{},
		)
		if got, want := scored(t, p)[""], "50 (50) (50) 200 (200) (200) (200) "; got != want {
			t.Errorf("at an interval of %d: got %s, want %s", interval, got, want)
		}
		if n := p.Stats().Elements["motiongate0"].Counters["repeated"]; n != 5 ||
			!strings.Contains(p.Plan().String(), "stands still") {
			t.Errorf("it counted %d, and the plan is\n%v", n, p.Plan())
		}
	}
}
