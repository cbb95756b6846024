//go:build cgo

package vision_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// firstFrames stops the pipeline after some frames, and passes no more than those.
type firstFrames struct {
	count int64
	stop  func()
}

func (e *firstFrames) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.Frame < e.count {
		return out.Push(b)
	}
	e.stop()
	return nil
}

// detectIn returns the JSON lines for the first frames of a clip.
func detectIn(t *testing.T, model, clip string, frames int) []byte {
	t.Helper()
	path, cached := models.Cached(models.Default)
	if model != "ssd_mobilenet_v2_oid" {
		path = testenv.Shared(t, "models/"+model+".onnx")
	} else if !cached {
		testenv.Missing(t, "the default model")
	}
	clips, _ := filepath.Glob(testenv.Shared(t, "media/video/"+clip+".*"))
	if len(clips) != 1 {
		t.Fatalf("the clip %s is %v", clip, clips)
	}
	results, first := filepath.Join(t.TempDir(), "results.jsonl"), &firstFrames{count: int64(frames)}
	p := build(t, &core.FileSrc{Location: clips[0]}, &libav.DecodeBin{}, first,
		&vision.Preprocess{}, &vision.Infer{Model: path}, &vision.NMS{}, &output.JSONSink{Location: results})
	first.stop = p.Stop
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if s := p.Stats(); s.Copies != 0 || s.Dropped != 0 {
		t.Errorf("%d copies and %d drops", s.Copies, s.Dropped)
	}
	return read(t, results)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func compare(t *testing.T, want, got []byte, flags ...string) {
	t.Helper()
	folder := t.TempDir()
	args := []string{
		testenv.Shared(t, "peers/compare"),
		write(t, filepath.Join(folder, "want"), want),
		write(t, filepath.Join(folder, "got"), got),
	}
	report, err := exec.CommandContext(t.Context(), testenv.Tool(t, "python3"), append(args, flags...)...).
		CombinedOutput()
	t.Logf("%s", report)
	if err != nil {
		t.Error(err)
	}
}

var identical = []string{"--iou=0.999", "--share=1", "--margin=0.001"}

func TestExpectedDetections(t *testing.T) {
	files, _ := filepath.Glob(testenv.Shared(t, "expected/detections/*.jsonl"))
	if len(files) == 0 {
		t.Fatal("there are no expected detections")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			model, clip, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".jsonl"), ".")
			want := slices.Collect(bytes.Lines(read(t, file)))
			var flags []string
			if isSlowBuild() || testing.Short() {
				// Among so few boxes, the usual margin can leave only one score to count, which ours may just miss.
				want, flags = want[:2], []string{"--margin=0.02"}
			}
			got := slices.Collect(bytes.Lines(detectIn(t, model, clip, len(want))))
			if !bytes.Contains(slices.Concat(want...), []byte("label")) {
				t.Skip("nothing is seen in the first frames")
			}
			compare(t, slices.Concat(want...), slices.Concat(got...), flags...)
		})
	}
}

func TestOurAnchorsAgreeWithTheModelsOwn(t *testing.T) {
	frames := 109
	if isSlowBuild() {
		frames = 3
	}
	compare(
		t,
		detectIn(t, "ultraface_rfb320", "asl-book", frames),
		detectIn(t, "ultraface_rfb320_raw", "asl-book", frames),
		identical...)
}

// encode returns the path of an H.264 clip of a moving pattern.
func encode(t *testing.T, size string, frames int, options ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "clip.mp4")
	source := []string{
		"-f",
		"lavfi",
		"-i",
		"testsrc2=size=" + size,
		"-frames:v",
		fmt.Sprint(frames),
		"-c:v",
		"libx264",
		"-preset",
		"ultrafast",
	}
	ffmpeg(t, nil, slices.Concat(source, options, []string{path})...)
	return path
}

// 1080 rows are coded as 1088, and the last 8 must not show.
func TestDecodedColourMatchesFFmpeg(t *testing.T) {
	for _, c := range []struct {
		width, height  int
		tags           []string
		matrix, levels string
	}{
		{192, 1080, nil, "bt709", "tv"},
		{322, 242, nil, "bt601", "tv"},
		{192, 1080, []string{"-colorspace", "smpte170m"}, "bt601", "tv"},
		{322, 242, []string{"-colorspace", "bt709", "-color_range", "pc"}, "bt709", "pc"},
	} {
		clip := encode(t, fmt.Sprint(c.width, "x", c.height), 1, c.tags...)
		want := ffmpeg(t, nil, "-i", clip, "-vf", toRGB(c.matrix, c.levels), "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
		got := pipelinetest.Run(
			t,
			nil,
			&core.FileSrc{Location: clip},
			&libav.DecodeBin{},
			&vision.Preprocess{Width: c.width, Height: c.height, Color: "rgb"},
		)
		if d := distance(valuesOf(t, got[0].Tensors[0]), planesOfRGB(want)); d > 2 {
			t.Errorf("%v is off by %v", got[0].Format, d)
		}
	}
}

// A probe is fused with preprocess, so it acts after the run has taken its picture and before that is read.
type probe struct{ act func(*buffers.Buffer) }

func (e *probe) Trace(t *pipeline.Trace) error {
	t.Argument(func(b *buffers.Buffer, _ []float32) error {
		e.act(b)
		return nil
	}, 1)
	return nil
}

func TestPreprocessReadsWhereTheDecoderWrote(t *testing.T) {
	const width, height, frames = 320, 180, 12
	clip := encode(t, "320x180", frames, "-g", "1") // no frame is predicted from one that the test has changed
	// The decoder's planes are noted as they leave it, and blanked at the last moment. Any copy would miss that.
	var decoded []buffers.Plane
	note := &tap{func(b *buffers.Buffer) {
		decoded = slices.Clone(b.Planes)
		if b.Memory() == nil || !contains(b.Memory().Bytes(), &b.Bytes()[0]) {
			t.Error("the frame does not lie in the decoder's pool")
		}
	}}
	blank := &probe{func(b *buffers.Buffer) {
		for i, plane := range decoded {
			copy(plane.Data, bytes.Repeat([]byte{[]byte{16 + byte(b.Frame), 128, 128}[i]}, len(plane.Data)))
		}
	}}
	p := build(t, &core.FileSrc{Location: clip}, &libav.DecodeBin{}, note,
		&vision.Preprocess{Width: width, Height: height, Color: "rgb"}, blank, &pipeline.AppSink{Tensors: true})
	each(t, p, func(b *buffers.Buffer) {
		if d := distance(
			valuesOf(t, b.Tensors[0]),
			slices.Repeat([]float64{float64(b.Frame) * 255 / 219}, 3*width*height),
		); d > rounding {
			t.Errorf("frame %d was read from somewhere else: it is off by %v", b.Frame, d)
		}
		if &b.Bytes()[0] != &decoded[0].Data[0] {
			t.Errorf("the program got frame %d at another address", b.Frame)
		}
	})
	if s := p.Stats(); s.Frames != frames || s.Copies != 0 || s.Dropped != 0 {
		t.Errorf("%d frames, %d copies and %d drops", s.Frames, s.Copies, s.Dropped)
	}
}

func contains(memory []byte, address *byte) bool {
	for i := range memory {
		if &memory[i] == address {
			return true
		}
	}
	return false
}

// residentMegabytes covers pools and FFmpeg's memory, which Go's own figures do not. It is 0 where it is not known.
func residentMegabytes() int {
	debug.FreeOSMemory()
	var mapped, resident int
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &mapped, &resident)
	return resident * os.Getpagesize() >> 20
}

func TestAThousandStartsAndStops(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	line := fmt.Sprintf("filesrc location=%s ! decodebin ! queue ! preprocess ! infer model=%s threads=2 ! queue ! nms",
		pipeline.Quote(encode(t, "320x240", 4)), pipeline.Quote(meter(t)))
	rounds, before := 1000, 0
	if isSlowBuild() {
		rounds = 100
	}
	for round := range rounds {
		if round == 50 {
			before = residentMegabytes()
		}
		p := parse(t, line)
		var seen []*allocator.Memory
		for b, err := range p.Frames(t.Context()) {
			if err != nil || len(b.Detections) != 1 {
				t.Fatalf("round %d: got %v, %v", round, b, err)
			}
			seen = append(seen, b.Memory())
			if round%3 == 0 {
				break
			} else if round%3 == 1 {
				p.Stop()
			}
		}
		if len(seen) == 0 || slices.ContainsFunc(seen, (*allocator.Memory).Alive) {
			t.Fatalf("round %d: some of its %d frames are still held", round, len(seen))
		}
	}
	// One frame left behind in each round would make 110 MB.
	if after := residentMegabytes(); after > before+30 && !isSlowBuild() {
		t.Errorf("resident memory grew from %d MB to %d", before, after)
	}
}
