package vision

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Track]("track", `Gives each object a number that stays with it from frame to frame.

Every detection goes on, and has a track once its object is confirmed. On frames that the model did not see, boxes
move on at their objects' speed.

	... ! infer inference-interval=3 ! nms threshold=0.2 ! track ! jsonsink`)
}

// Track gives detections their identity, by a Kalman filter for each object and association in stages.
type Track struct {
	MinHits   int      `doc:"confirm an object once it is detected this many times in a row" default:"3" min:"1" live:"true"`
	MaxAge    Interval `doc:"forget an object that is missed for longer than this time, or in more inferred frames than this number" default:"1s" live:"true"`
	Threshold float64  `doc:"the lowest score that starts a track; lower ones only continue one" default:"0.5" min:"0" max:"1" live:"true"`

	host *pipeline.Host
}

// living is attached to a frame by track: the identities that may yet be seen again, in order.
type living []int

// A tracker is the state of one source.
type tracker struct {
	watch        stopwatch
	lap          time.Duration
	trajectories []*trajectory
	lastID       int
	living       living

	// Of the last inferred frame, and the repeated ones since.
	detections    []buffers.Detection
	owners        []*trajectory
	moving, still time.Duration
	repeats       int
	runs          [2]int // of repeats, before the last two inferred frames
}

// Rule implements [pipeline.Ruled].
func (*Track) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: anyVideo, Adds: pipeline.Tracks, Uses: pipeline.Detections | pipeline.Events, Traits: pipeline.Blind,
	}
}

var anyVideo = buffers.MustParseCaps(buffers.RawVideo)

// Start implements [pipeline.Starter].
func (e *Track) Start(h *pipeline.Host) error {
	e.host = h
	return nil
}

// Process implements [pipeline.Filter].
func (e *Track) Process(b *buffers.Buffer, out pipeline.Output) error {
	// What zones said of a recording is about other identities.
	b.Events, b.Counts = slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return e.Track != 0 }), nil
	if b.Flags.Has(buffers.EventsOnly) {
		return out.Push(b)
	}
	t := pipeline.StateOf[tracker](e.host, b)
	lap := t.watch.lap(b)
	// After an outage, whatever stands in the same place is something else.
	if lap == 0 || t.lap > 0 && lap > max(4*t.lap, e.MaxAge.Time, time.Duration(min(e.MaxAge.Frames, 1<<20))*t.lap, time.Second) {
		*t = tracker{watch: t.watch, lastID: t.lastID, runs: [2]int{math.MaxInt, math.MaxInt}}
	}
	if t.lap = lap; b.Flags.Has(buffers.Repeated) && t.owners != nil {
		t.repeat(b)
	} else {
		e.update(t, b.Detections)
	}
	buffers.Attach(b, t.living)
	return out.Push(b)
}

// repeat carries the last boxes forward, for as many frames as usually lie between two inferred ones.
// If there are more, a motiongate has found the picture still.
func (t *tracker) repeat(b *buffers.Buffer) {
	if t.repeats++; t.repeats <= min(t.runs[0], t.runs[1]) {
		t.moving += t.lap
	} else {
		t.still += t.lap
	}
	width, height := b.Format.Upright()
	b.Detections = buffers.Results{Detections: t.detections}.Clone().Detections
	for i, owner := range t.owners {
		if owner != nil {
			owner.carry(&b.Detections[i], t.moving, buffers.Box{Width: float32(width), Height: float32(height)})
		}
	}
	b.Detections = slices.DeleteFunc(b.Detections, func(d buffers.Detection) bool { return area(d.Box) == 0 })
}

// standstill is how long a picture must be still for all in it to have stopped.
const standstill = 500 * time.Millisecond

func (e *Track) update(t *tracker, detections []buffers.Detection) {
	elapsed := t.moving + t.lap
	for _, known := range t.trajectories {
		if t.still > standstill {
			known.halt()
		}
		known.predict(elapsed)
	}
	opening := t.owners == nil // what is there from the start has had no time to prove itself
	if !opening {
		t.runs = [2]int{t.repeats, t.runs[0]}
	}
	t.owners, t.moving, t.still, t.repeats = associate(t.trajectories, detections, float32(e.Threshold)), 0, 0, 0
	seen := make(map[*trajectory]bool, len(detections))
	for i, owner := range t.owners {
		d := &detections[i]
		switch d.Track, d.Zones = 0, nil; {
		case owner != nil:
			owner.hit(d.Box)
		case d.Score >= float32(e.Threshold) && isFollowable(d.Box):
			owner = newTrajectory(d)
			t.trajectories, t.owners[i] = append(t.trajectories, owner), owner
		default:
			continue
		}
		if owner.id == 0 && (owner.hits >= e.MinHits || opening) {
			t.lastID++
			owner.id = t.lastID
		}
		d.Track, seen[owner] = owner.id, true
	}
	t.detections, t.living = buffers.Results{Detections: detections}.Clone().Detections, nil
	t.trajectories = slices.DeleteFunc(t.trajectories, func(known *trajectory) bool {
		if !seen[known] {
			if known.miss(elapsed); known.id == 0 || e.isTooOld(known) {
				return true
			}
		}
		t.living = append(t.living, known.id)
		return false
	})
	slices.Sort(t.living)
}

func (e *Track) isTooOld(t *trajectory) bool {
	if e.MaxAge.Time > 0 {
		return t.missing > e.MaxAge.Time
	}
	return t.misses > e.MaxAge.Frames || e.MaxAge.Frames == math.MaxInt // which is how an Interval reads "0"
}
