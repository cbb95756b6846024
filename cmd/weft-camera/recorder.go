package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// maxUnwritten is how many frames with events may wait for the disk before the pipeline does.
const maxUnwritten = 8

// An eventRecorder is the element that saves a camera's events in the journal, each with a thumbnail, and updates the
// camera's health. It writes on a goroutine of its own, so that a slow disk does not hold up the picture.
type eventRecorder struct {
	first     sync.Once // frame
	camera    *camera
	unwritten chan *buffers.Buffer
	writing   sync.WaitGroup
	clip      string // the latest to have begun
	clipBegan time.Duration
}

var _ interface {
	pipeline.Starter
	pipeline.StreamWatcher
	io.Closer
} = (*eventRecorder)(nil)

func (*eventRecorder) Rule() pipeline.Rule {
	return pipeline.Rule{Holds: maxUnwritten + 2, Traits: pipeline.HidesNothing}
}

func (r *eventRecorder) Start(*pipeline.Host) error {
	r.unwritten = make(chan *buffers.Buffer, maxUnwritten)
	r.writing.Go(func() {
		for b := range r.unwritten {
			if err := r.write(b); err != nil {
				r.camera.health.setTrouble("events cannot be saved: " + err.Error())
			}
			b.Release()
		}
	})
	return nil
}

func (r *eventRecorder) Process(b *buffers.Buffer, out pipeline.Output) error {
	r.first.Do(r.camera.notePlayed)
	b.Events = slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return e.Type == "exit" })
	r.camera.health.observe(b)
	if len(b.Events) > 0 {
		r.unwritten <- b.Retain()
	}
	return out.Push(b)
}

func (r *eventRecorder) StreamOffline(buffers.Stream, pipeline.Output) error {
	r.camera.health.goOffline()
	return nil
}

func (r *eventRecorder) Close() error {
	close(r.unwritten)
	r.writing.Wait()
	return nil
}

func (r *eventRecorder) write(b *buffers.Buffer) error {
	journal := r.camera.app.journal
	for _, e := range b.Events {
		if e.Type == "clip" {
			r.clip, r.clipBegan = filepath.Base(e.File), b.PTS
		}
	}
	listed := slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return e.Type == "clip" })
	if len(listed) == 0 {
		return nil
	}
	picture, err := b.Image()
	if err != nil {
		return err
	}
	var thumbnailErr error // an event is listed even without its thumbnail
	events := make([]event, len(listed))
	for i, e := range listed {
		if e.Type == "enter" && e.Zone == "" {
			e.Type = "appear"
		}
		events[i] = event{
			ID:     newID(),
			Camera: r.camera.id,
			Time:   b.Arrived,
			Event:  e,
			Clip:   r.clip,
			Offset: (b.PTS - r.clipBegan).Seconds(),
		}
		thumbnail := thumbnailOf(picture, b.Format.UprightPixelAspect(), boxOf(b, e.Track))
		writeErr := os.WriteFile(journal.thumbnailFile(events[i]), thumbnail, 0o600)
		thumbnailErr = cmp.Or(thumbnailErr, writeErr)
	}
	if err := journal.add(events...); err != nil {
		return err
	}
	return thumbnailErr
}

func boxOf(b *buffers.Buffer, track int) buffers.Box {
	for _, d := range b.Detections {
		if d.Track == track {
			return d.Box
		}
	}
	return buffers.Box{}
}
