package store

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
)

// A Kind is what a shape is for.
type Kind string

// The kinds of shape. A mask is blacked out of the picture.
const (
	Line Kind = "line"
	Zone Kind = "zone"
	Mask Kind = "mask"
)

// A Shape is drawn on a camera's picture. Its events and counts go by its id, so it can be renamed and moved.
type Shape struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Since is when it was first drawn.
	Since time.Time `json:"since"`
	// Deleted is when it was, if it is. It is kept for its history, and so that it can be restored.
	Deleted time.Time `json:"deleted,omitzero"`
	Drawing
}

// A Drawing is what users can change of a shape. The rules are those of the element zones.
type Drawing struct {
	Name       string             `json:"name"`
	Points     [][]float64        `json:"points"`
	Classes    []string           `json:"classes,omitempty"`
	Directions buffers.Directions `json:"directions,omitzero"`
	// OneWay is "left" or "right", whatever the directions are called.
	OneWay    string   `json:"one_way,omitempty"`
	MaxDwell  *float64 `json:"max_dwell,omitempty"`
	MaxInside *int     `json:"max_inside,omitempty"`
}

// IsDeleted reports whether the shape is kept only for its history.
func (s Shape) IsDeleted() bool { return !s.Deleted.IsZero() }

// DirectionTo returns what a line calls the side "left" or "right". It returns any other text as it is.
func (d Drawing) DirectionTo(side string) string {
	switch side {
	case "left":
		return cmp.Or(d.Directions.Left, side)
	case "right":
		return cmp.Or(d.Directions.Right, side)
	}
	return side
}

// WithDirections returns the shape with a name for each direction, if it is a line. One that has none is named for
// the way that it goes on the screen, so that nobody takes the side "left" for the left of the picture.
func (s Shape) WithDirections() Shape {
	s.Directions.Left = strings.TrimSpace(s.Directions.Left)
	s.Directions.Right = strings.TrimSpace(s.Directions.Right)
	if s.Kind == Line && len(s.Points) == 2 && len(s.Points[0]) == 2 && len(s.Points[1]) == 2 {
		from, to := s.Points[0], s.Points[1]
		s.Directions.Left = cmp.Or(s.Directions.Left, wayToTheLeft(from, to))
		s.Directions.Right = cmp.Or(s.Directions.Right, wayToTheLeft(to, from))
	}
	return s
}

// Redrawn returns the shape with another drawing. Directions that were named for the way that they went are named
// anew, unless the drawing renames them.
func (s Shape) Redrawn(d Drawing) Shape {
	unnamed := s
	unnamed.Directions = buffers.Directions{}
	if d.Directions == s.Directions && s.Directions == unnamed.WithDirections().Directions {
		d.Directions = buffers.Directions{}
	}
	s.Drawing = d
	return s.WithDirections()
}

// wayToTheLeft names the way across a line to its left side, as seen from one point towards another.
func wayToTheLeft(from, to []float64) string {
	across, down := to[0]-from[0], to[1]-from[1]
	switch {
	case across > math.Abs(down):
		return "up"
	case across < -math.Abs(down):
		return "down"
	case down > 0:
		return "rightward"
	}
	return "leftward"
}
