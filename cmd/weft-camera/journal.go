package main

import (
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// maxEvents bounds the journal, and so the thumbnails on disk.
const maxEvents = 1000

// An event is one row of the page's list.
type event struct {
	ID     string    `json:"id"`
	Camera string    `json:"camera"`
	Time   time.Time `json:"time"`
	buffers.Event
	// Clip is a file in the camera's folder. It may since have been deleted to make room.
	Clip string `json:"clip,omitempty"`
	// Offset is the seconds since the event that began the clip.
	Offset float64 `json:"offset"`
}

// A journal keeps the latest events.
type journal struct {
	data string

	mu     sync.Mutex
	events []event // the newest first
}

func openJournal(data string) (j *journal, err error) {
	j = &journal{data: data}
	j.events, err = load[event](j.file())
	return j, err
}

func (j *journal) file() string { return filepath.Join(j.data, "events.json") }

func folderOf(data, camera string) string { return filepath.Join(data, "cameras", camera) }

func (j *journal) thumbnailFile(e event) string {
	return filepath.Join(folderOf(j.data, e.Camera), e.ID+".jpg")
}

// clipFile returns "" if there is none, or it does not yet reach the event.
func (j *journal) clipFile(e event) string {
	path := filepath.Join(folderOf(j.data, e.Camera), "clips", e.Clip)
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Size() == 0 || info.ModTime().Before(e.Time) {
		return ""
	}
	return path
}

// change saves what edit returns. If the disk is full the events are still listed, and saved with the next change.
func (j *journal) change(edit func([]event) []event) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = edit(j.events)
	for len(j.events) > maxEvents {
		last := len(j.events) - 1
		if err := os.Remove(j.thumbnailFile(j.events[last])); err != nil && !os.IsNotExist(err) {
			log.Print(err)
		}
		j.events = j.events[:last]
	}
	return save(j.file(), j.events)
}

func (j *journal) add(events ...event) error {
	return j.change(func(all []event) []event { return slices.Concat(events, all) })
}

func (j *journal) forget(camera string) error {
	return j.change(func(all []event) []event {
		return slices.DeleteFunc(all, func(e event) bool { return e.Camera == camera })
	})
}

func (j *journal) newest(limit int) []event {
	j.mu.Lock()
	events := append([]event{}, j.events[:min(max(limit, 0), len(j.events))]...)
	j.mu.Unlock()
	for i, e := range events {
		if j.clipFile(e) == "" {
			events[i].Clip = ""
		}
	}
	return events
}

// fileOf returns an event's "thumbnail" or "clip", or "".
func (j *journal) fileOf(id, part string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.IndexFunc(j.events, func(e event) bool { return e.ID == id })
	switch {
	case i >= 0 && part == "thumbnail":
		return j.thumbnailFile(j.events[i])
	case i >= 0 && part == "clip":
		return j.clipFile(j.events[i])
	}
	return ""
}
