package store

import (
	"cmp"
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
