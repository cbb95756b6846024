package vision

import (
	"cmp"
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
	Config string `doc:"the JSON file of zones and lines, or that JSON itself; setting it again reads it again" required:"true" file:"read" live:"true"`
	State  string `doc:"a file that keeps the totals, and who is in each zone, through a restart" file:"write"`

	host       *pipeline.Host
	shared     *sharedZones
	isOriginal bool // and no copy for a source
	held       *buffers.Buffer

	counter                  zoneCounter
	isCounting               bool           // a frame has come, since the start or an outage
	savedAt                  time.Duration  // by the counter's clock
	last                     buffers.Buffer // the latest frame, without its planes, and of its results only the counts
	lastTime                 time.Time      // of that frame; see wallTimeOf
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
	config, path, err := readZoneConfig(changed.(*Zones).Config)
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
	e.lastTime = wallTimeOf(b)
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
		*s = restoreZoneCounter(e.shared.state.Get(b.Source), wallTimeOf(b))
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
		e.shared.state.Put(e.last.Source, e.counter.save(e.lastTime))
		e.savedAt = e.counter.now
	}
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
