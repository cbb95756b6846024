package vision

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/activity"
	"github.com/weft/weft/pipeline"
)

const (
	defaultSoundThreshold = 0.5
	// soundHysteresis is how far below the threshold a score must fall, for its sound to pause.
	soundHysteresis = 0.15
)

// A soundDetector turns the scores of each window of sound into events.
type soundDetector struct {
	labels                   []string // by class; "" for one that gives no events
	criteria                 activity.Criteria
	reportAfter, reportEvery time.Duration
}

// openSounds is what one source is in the middle of.
type openSounds struct {
	sounds   []*openSound // the oldest first
	criteria activity.Criteria

	// These are of the latest window.
	origin time.Duration
	format buffers.Format
	place  buffers.Meta
}

type openSound struct {
	activity.Span
	label string
	due   time.Duration // when it is next reported, if it still goes on
}

// hearsSound reports whether the model before the element is given sound.
func (r *outputReader) hearsSound() bool {
	return pipeline.Upstream[activity.Windower](r.host) != nil
}

// newSoundDetector takes the label of each class, and whether the property classes allows it.
func (e *Classify) newSoundDetector(model *Infer, names labels, isChosen []bool) *soundDetector {
	// At a threshold of 0, which asks for every class, each sound would last for ever.
	threshold := cmp.Or(*cmp.Or(e.Threshold, new(0.0)), *cmp.Or(model.card.Threshold, new(0.0)), defaultSoundThreshold)
	return &soundDetector{
		labels: e.soundLabels(names, isChosen),
		criteria: activity.Criteria{
			Threshold: threshold, Hysteresis: soundHysteresis,
			MinDuration: e.MinDuration, MinSilence: e.MinSilence,
		},
		reportAfter: e.ReportAfter, reportEvery: e.ReportEvery,
	}
}

// soundLabels blanks those that give no events. Silence is no sound, unless the property classes asks for it.
func (e *Classify) soundLabels(names labels, isChosen []bool) []string {
	kept := make([]string, len(names))
	for class, label := range names {
		isSilence := strings.EqualFold(strings.Trim(label, "_"), "silence")
		if isChosen[class] && (!isSilence || len(e.Classes) > 0) {
			kept[class] = label
		}
	}
	return kept
}

// EventNames implements [pipeline.EventNamer].
func (e *Classify) EventNames() []string {
	if !e.hearsSound() {
		return nil
	}
	events := []string{activity.SoundEvent}
	names := e.labelsOnCard()
	isChosen, _ := e.choose(names) // Start has reported any error
	for _, label := range e.soundLabels(names, isChosen) {
		if label != "" {
			events = append(events, activity.SoundEvent+":"+label)
		}
	}
	return events
}

// addWindow takes the scores of a source's next window, and gives it the events that are due.
func (d *soundDetector) addWindow(open *openSounds, b *buffers.Buffer, scores []float32) {
	window, _ := buffers.Attached[activity.Window](b)
	if window.Origin != open.origin || b.Flags.Has(buffers.Discontinuous) { // windows were dropped or passed over
		b.Events = append(b.Events, open.end()...)
	}
	open.criteria = d.criteria
	open.origin, open.format, open.place = window.Origin, b.Format, b.Place()

	from, to := timeOfScores(window, b)
	heard := map[string]float32{} // two classes may have one label
	for class, label := range d.labels {
		if label == "" {
			continue
		}
		heard[label] = max(heard[label], finiteOrZero(scores[class]))
		if d.criteria.Starts(heard[label]) && !open.has(label) {
			open.sounds = append(open.sounds, &openSound{label: label, due: from + d.reportAfter})
		}
	}
	var lasting []*openSound
	for _, s := range open.sounds {
		isOver := s.Add(d.criteria, heard[s.label], from, to) || window.IsLast
		isDue := !s.IsPaused && to >= s.due
		if s.Counts(d.criteria) && (isOver || isDue) {
			b.Events = append(b.Events, s.event(!isOver))
			s.due = to + d.reportEvery
		}
		if !isOver {
			lasting = append(lasting, s)
		}
	}
	open.sounds = lasting
}

// timeOfScores returns the time for which a window's scores stand. Where windows overlap, that is the middle of each,
// so that these times follow each other. With windows of 1 s, half of which is new:
//
//	the model hears   1.0 ------------------- 2.0
//	the buffer has                1.5 ------- 2.0
//	the scores are of      1.25 ------ 1.75
func timeOfScores(window activity.Window, b *buffers.Buffer) (from, to time.Duration) {
	from = max(b.PTS-window.Overlap/2, window.Origin)
	to = b.PTS + b.Duration
	if !window.IsLast {
		to = max(to-window.Overlap/2, from)
	}
	return from, to
}

func (o *openSounds) has(label string) bool {
	return slices.ContainsFunc(o.sounds, func(s *openSound) bool { return s.label == label })
}

// end ends them all, and returns their events.
func (o *openSounds) end() (events []buffers.Event) {
	for _, s := range o.sounds {
		if s.Counts(o.criteria) {
			events = append(events, s.event(false))
		}
	}
	o.sounds = nil
	return events
}

func (s *openSound) event(isOngoing bool) buffers.Event {
	return buffers.Event{
		Type: activity.SoundEvent, Label: s.label, Score: s.Peak,
		Start: new(s.Start.Seconds()), End: new(s.End.Seconds()), Ongoing: isOngoing,
	}
}

// EndStream implements [pipeline.StreamEnder]. The last window ends all sounds, so any that are still open have lost
// that window, or their source has gone offline. Their events go in a buffer of their own.
func (e *Classify) EndStream(s buffers.Stream, out pipeline.Output) error {
	open := pipeline.StateIn[openSounds](e.host, s)
	events := open.end()
	if events == nil {
		return nil
	}
	b := buffers.New(open.format, nil)
	b.Meta = open.place
	b.Arrived = time.Time{} // it is a new buffer
	b.Flags = buffers.EventsOnly | buffers.Repeated
	b.Events = events
	return out.Push(b)
}

// NextFile implements [pipeline.FileFollower].
func (e *Classify) NextFile(s buffers.Stream, out pipeline.Output) error { return e.EndStream(s, out) }

// StreamOffline implements [pipeline.StreamWatcher]. What was heard just before an outage must not wait for its end.
func (e *Classify) StreamOffline(s buffers.Stream, out pipeline.Output) error {
	return e.EndStream(s, out)
}
