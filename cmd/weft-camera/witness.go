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

// mostUnwritten is how many frames with events may wait for the disk before the pipeline does.
const mostUnwritten = 8

// A witness is the element that tells the app what a camera's pipeline finds.
type witness struct {
	camera    *camera
	unwritten chan *buffers.Buffer
	writing   sync.WaitGroup
	clip      string // the latest to have begun
	clipBegan time.Duration
}

var _ interface {
	pipeline.Starter
	io.Closer
} = (*witness)(nil)

func (*witness) Rule() pipeline.Rule {
	return pipeline.Rule{Holds: mostUnwritten + 2, Traits: pipeline.HidesNothing}
}

func (w *witness) Start(*pipeline.Host) error {
	w.unwritten = make(chan *buffers.Buffer, mostUnwritten)
	w.writing.Go(func() {
		for b := range w.unwritten {
			if err := w.write(b); err != nil {
				w.camera.health.complain("events cannot be saved: " + err.Error())
			}
			b.Release()
		}
	})
	return nil
}

func (w *witness) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Events = slices.DeleteFunc(b.Events, func(e buffers.Event) bool { return e.Type == "exit" })
	w.camera.health.see(b)
	if len(b.Events) > 0 {
		w.unwritten <- b.Retain()
	}
	return out.Push(b)
}

func (w *witness) Close() error {
	close(w.unwritten)
	w.writing.Wait()
	return nil
}

func (w *witness) write(b *buffers.Buffer) error {
	journal := w.camera.app.journal
	for _, e := range b.Events {
		if e.Type == "clip" {
			w.clip, w.clipBegan = filepath.Base(e.File), b.PTS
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
	events := make([]event, len(listed))
	for i, e := range listed {
		if e.Type == "enter" && e.Zone == "" {
			e.Type = "appear"
		}
		events[i] = event{ID: newID(), Camera: w.camera.id, Time: b.Arrived, Event: e, Clip: w.clip, Offset: (b.PTS - w.clipBegan).Seconds()}
		err = cmp.Or(err, os.WriteFile(journal.thumbnailFile(events[i]), thumbnailOf(picture, boxOf(b, e.Track)), 0o600))
	}
	return cmp.Or(journal.add(events...), err)
}

func boxOf(b *buffers.Buffer, track int) buffers.Box {
	for _, d := range b.Detections {
		if d.Track == track {
			return d.Box
		}
	}
	return buffers.Box{}
}
