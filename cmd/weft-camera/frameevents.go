package main

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// frameEvents are the events of one frame.
type frameEvents struct {
	events  []store.Event
	picture *buffers.Buffer // retained, or nil if there is none
}

// image converts the whole picture. It returns nil if there is none.
func (m frameEvents) image() image.Image {
	if m.picture == nil {
		return nil
	}
	picture, _ := m.picture.Image() // it fails only for a format that the model would have refused
	return picture
}

// keep sends a frame's alerts, and saves its events with their thumbnails. An event is kept even without one.
func (c *camera) keep(m frameEvents) {
	if m.picture != nil {
		defer m.picture.Release()
	}
	picture := sync.OnceValue(m.image) // an exit needs none, unless the webhook wants it
	c.alert(m, picture)

	listed := slices.DeleteFunc(m.events, func(e store.Event) bool { return e.Type == store.Exit })
	for i, e := range listed {
		if picture() == nil {
			break
		}
		thumbnail := thumbnailOf(picture(), m.picture.Format.UprightPixelAspect(), e.Box)
		if err := writePrivately(c.app.store.ThumbnailFile(e), thumbnail); err != nil {
			listed[i].Unsaved = true
			c.app.saver.noteFileFailure()
		}
	}
	c.app.store.AddEvents(listed...)
	c.app.saver.wake()
}

// writePrivately leaves no part of a file that cannot be written whole.
func writePrivately(path string, contents []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err := os.WriteFile(path, contents, 0o600)
	if err != nil {
		_ = os.Remove(path) // if it is there
	}
	return err
}
