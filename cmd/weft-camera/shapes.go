package main

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// This file has the changes to a camera's shapes.

// A newShape has an id that the page has made up, so that to send it twice is to add it once.
type newShape struct {
	ID   string     `json:"id"`
	Kind store.Kind `json:"kind"`
	store.Drawing
}

func (a *app) addShape(camera string, drawn newShape) error {
	if !store.IsID(drawn.ID) {
		return refuse("a shape's id must be 1 to 32 small letters and digits")
	}
	if drawn.Kind != store.Line && drawn.Kind != store.Zone && drawn.Kind != store.Mask {
		return refuse(`a shape's kind must be "line", "zone" or "mask"`)
	}
	return a.changeCamera(camera, func(c store.Camera) (store.Camera, error) {
		if _, isAdded := c.Shape(drawn.ID); isAdded {
			return c, nil
		}
		for _, other := range a.savedCameras() {
			if _, isTaken := other.Shape(drawn.ID); isTaken {
				return c, refuse("a shape of %s has that id", other.Name)
			}
		}
		shape := store.Shape{ID: drawn.ID, Kind: drawn.Kind, Since: time.Now(), Drawing: drawn.Drawing}
		shape.Name = strings.TrimSpace(shape.Name)
		return c.WithShape(shape.WithDirections()), nil
	})
}

func (a *app) changeShape(camera, id string, edit func(*store.Shape) error) error {
	return a.changeCamera(camera, func(c store.Camera) (store.Camera, error) {
		shape, exists := c.Shape(id)
		if !exists {
			return c, errNoShape
		}
		err := edit(&shape)
		return c.WithShape(shape), err
	})
}

// patchShape takes a JSON merge patch of its drawing.
func (a *app) patchShape(camera, id string, patch []byte) error {
	return a.changeShape(camera, id, func(s *store.Shape) error {
		if s.IsDeleted() {
			return errNoShape
		}
		patched, err := merge(s.Drawing, patch)
		patched.Name = strings.TrimSpace(patched.Name)
		*s = s.Redrawn(patched)
		return err
	})
}

func (a *app) deleteShape(camera, id string) error {
	return a.changeShape(camera, id, func(s *store.Shape) error {
		if !s.IsDeleted() {
			s.Deleted = time.Now()
		}
		return nil
	})
}

func (a *app) restoreShape(camera, id string) error {
	return a.changeShape(camera, id, func(s *store.Shape) error {
		s.Deleted = time.Time{}
		return nil
	})
}

// shapeLists are all of a camera's zones and lines.
type shapeLists struct {
	Zones []store.Drawing `json:"zones"`
	Lines []store.Drawing `json:"lines"`
}

// replaceShapes deletes the zones and lines that are not listed. One whose name stays keeps its history, and each rule
// that the list does not mention.
func (a *app) replaceShapes(camera string, lists shapeLists) error {
	return a.changeCamera(camera, func(old store.Camera) (c store.Camera, err error) {
		c = old
		for _, s := range old.ShapesOf(store.Zone, store.Line) {
			s.Deleted = time.Now()
			c = c.WithShape(s)
		}
		c, err = withListed(c, store.Zone, lists.Zones, old.ShapesOf(store.Zone))
		if err != nil {
			return c, err
		}
		return withListed(c, store.Line, lists.Lines, old.ShapesOf(store.Line))
	})
}

// withListed adds shapes of one kind to a camera. Each takes the place of the earlier one that has its name.
func withListed(c store.Camera, kind store.Kind, list []store.Drawing, earlier []store.Shape) (store.Camera, error) {
	for _, drawing := range list {
		shape := store.Shape{ID: store.NewID(), Kind: kind, Since: time.Now()}
		if at := slices.IndexFunc(earlier, func(s store.Shape) bool { return s.Name == drawing.Name }); at >= 0 {
			shape = earlier[at]
			earlier = slices.Delete(earlier, at, at+1)
		}
		patch, _ := json.Marshal(drawing) // which leaves out the rules that are unset
		merged, err := merge(shape.Drawing, patch)
		if err != nil {
			return c, err
		}
		c = c.WithShape(shape.Redrawn(merged))
	}
	return c, nil
}
