//go:build linux && cgo

package surfaces

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
)

// A card makes surfaces of the kinds that PoCL has not: tiled, mapped, or failing.
type card struct {
	modifier        uint64
	isVisible       bool
	failsFrom       int // the first frame that cannot be downloaded, if not 0
	corrupts        int // a frame that it has not decoded, if not 0
	held, downloads atomic.Int32
}

var errCardFailed = errors.New("the card has fallen off the bus")

type cardSurface struct {
	*card
	number int
	host   *buffers.Buffer
}

func (c *card) hold(frames []*buffers.Buffer) (surfaces []*buffers.Buffer) {
	for i, frame := range frames {
		c.held.Add(1)
		release := func() { c.held.Add(-1) }
		surface := buffers.FromSurface(frame.Format, cardSurface{c, i, frame}, release)
		surface.Detections = frame.Detections
		surfaces = append(surfaces, surface)
	}
	return surfaces
}

func (s cardSurface) Offers() []allocator.Requirement {
	return []allocator.Requirement{{Domain: allocator.Device, Device: "opencl", Format: "I420", Modifier: s.modifier}}
}

func (s cardSurface) Map() []buffers.Plane {
	if s.isVisible {
		return s.host.Planes
	}
	return nil
}

func (s cardSurface) Download() (*buffers.Buffer, error) {
	if s.failsFrom > 0 && s.number >= s.failsFrom {
		return nil, errCardFailed
	}
	if s.corrupts > 0 && s.number == s.corrupts {
		return nil, buffers.ErrCorruptSurface
	}
	s.downloads.Add(1)
	return s.host.Retain(), nil
}

func TestSurfacesThatAModelCannotReadInPlace(t *testing.T) {
	testenv.OpenCL(t)
	const intelYTiles = 0x100000000000002
	line := mirror(t) + "opencl ! tensorlog name=x"
	want, _ := mustRun(t, noises(5), line)
	for plan, c := range map[string]*card{
		"downloaded from opencl memory (tiled as 0x100000000000002)": {modifier: intelYTiles},
		"downloaded from opencl memory: once each":                   {}, // the rules agree, but it has no images
		"mapped from opencl memory, with no copy":                    {isVisible: true},
	} {
		got, p := mustRun(t, c.hold(noises(5)), line)
		wantPlan(t, p, plan)
		downloads := int64(5)
		if c.isVisible {
			downloads = 0
		}
		if !reflect.DeepEqual(got.logs, want.logs) {
			t.Errorf("%s: the tensors differ", plan)
		}
		if counted := p.Stats().FrameDownloads; counted != downloads || int64(c.downloads.Load()) != downloads {
			t.Errorf("%s: %d downloads, and %d counted, want %d", plan, c.downloads.Load(), counted, downloads)
		}
		if c.held.Load() != 0 {
			t.Errorf("%s: %d surfaces are still held", plan, c.held.Load())
		}
	}
}

func TestAMappedFrameIsNotDrawnOn(t *testing.T) {
	frames, c := noises(2), &card{isVisible: true}
	for _, b := range frames {
		b.Detections = []buffers.Detection{{Label: "cat", Box: buffers.Box{Width: 20, Height: 20}}}
	}
	drawn, _ := mustRun(t, c.hold(frames), "overlay ! pixellog name=x")
	after, _ := mustRun(t, frames, "pixellog name=x")
	clean, _ := mustRun(t, noises(2), "pixellog name=x")
	if !reflect.DeepEqual(after.logs, clean.logs) || reflect.DeepEqual(drawn.logs, clean.logs) {
		t.Error("overlay has drawn on the device's memory, or not at all")
	}
}

func TestADeviceThatFailsEndsOnlyItsStream(t *testing.T) {
	testenv.OpenCL(t)
	model := mirror(t)
	for _, rest := range []string{
		"pixellog", "queue ! pixellog", model + "cpu ! tensorlog", model + "opencl ! tensorlog",
	} {
		bad, good := &card{failsFrom: 4}, &card{}
		b := newBench(map[string][]*buffers.Buffer{"a": bad.hold(noises(30)), "b": good.hold(noises(30))})
		err := b.run(t.Context(), parse(t, "script name=a ! f. script name=b ! funnel name=f ! "+rest+" name=x"))
		if !errors.Is(err, errCardFailed) || !strings.Contains(err.Error(), "a frame that lies in opencl memory") {
			t.Errorf("%s: got %v", rest, err)
		}
		if got := b.logs["x"].frames; len(got["a"]) != 4 || len(got["b"]) != 30 {
			t.Errorf("%s: the streams have given %v", rest, got)
		}
		if held := bad.held.Load() + good.held.Load(); held != 0 {
			t.Errorf("%s: %d surfaces are still held", rest, held)
		}
	}
}

// Two people meet and turn back, which only their colours can tell from crossing.
func TestTracksAreTheSameOnADevice(t *testing.T) {
	scene := func() (frames []*buffers.Buffer) {
		for i := range 21 {
			b := noise(buffers.Format{Pixels: buffers.I420, Width: 200, Height: 60}, 0)
			gap := float32(8*max(10-i, i-10) + 1)
			for side, x := range []float32{90 - gap, 90 + gap} {
				box := buffers.Box{X: x, Y: 10, Width: 20, Height: 40}
				b.Detections = append(b.Detections, buffers.Detection{Label: "person", Score: 0.9, Box: box})
				paintBox(b, box, byte(40+170*side))
			}
			frames = append(frames, b)
		}
		return frames
	}
	tracks := func(frames []*buffers.Buffer, track string) (all [][]buffers.Detection, downloads int64) {
		b, p := mustRun(t, frames, track+" ! boxlog name=x")
		return b.logs["x"].detections, p.Stats().FrameDownloads
	}
	want, _ := tracks(scene(), "track")
	if got, downloads := tracks((&card{}).hold(scene()), "track"); !reflect.DeepEqual(got, want) || downloads == 0 {
		t.Errorf("after %d downloads, got %v, want %v", downloads, got, want)
	}
	if _, downloads := tracks((&card{}).hold(scene()), "track ignore-colors=true"); downloads != 0 {
		t.Errorf("there were %d downloads with colours ignored", downloads)
	}
	if _, downloads := tracks((&card{}).hold(noises(5)), "track"); downloads != 0 {
		t.Errorf("there were %d downloads of frames with no box", downloads)
	}
}

func paintBox(b *buffers.Buffer, box buffers.Box, level byte) {
	for i, plane := range b.Planes {
		shift := min(i, 1)
		for y := int(box.Y) >> shift; y < int(box.Y+box.Height)>>shift; y++ {
			for x := int(box.X) >> shift; x < int(box.X+box.Width)>>shift; x++ {
				plane.Data[y*plane.Stride+x] = level
			}
		}
	}
}

func TestACorruptFrameIsSkippedAndItsEventsAreNot(t *testing.T) {
	c := &card{corrupts: 2}
	frames := c.hold(noises(4))
	frames[2].Events = []buffers.Event{{Type: "cross"}}
	ctx := context.WithValue(t.Context(), benchKey{}, newBench(map[string][]*buffers.Buffer{"a": frames}))
	var got []string
	for b, err := range parse(t, "script name=a ! identity").Frames(ctx) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(b.Frame, len(b.Events), b.Flags.Has(buffers.EventsOnly)))
	}
	if want := "0 0 false,1 0 false,2 1 true,3 0 false"; strings.Join(got, ",") != want || c.held.Load() != 0 {
		t.Errorf("got %q, want %s; %d surfaces are still held", got, want, c.held.Load())
	}
}
