//go:build linux && cgo

package surfaces

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/test/testenv"
)

// drawFrames returns a stream that changes its size, pixel format and orientation with every frame.
func drawFrames(t *rapid.T) (frames []*buffers.Buffer) {
	for i := range rapid.IntRange(1, 6).Draw(t, "frames") {
		step := rapid.SampledFrom([]int{2, 2, 1}).Draw(t, "step") // most odd sizes stay on the host
		frames = append(frames, noise(buffers.Format{
			Pixels:      buffers.PixelFormat(rapid.SampledFrom(picture.Layouts).Draw(t, "layout").Name),
			Width:       step * rapid.IntRange(1, 35).Draw(t, "width"),
			Height:      step * rapid.IntRange(1, 35).Draw(t, "height"),
			Orientation: buffers.Orientation(rapid.IntRange(0, 7).Draw(t, "orientation")),
			Interlace:   rapid.SampledFrom([]buffers.InterlaceMode{0, 0, 0, buffers.Interleaved}).Draw(t, "interlace"),
		}, i))
	}
	return frames
}

func TestAModelReadsUploadedFramesInPlace(t *testing.T) {
	testenv.OpenCL(t)
	model := mirror(t) + "opencl ! tensorlog name=x"
	rapid.Check(t, func(t *rapid.T) {
		frames := drawFrames(t)
		want, _ := mustRun(t, frames, model)
		got, p := mustRun(t, frames, "upload ! "+model)
		if !reflect.DeepEqual(got.logs, want.logs) || len(got.logs["x"].tensors["a"]) != len(frames) {
			t.Fatalf("got %v, want %v", got.logs["x"], want.logs["x"])
		}
		if s := p.Stats(); s.FrameDownloads != 0 || s.Copies != 0 {
			t.Fatalf("there were %d downloads of frames, and %d copies", s.FrameDownloads, s.Copies)
		}
	})
}

func TestEachFrameIsDownloadedOnceForAllItsReaders(t *testing.T) {
	testenv.OpenCL(t)
	model := unnamed(mirror(t))
	branches := []string{
		"pixellog", "motiongate ! pixellog", "videoconvert ! video/x-raw,format=BGR ! pixellog",
		model + "cpu ! tensorlog", model + "opencl ! pixellog",
	}
	rapid.Check(t, func(t *rapid.T) {
		frames, line := drawFrames(t), "tee name=t"
		for _, name := range sinkNames[:rapid.IntRange(1, 3).Draw(t, "branches")] {
			line += " t. ! " + rapid.SampledFrom(branches).Draw(t, "branch") + " name=" + name
		}
		want, _ := mustRun(t, frames, line)
		got, p := mustRun(t, frames, "upload ! "+line)
		for _, name := range sinkNames {
			if !got.logs[name].isCloseTo(want.logs[name]) {
				t.Fatalf("%s: %s has got %v, want %v", line, name, got.logs[name], want.logs[name])
			}
		}
		s := p.Stats()
		if uploaded := s.Elements["upload0"].Counters["frame_uploads"]; s.FrameDownloads != uploaded {
			t.Fatalf("%s: %d frames were uploaded, and %d downloaded", line, uploaded, s.FrameDownloads)
		}
	})
}

func TestTransfersAreOnlyThoseThatAreNeeded(t *testing.T) {
	testenv.OpenCL(t)
	const frames = 20
	model := unnamed(mirror(t))
	onDevice := model + "opencl"
	const x, y = " ! tensorlog name=x", " ! tensorlog name=y"
	for _, want := range []struct {
		line               string
		uploads, downloads int64
		plan               string
	}{
		{onDevice + x, frames, 0, "reads frames in place, in opencl memory"},
		{"tee name=t ! " + onDevice + x + " t. ! " + onDevice + y, frames, 0, ""},
		{"videoconvert ! video/x-raw,format=RGB ! " + onDevice + x, frames, 0, ""},
		{onDevice + " inference-interval=4" + x, frames / 4, 0, ""},
		{onDevice + " ! videorate max-rate=5 ! pixellog name=x", frames, frames / 2, ""},
		{"tee name=t ! " + onDevice + x + " t. ! videorate max-rate=2 ! pixellog name=y", frames, frames / 5, ""},
		{"videorate max-rate=5 ! fakesink", frames / 2, 0, ""},
		{model + "cpu" + x, frames, frames, "needs host pixels, so frames are downloaded from opencl"},
		{onDevice + " ! overlay ! fakesink", frames, frames, ""},
	} {
		_, p := mustRun(t, noises(frames), "upload ! "+want.line)
		s := p.Stats()
		uploads := s.Elements["upload0"].Counters["frame_uploads"]
		if uploads != want.uploads || s.FrameDownloads != want.downloads || s.Copies != want.downloads {
			t.Errorf("%d uploads, %d downloads and %d copies, want %v", uploads, s.FrameDownloads, s.Copies, want)
		}
		wantPlan(t, p, want.plan)
	}
}

func TestBatchesCountTheirTransfers(t *testing.T) {
	testenv.OpenCL(t)
	_, p := mustRun(t, noises(3), mirror(t)+"opencl batch-size=2 ! tensorlog name=x")
	if s := p.Stats(); s.Uploads != 3 || s.Downloads != 3 { // the model has no batch axis
		t.Errorf("there were %d uploads and %d downloads", s.Uploads, s.Downloads)
	}
}

func TestHoldingTooManySurfaces(t *testing.T) {
	testenv.OpenCL(t)
	frames := noises(10)
	want, _ := mustRun(t, frames, "pixellog name=x")
	got, p := mustRun(t, frames, "upload ! hoarder ! pixellog name=x")
	counted := p.Stats().Elements["upload0"].Counters
	if !reflect.DeepEqual(got.logs, want.logs) || counted["frame_uploads"] != 1 || counted["spilled"] != 9 {
		t.Errorf("the frames differ, or upload has counted %v", counted)
	}

	// Frames from a pool run out in the end, and only for that stream.
	const source = "videotestsrc num-buffers=100 ! video/x-raw,format=I420,width=32,height=32 ! upload"
	b, p := newBench(nil), parse(t, source+" ! hoarder ! fakesink "+source+" ! pixellog name=x")
	err := b.run(t.Context(), p)
	if !errors.Is(err, allocator.ErrExhausted) || !strings.Contains(err.Error(), "held by hoarder0") {
		t.Errorf("got %v", err)
	}
	if got := len(b.logs["x"].frames["videotestsrc1"]); got != 100 {
		t.Errorf("the other stream has given %d frames", got)
	}
}

func TestUploadRefusesOtherDevices(t *testing.T) {
	testenv.OpenCL(t)
	for device, want := range map[string]string{
		"cuda":       "only to opencl or opencl:N",
		"opencl,cpu": "only to opencl or opencl:N",
		"opencl:99":  "there is no such device; found opencl:0",
	} {
		err := parse(t, "videotestsrc ! upload device="+device+" ! fakesink").Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", device, err, want)
		}
	}
}
