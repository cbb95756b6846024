package vision

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/rounding"
	"github.com/weft/weft/internal/statefile"
	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Zones]("zones", `Counts the tracks that enter zones and cross lines, and raises alerts.

The file is {"zones":[{"name","points":[[x,y],...]}],"lines":[{"name","points":[[x,y],[x,y]]}]}, in fractions of the
frame. A detection is in a zone when its anchor point, the bottom centre of its box, is. Any shape may list "classes".
A line may name its "directions", as in {"left":"out","right":"in"}, and be "one_way". A zone may have a "max_dwell" in
seconds, and a "max_inside".

	... ! nms classes=person ! track ! zones config=shop.json state=shop.state ! jsonsink`)
}

// Zones attaches events and counts to each frame.
type Zones struct {
	Config string `doc:"the JSON file of zones and lines; setting it again reads it again" required:"true" file:"read" live:"true"`
	State  string `doc:"a file that keeps the totals, and who is in each zone, through a restart" file:"write"`

	host       *pipeline.Host
	shared     *sharedZones
	isOriginal bool // and no copy for a source
	held       *buffers.Buffer

	counter                  zoneCounter
	isCounting               bool           // a frame has come, since the start or an outage
	savedAt                  time.Duration  // by the counter's clock
	last                     buffers.Buffer // the latest frame, without its planes, and of its results only the counts
	hasDetections, hasTracks bool           // so far
}

// sharedZones is what the copies of a Zones have in common.
type sharedZones struct {
	config *ZoneConfig
	state  *statefile.File[savedZones] // or nil
}

const (
	// longestHold is how long a frame waits, in case it is the last and must carry the exits.
	longestHold = 100 * time.Millisecond
	// savePeriod is how often the state is saved while someone is in a zone, and nothing happens.
	savePeriod = time.Minute
)

// Rule implements [pipeline.Ruled].
func (e *Zones) Rule() pipeline.Rule {
	if e.shared == nil { // Start is too late: the copies are made before it
		e.shared = &sharedZones{}
	}
	return pipeline.Rule{
		Takes: anyVideo, Adds: pipeline.Counts | pipeline.Events, Uses: pipeline.Detections | pipeline.Events,
		Holds: 1, Traits: pipeline.Blind | pipeline.PerSource,
	}
}

// Start implements [pipeline.Starter].
func (e *Zones) Start(h *pipeline.Host) (err error) {
	e.host = h
	e.counter = newZoneCounter()
	if e.shared.config != nil {
		return nil
	}
	e.isOriginal = true
	if err := e.Reload(e); err != nil {
		return err
	}
	if e.State != "" && !h.IsExplaining() {
		e.shared.state, err = statefile.Open[savedZones](h.Context(), e.State, h.Log())
	}
	return err
}

// Reload implements [pipeline.Reloader].
func (e *Zones) Reload(changed pipeline.Element) error {
	path := changed.(*Zones).Config
	config, err := readZoneConfig(path)
	if err != nil {
		return err
	}
	shapes, err := config.shapesFeeding(e.host, path)
	if err != nil {
		return err
	}
	var needs pipeline.Results
	if slices.ContainsFunc(shapes, func(s keyedShape) bool { return !s.Ignore }) {
		needs = pipeline.Tracks
	}
	if err := cmp.Or(e.host.Require(needs), e.checkClasses(path, shapes)); err != nil {
		return err
	}
	e.shared.config = config
	return nil
}

// checkClasses refuses a shape that would count nothing, for a slip in the name of its class. Other classes that the
// models lack only get a warning: they may come from a user's element, or be for a model that could not be fetched.
func (e *Zones) checkClasses(path string, shapes []keyedShape) error {
	known := model.LabelsBefore(e.host)
	isKnown := func(class string) bool { return known == nil || slices.Contains(known, class) }
	for _, shape := range shapes {
		for _, class := range slices.DeleteFunc(slices.Clone(shape.Classes), isKnown) {
			near := spelling.Nearest(class, known)
			if near != "" && !slices.ContainsFunc(shape.Classes, isKnown) {
				const problem = "%s: %.80q is for the class %.80q, which the model does not have; did you mean %q?"
				return pipeline.Invalidf(problem, path, shape.Name, class, near)
			}
			e.host.Log().Warn("a shape is for a class that no model before it has", "shape", shape.Name, "class", class)
		}
	}
	return nil
}

// EventNames returns the events that it can give: each type, and each type with a zone or line, as in "enter:till".
// It is for the Start of an element downstream, which would otherwise wait in vain for an event with a misspelt name.
func (e *Zones) EventNames() []string {
	names := []string{enterEvent, exitEvent, crossEvent}
	shapes, _ := e.shared.config.shapesFeeding(e.host, e.Config) // Start has seen this succeed
	for _, s := range shapes {
		for _, kind := range s.eventTypes(e.State != "") {
			names = append(names, kind, kind+":"+s.Name)
		}
	}
	return names
}

// Process implements [pipeline.Filter].
func (e *Zones) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.pushHeld(out); err != nil {
		return err
	}
	s := &e.counter
	isFrame := !b.Flags.Has(buffers.EventsOnly)
	if isFrame {
		e.prepare(b)
	}
	// A recording may have events of the same shapes.
	b.Events = slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return s.has(e.Zone) || s.has(e.Line) })
	if !isFrame {
		s.report(b)
		e.last.Results = b.OnlyCounts()
		return out.Push(b)
	}
	e.noteTracks(b)
	s.observe(b)
	e.last.Format = b.Format
	e.last.Meta = b.Place()
	if s.isBehind || !s.isSettled() && s.now-e.savedAt >= savePeriod {
		e.save()
	}
	s.report(b)
	e.last.Results = b.OnlyCounts() // with those of any other zones element before this one
	shapes := s.drawn
	if earlier, _ := buffers.Attached[buffers.Shapes](b); len(earlier) > 0 {
		shapes = slices.Concat(earlier, shapes)
	}
	buffers.Attach(b, shapes)
	if b.Stream.Live() || s.isSettled() {
		return out.Push(b)
	}
	e.held = b.Retain()
	e.host.WakeAt(time.Now().Add(longestHold))
	return nil
}

// prepare takes up the saved state at the first frame, and lays the shapes over the frame if either has changed.
func (e *Zones) prepare(b *buffers.Buffer) {
	s := &e.counter
	if !e.isCounting && e.shared.state != nil {
		e.host.WakeAt(time.Time{})
		*s = restoreZoneCounter(e.shared.state.Get(b.Source), b.Time)
	}
	e.isCounting = true
	width, height := b.Format.Upright()
	if size := (vector{float64(width), float64(height)}); size != s.size || s.config != e.shared.config {
		s.configure(e.shared.config, b.Source, size, e.since(b))
	}
}

// since returns the moment of a frame. Totals that outlast a file cannot go by its timestamps.
func (e *Zones) since(b *buffers.Buffer) buffers.Since {
	at := b.Time
	if at.IsZero() && e.shared.state == nil {
		return buffers.Since{PTS: new(rounding.To(b.PTS.Seconds(), 1e6))}
	}
	if at.IsZero() {
		at = time.Now()
	}
	return buffers.Since{Time: at.UTC().Truncate(time.Second)}
}

func (e *Zones) noteTracks(b *buffers.Buffer) {
	_, isTracked := buffers.Attached[trackReport](b)
	hasTrack := func(d buffers.Detection) bool { return d.Track != 0 }
	e.hasTracks = e.hasTracks || isTracked || slices.ContainsFunc(b.Detections, hasTrack)
	e.hasDetections = e.hasDetections || len(b.Detections) > 0
}

func (e *Zones) save() {
	if e.shared.state != nil {
		e.shared.state.Put(e.last.Source, e.counter.save(e.last.Time))
		e.savedAt = e.counter.now
	}
}

// Wake implements [pipeline.Waker]. A frame has waited long enough, or else an outage has lasted too long for those
// who were in a zone to be awaited.
func (e *Zones) Wake(out pipeline.Output) error {
	if e.isCounting {
		return e.pushHeld(out)
	}
	e.counter.endTracks(allTracks)
	return e.pushChanges(out)
}

func (e *Zones) pushHeld(out pipeline.Output) error {
	b := e.held
	if b == nil {
		return nil
	}
	e.held = nil
	defer b.Release()
	return out.Push(b)
}

// interrupt ends all tracks. With a state, their visits stay open, as frames may soon come again.
func (e *Zones) interrupt() {
	if e.shared.state == nil {
		e.counter.endTracks(allTracks)
		return
	}
	if e.isCounting {
		e.counter.settleLines()
		e.save()
	}
}

// StreamOffline implements [pipeline.StreamWatcher]. Nobody is counted as inside, and any events bear the last frame's
// time.
func (e *Zones) StreamOffline(_ buffers.Stream, out pipeline.Output) error {
	if !e.isCounting {
		return nil
	}
	if err := e.pushHeld(out); err != nil {
		return err
	}
	e.interrupt()
	e.isCounting = false
	if !e.counter.isSettled() {
		e.counter.hideVisits()
		e.host.WakeAt(time.Now().Add(longestInterruption))
	}
	return e.pushChanges(out)
}

// Flush implements [pipeline.Flusher]. If the last frame has gone, the last events go in a buffer of their own.
func (e *Zones) Flush(out pipeline.Output) error {
	s := &e.counter
	if e.hasDetections && !e.hasTracks && len(s.counts.Counts) > 0 { // a recording may be so with good reason
		const advice = `so nothing was counted; is "track" missing?`
		e.host.Log().Warn("no detection of " + e.last.Source + " had a track, " + advice)
	}
	before := s.counts
	e.interrupt()
	if e.held == nil {
		return e.pushChanges(out)
	}
	s.report(e.held)
	e.held.Counts = maps.Clone(e.held.Counts)
	e.held.CountsByClass = maps.Clone(e.held.CountsByClass)
	for _, shape := range s.shapes {
		if !shape.isLine && !shape.Ignore { // the frame still shows them inside
			e.held.Counts[shape.Name] = before.Counts[shape.Name]
			e.held.CountsByClass[shape.Name] = before.CountsByClass[shape.Name]
		}
	}
	return e.pushHeld(out)
}

// pushChanges sends the events and counts for which no frame is left, if there are any.
func (e *Zones) pushChanges(out pipeline.Output) error {
	if !e.counter.isBehind {
		return nil
	}
	e.save()
	e.last.Flags = buffers.EventsOnly | buffers.Repeated
	e.last.Arrived = time.Time{} // it is a new buffer
	e.last.Events = nil
	e.counter.report(&e.last)
	return out.Push(&e.last)
}

// Close implements [io.Closer].
func (e *Zones) Close() error {
	if e.held != nil {
		e.held.Release()
	}
	if e.isOriginal && e.shared.state != nil {
		return e.shared.state.Close()
	}
	return nil
}
