//go:build unix

package scaling

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

func BenchmarkDetections(b *testing.B) {
	const usual, frames = 20, 50
	scale(b, "nms", usual, func(b *testing.B, people int) func() {
		return launching(b, fmt.Sprint("videotestsrc num-buffers=", frames, small, detector(b, people), " ! fakesink"))
	})
	scale(b, "tiles", usual, func(b *testing.B, people int) func() {
		tiled := strings.Replace(detector(b, people/4), "preprocess", "preprocess tiles=2x2", 1)
		return launching(b, fmt.Sprint("videotestsrc num-buffers=", frames, small, tiled, " ! fakesink"))
	})
	for _, element := range []string{
		"track", "zones config=" + zones(b), "overlay", "redact",
		"clipsink location=" + pipeline.Quote(b.TempDir()+"/{time}.mp4"), "jsonsink location=/dev/null",
	} {
		name, _, _ := strings.Cut(element, " ")
		if name != "jsonsink" {
			element += " ! fakesink"
		}
		scale(b, name, usual, func(b *testing.B, people int) func() {
			return launching(b, fmt.Sprintf("crowd people=%d frames=%d ! %s", people, frames, element))
		})
		if name == "redact" || name == "clipsink" { // which then know people by their places
			scale(b, name+"-untracked", usual, func(b *testing.B, people int) func() {
				line := fmt.Sprintf("crowd people=%d frames=%d untracked=true ! %s", people, frames, element)
				return launching(b, line)
			})
		}
	}
}

// places returns boxes that fill the unit square, each overlapping its neighbours a little, in any order.
func places(people int) (all []buffers.Box) {
	side := int(math.Ceil(math.Sqrt(float64(people))))
	step := 0.9 / float32(side)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(people) {
		x, y := float32(i%side)*step, float32(i/side)*step
		all = append(all, buffers.Box{X: x, Y: y, Width: 1.1 * step, Height: 1.1 * step})
	}
	return all
}

// detector returns the part of a line that finds so many people in any frame, each five times over.
func detector(b *testing.B, people int) string {
	var boxes, scores []float32
	for i, p := range places(people) {
		for again := range 5 {
			p.X += p.Width / 50
			boxes = append(boxes, p.X, p.Y, p.X+p.Width, p.Y+p.Height)
			scores = append(scores, 0.9-float32(again+i%7)/50)
		}
	}
	card := `{"input": {"color": "gray", "mean": 0, "std": 25500}, ` +
		`"head": {"type": "boxes", "scores": 0, "boxes": 1}, "labels": ["person"]}`
	model := onnxtest.New(13).
		Input("picture", array.Float32, 1, 1, 8, 8).
		Initializer("row", array.Of([]int64{1, 1, 1}, 3)).
		Initializer("fixed", array.Of(scores, 1, len(scores), 1)).
		Initializer("places", array.Of(boxes, 1, len(scores), 4)).
		Node("GlobalAveragePool", "picture", "mean", nil).
		Node("Reshape", "mean,row", "light", nil).
		Node("Add", "fixed,light", "scores", nil).
		Node("Identity", "places", "boxes", nil).
		Output("scores", array.Float32, 1, len(scores), 1).
		Output("boxes", array.Float32, 1, len(scores), 4)
	modelFile, cardFile := write(b, "crowd.onnx", model.Bytes()), write(b, "crowd.json", []byte(card))
	return fmt.Sprintf(" ! preprocess ! infer model=%s card=%s ! nms", modelFile, cardFile)
}

func zones(b *testing.B) string {
	return write(b, "zones.json", []byte(`{"lines": [{"name": "middle", "points": [[0.5, 0], [0.5, 1]]}],
		"zones": [{"name": "left", "points": [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}]}`))
}

func init() { pipeline.Register[crowd]("crowd", "Makes frames in which people walk.") }

type crowd struct {
	People    int  `doc:"how many"`
	Frames    int  `doc:"how many"`
	Untracked bool `doc:"give them no tracks"`

	host *pipeline.Host
}

const width, height = 1280, 720

var crowdFormat = buffers.Format{Media: buffers.RawVideo, Pixels: buffers.I420, Width: width, Height: height}

func (*crowd) Rule() pipeline.Rule { return pipeline.Rule{Gives: crowdFormat.Caps()} }

func (c *crowd) Start(h *pipeline.Host) error {
	c.host = h
	return nil
}

// keyFrame is H.264 that can be recorded, but not played: an SPS, a PPS and the start of an IDR slice.
// It is tiny, so that what clipsink spends is on the detections rather than on copying video.
const keyFrame = "\x00\x00\x00\x01\x67\x42\xc0\x1f\xda\x01\x40\x16\xe4" +
	"\x00\x00\x00\x01\x68\xce\x3c\x80" +
	"\x00\x00\x00\x01\x65\x88\x84"

// shareCoded gives clipsink the coded form of a raw frame, as a source that decodes by itself does.
func (c *crowd) shareCoded(raw *buffers.Buffer) {
	coded := buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, []byte(keyFrame))
	defer coded.Release()
	coded.PTS = raw.PTS
	coded.DTS = raw.PTS
	coded.Flags |= buffers.KeyFrame
	c.host.Share(coded)
}

func (c *crowd) Run(_ context.Context, out pipeline.Output) error {
	people := places(c.People)
	for n := range c.Frames {
		b, err := out.NewFrame(crowdFormat)
		if err != nil {
			return err
		}
		b.Frame, b.PTS = int64(n), time.Duration(n)*40*time.Millisecond
		b.Detections = make([]buffers.Detection, len(people))
		for i, p := range people {
			x, y := p.X*width+float32(n), p.Y*height
			box := buffers.Box{X: x, Y: y, Width: p.Width * width, Height: p.Height * height}
			b.Detections[i] = buffers.Detection{Label: "person", Score: 0.9, Box: box}
			if !c.Untracked {
				b.Detections[i].Track = i + 1
			}
		}
		if c.host.IsTapped() {
			c.shareCoded(b)
		}
		err = out.Push(b)
		b.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
