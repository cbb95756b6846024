package main

import (
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// maxUnwritten is how many frames with events may wait for the disk before the pipeline does.
const maxUnwritten = 8

// A recorder is the element that takes a camera's results out of its pipeline: to its health, its counts, its events
// and its alerts. It writes thumbnails on a goroutine of its own, so that a slow disk does not hold up the picture.
type recorder struct {
	camera   *camera
	hasClips bool
	counter  counter
	// picture is the latest frame that has pixels. While the decoder sleeps, none has, and nothing has moved.
	picture   *buffers.Buffer
	clip      string // the latest to have begun
	clipBegan time.Duration

	unwritten chan frameEvents
	writing   sync.WaitGroup
}

var _ interface {
	pipeline.Starter
	pipeline.StreamWatcher
	io.Closer
} = (*recorder)(nil)

func newRecorder(c *camera, hasClips bool) *recorder {
	return &recorder{camera: c, hasClips: hasClips, counter: counter{store: c.app.store}}
}

// Rule has the trait Samples, which lets the decoder sleep.
func (*recorder) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes:  buffers.KnownVideo,
		Holds:  maxUnwritten + 3, // with the latest picture, one that is being written, and one that waits for room
		Traits: pipeline.Samples | pipeline.HidesNothing,
	}
}

func (r *recorder) Start(*pipeline.Host) error {
	r.unwritten = make(chan frameEvents, maxUnwritten)
	r.writing.Go(func() {
		for m := range r.unwritten {
			r.camera.keep(m)
		}
	})
	return nil
}

func (r *recorder) Process(b *buffers.Buffer, out pipeline.Output) error {
	saved := r.camera.settings()
	position := r.followClip(b)
	r.counter.countEvents(b)
	if !b.Flags.Has(buffers.EventsOnly) {
		r.counter.countFrame(b)
		seen := scene{inside: r.counter.inside, lacksClips: !r.hasClips}
		if position.File != "" {
			seen.clip = r.clip
		}
		r.camera.health.observe(b, seen)
		r.keepPicture(b)
	}
	if events := r.eventsOf(b, saved, position); len(events) > 0 {
		m := frameEvents{events: events}
		if r.picture != nil {
			m.picture = r.picture.Retain()
		}
		r.unwritten <- m
	}
	nameShapes(b, saved)
	return out.Push(b)
}

// followClip returns where a frame is in the clip that is being recorded, if one is.
func (r *recorder) followClip(b *buffers.Buffer) output.ClipPosition {
	position, _ := buffers.Attached[output.ClipPosition](b)
	if position.Failing {
		r.camera.app.saver.noteFileFailure()
	}
	if name := filepath.Base(position.File); position.File != "" && name != r.clip {
		r.clip, r.clipBegan = name, b.PTS
	}
	return position
}

func (r *recorder) keepPicture(b *buffers.Buffer) {
	if b.HasPixels() {
		r.dropPicture()
		r.picture = b.Retain()
	}
}

func (r *recorder) dropPicture() {
	if r.picture != nil {
		r.picture.Release()
		r.picture = nil
	}
}

// eventsOf returns a frame's events as they are kept. In the pipeline, a zone or line has its id for a name.
func (r *recorder) eventsOf(b *buffers.Buffer, saved store.Camera, position output.ClipPosition) []store.Event {
	var events []store.Event
	for _, seen := range b.Events {
		if !slices.Contains(alertTypes, seen.Type) {
			continue
		}
		shape, _ := saved.Shape(seen.Zone + seen.Line)
		e := store.Event{
			ID: store.NewID(), Camera: saved.ID, Time: b.Arrived, Event: named(seen, shape),
			Shape: shape.ID, Points: shape.Points, Unsaved: position.Failing || r.camera.app.saver.isFailing(),
		}
		e.Width, e.Height = b.Format.Upright()
		if position.File != "" {
			e.Clip = r.clip
			e.ClipAt = position.At.Seconds()
			e.Offset = (b.PTS - r.clipBegan).Seconds()
		}
		events = append(events, e)
	}
	return events
}

// named gives an event the name of its zone or line.
func named(e buffers.Event, shape store.Shape) buffers.Event {
	switch shape.Kind {
	case store.Zone:
		e.Zone = shape.Name
	case store.Line:
		e.Line = shape.Name
	}
	return e
}

// nameShapes gives the shapes that websink draws the names that users know.
func nameShapes(b *buffers.Buffer, saved store.Camera) {
	drawn, _ := buffers.Attached[buffers.Shapes](b)
	drawn = slices.Clone(drawn)
	for i := range drawn {
		shape, _ := saved.Shape(drawn[i].Name)
		drawn[i].Name, drawn[i].Directions = shape.Name, shape.Directions
	}
	buffers.Attach(b, drawn)
}

func (r *recorder) StreamOffline(buffers.Stream, pipeline.Output) error {
	r.camera.health.goOffline()
	r.counter.interrupt()
	return nil
}

func (r *recorder) Close() error {
	r.dropPicture()
	close(r.unwritten)
	r.writing.Wait()
	return nil
}
