package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Version 1 of the data folder has its cameras and events in two JSON files. They are read once, and never written.
// Its thumbnails and clips are where today's are.

type version1Camera struct {
	ID     string          `json:"id"`
	Name   string          `json:"name"`
	Source string          `json:"source"`
	Zones  []version1Shape `json:"zones,omitempty"`
	Lines  []version1Shape `json:"lines,omitempty"`
}

type version1Shape struct {
	Name   string      `json:"name"`
	Points [][]float64 `json:"points"`
}

// version1PreRoll is the least time, in seconds, by which its clips begin before their first event.
const version1PreRoll = 2

// importVersion1 fills a new database. It gets only the default settings if the folder is new too.
func (s *Store) importVersion1(tx *sql.Tx) error {
	cameras, hasCameras, err := readVersion1[version1Camera](filepath.Join(s.folder, "settings.json"))
	if err != nil {
		return err
	}
	events, hasEvents, err := readVersion1[Event](filepath.Join(s.folder, "events.json"))
	if err != nil {
		return err
	}
	settings := defaultSettings()
	if hasCameras || hasEvents {
		settings.KeepDays = 0 // nothing is deleted that its user has not asked to
		settings.HasHadCamera = true
	}
	if err := saveSettings(tx, settings); err != nil {
		return err
	}

	var converted []Camera
	for _, old := range cameras {
		if !IsID(old.ID) || slices.ContainsFunc(converted, func(c Camera) bool { return c.ID == old.ID }) {
			return fmt.Errorf("settings.json is damaged; mend or remove it: the id %q is bad, or used twice", old.ID)
		}
		c := old.convert(converted)
		converted = append(converted, c)
		if err := saveCamera(tx, c); err != nil {
			return err
		}
	}
	slices.Reverse(events) // the file has the newest first
	for i := range events {
		e := &events[i]
		if !IsID(e.ID) || !IsID(e.Camera) {
			return fmt.Errorf("events.json is damaged; mend or remove it: %q or %q is no id", e.ID, e.Camera)
		}
		e.Shape = shapeOfVersion1Event(*e, converted)
		e.ClipAt = e.Offset + version1PreRoll
	}
	return insertEvents(tx, events)
}

func (old version1Camera) convert(others []Camera) Camera {
	c := NewCamera(old.Name, others)
	c.ID = old.ID
	c.Source = old.Source
	c.Argument = DigestOf(old.Source) // as it may have come from the command line
	c.MaxRate = 0                     // it has looked at every frame
	add := func(kind Kind, shapes []version1Shape) {
		for _, s := range shapes {
			shape := Shape{ID: NewID(), Kind: kind, Since: time.Now(), Drawing: Drawing{Name: s.Name, Points: s.Points}}
			c.Shapes = append(c.Shapes, shape.WithDirections())
		}
	}
	add(Zone, old.Zones)
	add(Line, old.Lines)
	return c
}

// shapeOfVersion1Event returns the id of the shape that an event names, or "" if that has been deleted.
func shapeOfVersion1Event(e Event, cameras []Camera) string {
	for _, c := range cameras {
		for _, shape := range c.Shapes {
			isNamed := shape.Kind == Zone && shape.Name == e.Zone || shape.Kind == Line && shape.Name == e.Line
			if c.ID == e.Camera && isNamed {
				return shape.ID
			}
		}
	}
	return ""
}

func readVersion1[T any](path string) (items []T, exists bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	const damaged = "%s is damaged; mend or remove it: %w"
	var file struct {
		Version int             `json:"version"`
		Items   json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, true, fmt.Errorf(damaged, path, err)
	}
	if file.Version != 1 {
		return nil, true, fmt.Errorf("%s: %w", path, errNewerFormat(file.Version, 1))
	}
	if err := json.Unmarshal(file.Items, &items); err != nil {
		return nil, true, fmt.Errorf(damaged, path, err)
	}
	return items, true, nil
}
