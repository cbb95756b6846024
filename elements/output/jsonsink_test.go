package output_test

import (
	"bufio"
	"encoding/json"
	"image"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func frame(meta buffers.Meta) *buffers.Buffer {
	b := buffers.FromImage(image.NewGray(image.Rect(0, 0, 64, 48)))
	b.Meta = meta
	return b
}

func written(t *testing.T, frames ...*buffers.Buffer) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "results.jsonl")
	pipelinetest.Run(t, frames, &output.JSONSink{Location: name})
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestContract(t *testing.T) {
	pipelinetest.Check(
		t,
		func() pipeline.Element { return &output.JSONSink{Location: os.DevNull} },
		frame(buffers.Meta{}),
	)
}

func TestLines(t *testing.T) {
	turned := frame(buffers.Meta{Source: "s", File: "a&b\n\"c\".jpg", Flags: buffers.Damaged})
	turned.Format.Orientation = buffers.Rotate90
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	got := written(
		t,
		frame(
			buffers.Meta{
				Source: "filesrc0",
				PTS:    40 * time.Millisecond,
				Results: buffers.Results{Detections: []buffers.Detection{
					{Label: "person", Score: 0.912345, Box: buffers.Box{X: 12.5, Y: -0.001, Width: 30.126, Height: 21}},
				}},
			},
		),
		frame(
			buffers.Meta{
				Source: "s",
				Frame:  7,
				PTS:    time.Second / 3,
				Time:   time.Date(2030, 1, 2, 4, 4, 5, 6e7, time.FixedZone("", 3600)),
			},
		),
		turned,
		frame(
			buffers.Meta{
				Source: "s",
				Results: buffers.Results{
					Detections: []buffers.Detection{
						{
							Class:     2,
							Score:     nan,
							Box:       buffers.Box{X: -inf, Y: 1, Width: nan, Height: inf},
							Keypoints: []buffers.Point{{X: 1.234, Y: nan}},
						},
					},
				},
			},
		),
	)
	want := `{"source":"filesrc0","frame":0,"pts":0.04,"width":64,"height":48,"detections":` +
		`[{"label":"person","class":0,"score":0.9123,"box":{"x":12.5,"y":0,"width":30.13,"height":21}}]}
{"source":"s","frame":7,"pts":0.333333,"time":"2030-01-02T03:04:05.060Z","width":64,"height":48,"detections":[]}
{"source":"s","file":"a&b\n\"c\".jpg","frame":0,"pts":0,"width":48,"height":64,"damaged":true,"detections":[]}
{"source":"s","frame":0,"pts":0,"width":64,"height":48,"detections":` +
		`[{"label":"","class":2,"score":0,"box":{"x":0,"y":1,"width":0,"height":0},"keypoints":[{"x":1.23,"y":0}]}]}
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnyDetectionIsOneLineOfJSON(t *testing.T) {
	number := rapid.Map(rapid.Uint32(), math.Float32frombits)
	rapid.Check(t, func(r *rapid.T) {
		box := buffers.Box{
			X:      number.Draw(r, "x"),
			Y:      number.Draw(r, "y"),
			Width:  number.Draw(r, "width"),
			Height: number.Draw(r, "height"),
		}
		label := string(rapid.SliceOf(rapid.Byte()).Draw(r, "label"))
		line := written(
			t,
			frame(
				buffers.Meta{
					Results: buffers.Results{
						Detections: []buffers.Detection{{Label: label, Score: number.Draw(r, "score"), Box: box}},
					},
				},
			),
		)
		if !json.Valid([]byte(line)) || strings.Index(line, "\n") != len(line)-1 {
			r.Fatalf("wrote %q", line)
		}
	})
}

func TestBoxesHaveTwoDecimalsAndStayInside(t *testing.T) {
	const side = 16384
	rapid.Check(t, func(r *rapid.T) {
		x := rapid.Float32Range(0, side).Draw(r, "x")
		line := written(
			t,
			frame(
				buffers.Meta{
					Results: buffers.Results{
						Detections: []buffers.Detection{{Box: buffers.Box{X: x, Width: side - x}}},
					},
				},
			),
		)
		var got struct {
			Detections []struct{ Box struct{ X, Width float64 } }
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil {
			r.Fatal(err)
		}
		if box := got.Detections[0].Box; box.X+box.Width > side+1e-9 ||
			regexp.MustCompile(`\.\d{3}|\de`).MatchString(line) {
			r.Fatalf("wrote %s", line)
		}
	})
}

// pipeAsStdout returns the other end of standard output.
func pipeAsStdout(t *testing.T) *os.File {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	before := os.Stdout
	os.Stdout = w
	t.Cleanup(func() {
		os.Stdout = before
		r.Close()
		w.Close()
	})
	return r
}

func TestLiveLinesComeAtOnce(t *testing.T) {
	lines := bufio.NewScanner(pipeAsStdout(t))
	source := &core.AppSrc{IsLive: true}
	p, err := pipeline.New(pipeline.Chain{source, &output.JSONSink{}})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	for range 3 {
		if err := source.PushBuffer(t.Context(), frame(buffers.Meta{})); err != nil {
			t.Fatal(err)
		}
		var line struct{ Time time.Time }
		lines.Scan()
		if json.Unmarshal(lines.Bytes(), &line) != nil || line.Time.IsZero() {
			t.Errorf("wrote %q, want a line with a time", lines.Text())
		}
	}
	source.End()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestErrors(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("/dev/full is Linux's")
	}
	pipeAsStdout(t).Close()
	const (
		full    = "jsonsink0: cannot write /dev/full: no space left on device"
		broken  = "jsonsink0: cannot write standard output: broken pipe"
		missing = "jsonsink0: cannot write no/such.jsonl: no such file or directory"
		coded   = "cannot link appsrc0 to jsonsink0: appsrc0 gives video/x-h264, " +
			"jsonsink0 takes video/x-raw or audio/x-raw"
	)
	for line, want := range map[string]string{
		"videotestsrc num-buffers=1 ! jsonsink location=/dev/full": full,
		"videotestsrc ! jsonsink location=/dev/full":               full,
		"videotestsrc is-live=true ! jsonsink":                     broken,
		"videotestsrc ! jsonsink location=no/such.jsonl":           missing,
		"appsrc caps=video/x-h264 ! jsonsink":                      coded,
	} {
		p, err := pipeline.Parse(line)
		if err == nil {
			err = p.Run(t.Context())
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
