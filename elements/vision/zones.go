package vision

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Zones]("zones", `Tells when tracks enter and leave zones and cross lines, and counts them.

The file is {"zones":[{"name","points":[[x,y],...]}],"lines":[{"name","points":[[x,y],[x,y]]}]}, in fractions of the
frame. A detection is in a zone when its anchor point, the bottom centre of its box, is.

	... ! nms classes=person ! track ! zones config=shop.json ! jsonsink`)
}

// Zones attaches events and counts to each frame.
type Zones struct {
	Config string `doc:"the JSON file of zones and lines; setting it again reads it again" required:"true" file:"read" live:"true"`

	host    *pipeline.Host
	current **ZoneConfig // shared with the copy for each source
	held    *buffers.Buffer

	counter                  zoneCounter
	last                     buffers.Buffer // the latest frame, without its planes, and of its results only the counts
	hasDetections, hasTracks bool           // so far
}

func (e *Zones) noteTracks(b *buffers.Buffer) {
	_, isTracked := buffers.Attached[activeTracks](b)
	hasTrack := func(d buffers.Detection) bool { return d.Track != 0 }
	e.hasTracks = e.hasTracks || isTracked || slices.ContainsFunc(b.Detections, hasTrack)
	e.hasDetections = e.hasDetections || len(b.Detections) > 0
}

// longestHold is how long a frame waits, in case it is the last and must carry the exits.
const longestHold = 100 * time.Millisecond

// Rule implements [pipeline.Ruled].
func (e *Zones) Rule() pipeline.Rule {
	if e.current == nil { // Start is too late: the copies are made before it
		e.current = new(*ZoneConfig)
	}
	return pipeline.Rule{
		Takes: anyVideo, Adds: pipeline.Counts | pipeline.Events, Uses: pipeline.Detections | pipeline.Events,
		Holds: 1, Traits: pipeline.Blind | pipeline.PerSource,
	}
}

// Start implements [pipeline.Starter].
func (e *Zones) Start(h *pipeline.Host) error {
	e.host = h
	e.counter.tracks = map[int]*zoneTrack{}
	if *e.current != nil {
		return nil
	}
	return e.Reload(e)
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
	if slices.ContainsFunc(shapes, func(s buffers.Shape) bool { return !s.Ignore }) {
		needs = pipeline.Tracks
	}
	if err := e.host.Require(needs); err != nil {
		return err
	}
	*e.current = config
	return nil
}

// EventNames returns the events that it can give: each type, and each type with a zone or line, as in "enter:till".
// It is for the Start of an element downstream, which would otherwise wait in vain for an event with a misspelt name.
func (e *Zones) EventNames() []string {
	names := []string{"enter", "exit", "cross"}
	shapes, _ := (*e.current).shapesFeeding(e.host, e.Config) // Start has seen this succeed
	for _, s := range shapes {
		if s.Line {
			names = append(names, "cross:"+s.Name)
		} else if !s.Ignore {
			names = append(names, "enter:"+s.Name, "exit:"+s.Name)
		}
	}
	return names
}

// Names returns the names of the zones and the lines that can apply to its sources.
func (e *Zones) Names() (zones, lines []string) {
	shapes, _ := (*e.current).shapesFeeding(e.host, e.Config) // Start has seen this succeed
	for _, s := range shapes {
		if s.Line {
			lines = append(lines, s.Name)
		} else if !s.Ignore {
			zones = append(zones, s.Name)
		}
	}
	return zones, lines
}

// Process implements [pipeline.Filter].
func (e *Zones) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := e.Wake(out); err != nil {
		return err
	}
	s := &e.counter
	width, height := b.Format.Upright()
	if size := (vector{float64(width), float64(height)}); size != s.size || s.config != *e.current {
		s.configure(*e.current, b.Source, size)
	}
	// A recording may have events of the same shapes.
	b.Events = slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return s.has(e.Zone) || s.has(e.Line) })
	if b.Flags.Has(buffers.EventsOnly) {
		s.report(b)
		e.last.Counts = b.Counts
		return out.Push(b)
	}
	e.noteTracks(b)
	s.observe(b)
	s.report(b)
	shapes := s.shapes
	if earlier, _ := buffers.Attached[buffers.Shapes](b); len(earlier) > 0 {
		shapes = slices.Concat(earlier, shapes)
	}
	buffers.Attach(b, shapes)
	e.last.Format = b.Format
	e.last.Meta = b.Place()
	e.last.Counts = b.Counts // with those of any other zones element before this one
	if b.Stream.Live() || s.isSettled() {
		return out.Push(b)
	}
	e.held = b.Retain()
	e.host.WakeAt(time.Now().Add(longestHold))
	return nil
}

// Wake implements [pipeline.Waker].
func (e *Zones) Wake(out pipeline.Output) error {
	b := e.held
	if b == nil {
		return nil
	}
	e.held = nil
	defer b.Release()
	return out.Push(b)
}

// StreamOffline implements [pipeline.StreamWatcher]. All tracks end, and their events bear the last frame's time.
func (e *Zones) StreamOffline(_ buffers.Stream, out pipeline.Output) error {
	if err := e.Wake(out); err != nil {
		return err
	}
	e.counter.endTracks(allTracks)
	return e.pushEventsOnly(out)
}

// Flush implements [pipeline.Flusher]. All tracks end. If the last frame has gone, their events go in a buffer of
// their own.
func (e *Zones) Flush(out pipeline.Output) error {
	s := &e.counter
	if e.hasDetections && !e.hasTracks && len(s.counts) > 0 { // a recording may be so with good reason
		const advice = `so nothing was counted; is "track" missing?`
		e.host.Log().Warn("no detection of " + e.last.Source + " had a track, " + advice)
	}
	before := s.counts
	s.endTracks(allTracks)
	if e.held == nil {
		return e.pushEventsOnly(out)
	}
	s.report(e.held)
	e.held.Counts = maps.Clone(e.held.Counts)
	for _, shape := range s.shapes {
		if !shape.Line && !shape.Ignore { // the frame still shows them inside
			e.held.Counts[shape.Name] = before[shape.Name]
		}
	}
	return e.Wake(out)
}

func (e *Zones) pushEventsOnly(out pipeline.Output) error {
	if len(e.counter.events) == 0 {
		return nil
	}
	e.last.Flags = buffers.EventsOnly | buffers.Repeated
	e.last.Arrived = time.Time{} // it is a new buffer
	e.counter.report(&e.last)
	return out.Push(&e.last)
}

// Close implements [io.Closer].
func (e *Zones) Close() error {
	if e.held != nil {
		e.held.Release()
	}
	return nil
}
