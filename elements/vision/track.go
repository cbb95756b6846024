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

Every detection goes on, and has a track and its commonest label once its object is confirmed. It follows a half-hidden
object by the low scores that nms leaves out, and tells objects apart by their colours, or by what an embed before it
gives. On frames that the model did not see, boxes move on at their objects' speed.

	... ! infer inference-interval=3 ! nms ! track ! jsonsink`)
}

// Track gives detections their identity, by a Kalman filter for each object and the likeliest pairing.
type Track struct {
	MinHits      int      `doc:"confirm an object once it is detected this many times in a row; 0 goes by time and by its scores" min:"0" live:"true"`
	MaxAge       Interval `doc:"forget an object that is missed for longer than this time, or in more inferred frames than this number; if unset, 3s, and longer for one at rest" live:"true"`
	Threshold    float64  `doc:"the lowest score that starts a track; lower ones only continue one. At -1 it suits the detector's card" default:"-1" min:"-1" max:"1" live:"true"`
	IgnoreColors bool     `doc:"do not compare the colours of boxes, for which a frame that lies on a device is downloaded"`

	host *pipeline.Host
}

// A trackStream is the state of one source.
type trackStream struct {
	tracker
	timer  frameTimer
	period time.Duration // between the last two frames
	report trackReport
	// isFiltered says that an element since nms has removed detections. The weak ones have gone around that element, so
	// they are not reported.
	isFiltered bool

	// Of the last inferred frame, and the repeated ones since.
	detections    []buffers.Detection
	matches       []*trajectory // for each detection, or nil
	moving, still time.Duration // how long boxes were carried forward, and then left where they were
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
	b.Events = slices.DeleteFunc(b.Events, func(e buffers.Event) bool {
		return e.Track != 0 || e.Type == crowdEvent || e.Type == unwatchedEvent
	})
	b.Counts, b.CountsByClass, b.CountsSince = nil, nil, nil
	if b.Flags.Has(buffers.EventsOnly) {
		return out.Push(b)
	}
	t := pipeline.StateOf[trackStream](e.host, b)
	period := t.timer.tick(b)
	if period == 0 || e.isOutage(period, t.period) {
		t.forgetAll()
	} else if isBreak(period, t.period) {
		t.noteBreak()
	}
	t.period = period
	if b.Flags.Has(buffers.Repeated) && t.hasBegun {
		t.repeat(b)
	} else {
		colours := frameColours{frame: b, host: e.host, isIgnored: e.IgnoreColors}
		e.update(t, b, &colours)
		colours.release()
		if colours.err != nil {
			return colours.err
		}
	}
	buffers.Attach(b, t.report)
	return out.Push(b)
}

// StreamOffline implements [pipeline.StreamWatcher]. All tracks end, and their numbers are not used again.
func (e *Track) StreamOffline(s buffers.Stream, _ pipeline.Output) error {
	t := pipeline.StateIn[trackStream](e.host, s)
	t.forgetAll()
	t.timer = frameTimer{}
	return nil
}

func (t *trackStream) forgetAll() {
	*t = trackStream{tracker: tracker{lastID: t.lastID}, timer: t.timer, runs: [2]int{math.MaxInt, math.MaxInt}}
}

// isOutage reports whether the gap before a frame is so long that whatever is in the same place is something else.
func (e *Track) isOutage(gap, lastPeriod time.Duration) bool {
	maxAge := max(e.MaxAge.Time, time.Duration(min(e.MaxAge.Frames, 1<<20))*lastPeriod)
	if e.MaxAge == (Interval{}) {
		maxAge = longestMemory
	}
	return isBreak(gap, lastPeriod) && gap > maxAge
}

// repeat carries the last boxes forward, for as many frames as usually lie between two inferred ones.
// If there are more, a motiongate has found the picture still.
func (t *trackStream) repeat(b *buffers.Buffer) {
	t.repeats++
	if t.repeats <= min(t.runs[0], t.runs[1]) {
		t.moving += t.period
	} else {
		t.still += t.period
	}
	b.Detections = buffers.Results{Detections: t.detections}.Clone().Detections
	for i, d := range b.Detections {
		match := t.matches[i]
		for ancestor := range b.Ancestors(d) { // a plate moves with its car
			match = t.matches[ancestor]
		}
		if match == nil {
			continue
		}
		if shift := match.shift(t.moving); shift != (buffers.Point{}) {
			d = d.Moved(buffers.Box{}, buffers.Box{X: shift.X, Y: shift.Y})
			d.Box = intersection(d.Box, frameBoxOf(b))
			b.Detections[i] = d
		}
	}
	b.Detections = slices.DeleteFunc(b.Detections, func(d buffers.Detection) bool { return area(d.Box) == 0 })
}

// standstill is how long a picture must be still for all in it to have stopped.
const standstill = 500 * time.Millisecond

// update matches an inferred frame's detections to the trajectories, and gives each its track.
func (e *Track) update(t *trackStream, b *buffers.Buffer, colours *frameColours) {
	if t.still > standstill {
		t.halt(t.still)
	}
	if t.hasBegun {
		t.runs = [2]int{t.repeats, t.runs[0]}
	}
	t.minHits = e.MinHits
	t.maxAge = e.MaxAge
	t.frame = frameBoxOf(b)
	hints := hintsOf(b)
	reported := len(b.Detections)
	t.isFiltered = t.isFiltered || reported < hints.reported
	sightings := e.sightingsOf(b, hints, colours)
	matches := t.update(sightings, t.moving+t.period)
	t.moving, t.still, t.repeats = 0, 0, 0

	t.matches = slices.Clip(matches[:reported])
	for i, match := range matches[reported:] {
		if match != nil && match.isConfirmed() && !hints.hidesWeak && !t.isFiltered {
			b.Detections = append(b.Detections, hints.weak[i])
			t.matches = append(t.matches, match)
		}
	}
	for i, match := range t.matches {
		asDetected := b.Detections[i]
		identify(&b.Detections[i], match)
		if b.Detections[i].Label != asDetected.Label { // redact must still cover it for the label that it came with
			b.Ignored = append(b.Ignored, asDetected)
		}
	}
	nameParents(b.Detections)
	t.detections = buffers.Results{Detections: b.Detections}.Clone().Detections
	t.report = t.newReport()
}

// sightingsOf weighs a frame's detections, and then the weak ones, which never start a track.
func (e *Track) sightingsOf(b *buffers.Buffer, hints trackHints, colours *frameColours) []sighting {
	sightings := make([]sighting, 0, len(b.Detections)+len(hints.weak))
	add := func(d *buffers.Detection, isWeak bool) {
		const leastThreshold = 0.01 // so that a strength is finite
		threshold := float32(e.Threshold)
		if threshold < 0 {
			threshold = hints.thresholdOf(d)
		}
		sightings = append(sightings, sighting{
			Detection:    d,
			isFollowable: isFollowable(d),
			mayStart:     !isWeak && d.Score >= threshold,
			strength:     float64(max(d.Score, leastThreshold) / max(threshold, leastThreshold)),
			frame:        colours,
		})
	}
	for i := range b.Detections {
		add(&b.Detections[i], false)
	}
	for i := range hints.weak {
		add(&hints.weak[i], true)
	}
	return sightings
}

// identify gives a detection the number and the commonest label of its object, if that is confirmed.
func identify(d *buffers.Detection, object *trajectory) {
	d.Track = 0
	d.Zones = nil
	if object != nil && object.isConfirmed() {
		d.Track = object.id
		d.Label = object.labels.commonest().label
		d.Class = object.labels.commonest().class
	}
}

// isFollowable reports whether a detection can have a track. One that was found in the crop of another with the same
// label cannot: a pose model finds a person in each person's crop, who must not count twice.
func isFollowable(d *buffers.Detection) bool {
	const far = 1 << 20
	b := d.Box
	repeatsParent := d.Parent.ID != 0 && d.Parent.Label == d.Label
	return !repeatsParent && b.Width > 0 && b.Height > 0 && abs(b.X)+abs(b.Y)+b.Width+b.Height < far
}

// nameParents tells what was found in a crop the track and the label that its parent has now.
func nameParents(detections []buffers.Detection) {
	results := buffers.Results{Detections: detections}
	for i, d := range detections {
		if parent := results.ParentOf(d); parent != nil {
			detections[i].Parent.Track = parent.Track
			detections[i].Parent.Label = parent.Label
		}
	}
}
