//go:build cgo

package gst_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/libav"
	_ "github.com/weft/weft/elements/rtp"
	_ "github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func parse(t *testing.T, format string, args ...any) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(fmt.Sprintf(format, args...))
	if err != nil && strings.Contains(err.Error(), "is not installed") {
		testenv.Missing(t, "a plug-in ("+err.Error()+")")
	} else if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t *testing.T, format string, args ...any) pipeline.Stats {
	t.Helper()
	p := parse(t, format, args...)
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return p.Stats()
}

// frames returns all that a line gives, retained until the test ends.
func frames(t *testing.T, p *pipeline.Pipeline) (all []*buffers.Buffer) {
	t.Helper()
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, b.Retain())
		t.Cleanup(all[len(all)-1].Release)
	}
	return all
}

func tool(t *testing.T, name, format string, args ...any) string {
	t.Helper()
	out, err := exec.Command(testenv.Tool(t, name), strings.Fields("-v error "+fmt.Sprintf(format, args...))...).
		CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return strings.TrimSpace(string(out))
}

// streams returns the codec, size and number of packets of each stream in a file.
func streams(t *testing.T, file string) string {
	t.Helper()
	return strings.Join(strings.Fields(tool(t, "ffprobe",
		"-count_packets -show_entries stream=codec_name,width,height,nb_read_packets -of csv=p=0 %s", file)), " ")
}

// clip makes H.264 with B-frames, 25 a second, and AAC sound. Its rows are not a multiple of 64 bytes.
func clip(t *testing.T, videoSeconds, soundSeconds float64) string {
	t.Helper()
	name := t.TempDir() + "/clip.mp4"
	tool(
		t,
		"ffmpeg",
		"-f lavfi -i testsrc2=s=96x64:d=%g -f lavfi -i sine=d=%g -c:v libx264 -preset veryfast -c:a aac %s",
		videoSeconds,
		soundSeconds,
		name,
	)
	return name
}

// greys returns frames on Go's heap, each of one shade, with results.
func greys(count int) (all []*buffers.Buffer) {
	f := buffers.Format{
		Media:     buffers.RawVideo,
		Pixels:    buffers.I420,
		Width:     32,
		Height:    16,
		FrameRate: buffers.Fraction{Num: 25, Den: 1},
	}
	for i := range count {
		plane := func(stride, rows, value int) buffers.Plane {
			return buffers.Plane{Data: []byte(strings.Repeat(string([]byte{byte(value)}), stride*rows)), Stride: stride}
		}
		b := buffers.New(f, nil, plane(40, 16, 20+i), plane(24, 8, 128), plane(24, 8, 128))
		b.Source, b.Frame, b.PTS = "yard", int64(100+i), f.FrameRate.Period(int64(i))
		b.Detections = []buffers.Detection{{Label: "person", Class: i}}
		all = append(all, b)
	}
	return all
}
