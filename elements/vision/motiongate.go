package vision

import (
	"fmt"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MotionGate]("motiongate",
		`Keeps the model from running while the picture stands still: the last results go on, marked as repeated.

It compares a thumbnail of each frame's brightness with that of the last frame that it let through. Noise, a drift
in exposure, and edges that sway by about 1% of the picture do not count. Nor does a place as low as a line of text
that has kept changing for three seconds, such as a clock.

With sleep=true, a decoder of H.264 or H.265 before it sleeps while the picture is still, and the coded stream wakes
it. Where the sizes of coded frames cannot tell, key frames are compared, and results are late by up to their interval.
With wake=sizes, the decoder stays awake there instead.

	... ! decodebin ! motiongate sleep=true ! preprocess ! infer ! nms ! jsonsink`)
}

// MotionGate flags the frames in which nothing has changed as [buffers.Repeated].
type MotionGate struct {
	Threshold float64       `doc:"the change in brightness, out of 255, that counts anywhere in the thumbnail; noise raises it" default:"12" min:"1" max:"255"`
	Refresh   time.Duration `doc:"let a frame through this often in any case" default:"3s" min:"1ms"`
	Sleep     bool          `doc:"let the decoder sleep too, unless something reads the pixels; refresh then slows to once in 30 s"`
	Wake      string        `doc:"with sizes, the decoder sleeps only while the sizes of coded frames can wake it, so no result is late" default:"any" choices:"any,sizes"`

	host     *pipeline.Host
	detector motionDetector
	format   buffers.Format // of the reference
	passed   time.Duration  // the reference's PTS
}

// Rule implements [pipeline.Ruled].
func (*MotionGate) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes:  buffers.KnownVideo,
		Uses:   pipeline.NoResults,
		Traits: pipeline.PerSource | pipeline.Relays | pipeline.HidesNothing | pipeline.Samples,
	}
}

// Start implements [pipeline.Starter].
func (e *MotionGate) Start(h *pipeline.Host) error {
	e.host = h
	e.detector.threshold = float32(e.Threshold)
	if !h.MayRepeat() {
		h.Remark("lets every frame through, because an element after it cannot work with repeated results")
		return nil
	}
	const remark = "while the picture stands still, the model runs only every %v and its results are repeated"
	h.Remark(fmt.Sprintf(remark, e.Refresh))
	if e.Sleep {
		h.Remark("lets a decoder before it sleep, and the model then runs more rarely still")
	}
	return nil
}

// NextFile implements [pipeline.FileFollower].
func (e *MotionGate) NextFile(buffers.Stream, pipeline.Output) error {
	e.detector.reset()
	return nil
}

// StreamOffline implements [pipeline.StreamWatcher]. The first frame after an outage is let through.
func (e *MotionGate) StreamOffline(buffers.Stream, pipeline.Output) error {
	e.detector.reset()
	return nil
}

// Process implements [pipeline.Filter].
func (e *MotionGate) Process(b *buffers.Buffer, out pipeline.Output) error {
	if !e.host.MayRepeat() {
		return out.Push(b)
	}
	if b.Format != e.format || b.PTS < e.passed {
		e.format = b.Format
		e.detector.reset()
	}
	// A frame that the model will not see must not become the reference.
	if b.Flags.Has(buffers.Repeated) || out.UseOf(b) < pipeline.Sampled {
		return out.Push(b)
	}
	if len(b.Planes) == 0 && !e.Sleep {
		return out.Push(b)
	}
	repeats, err := e.repeats(b)
	if err != nil {
		return err
	}
	if repeats {
		b.Flags |= buffers.Repeated
		e.host.Count(b.Stream, "repeated", 1)
	}
	return out.Push(b)
}

// repeats reports whether the model can do without a frame. If not, the frame becomes the reference.
func (e *MotionGate) repeats(b *buffers.Buffer) (bool, error) {
	if len(b.Planes) == 0 { // the decoder sleeps
		return true, nil
	}
	moved, err := e.detector.seesMotion(b)
	if err != nil {
		return false, err
	}
	if !moved && b.PTS-e.passed < e.Refresh {
		return true, nil
	}
	e.detector.renewReference()
	e.passed = b.PTS
	return false, nil
}

// WakesOnlyBySizes implements [pipeline.PromptSleeper].
func (e *MotionGate) WakesOnlyBySizes() bool { return e.Wake == "sizes" }

// oldestReference is how long a sleeping decoder's pictures are compared with the same one. Slow movement adds up in
// that time, until it counts. The sun's shadows should not.
const oldestReference = 30 * time.Second

// NewMotionCheck implements [pipeline.Sleeper].
//
// The check has a detector of its own, which runs on the decoder's thread and decides only whether that may sleep.
// The pictures that then reach the gate are judged there as ever.
func (e *MotionGate) NewMotionCheck() func(*buffers.Buffer) (bool, error) {
	if !e.Sleep {
		return nil
	}
	detector := motionDetector{threshold: float32(e.Threshold), isSparse: true}
	var renewed time.Duration
	return func(b *buffers.Buffer) (bool, error) {
		moved, err := detector.seesMotion(b)
		if moved || err == nil && (b.PTS-renewed).Abs() > oldestReference {
			detector.renewReference()
			renewed = b.PTS
		}
		return moved, err
	}
}
