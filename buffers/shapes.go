package buffers

// Shapes is what zones attaches to each frame, for others to draw: the zones and lines that apply to its source.
// Frames share it, so it must not be changed.
type Shapes []Shape

// A Shape is a polygon, or a line between two points.
type Shape struct {
	Name string `json:"name"`
	// Points are x and y, in fractions of the upright frame.
	Points [][2]float64 `json:"points"`
	Line   bool         `json:"line,omitempty"`
	// Ignore marks a zone that removes what stands in it.
	Ignore bool `json:"ignore,omitempty"`
	// Directions is the names that a line's counts have, if it gives them any.
	Directions Directions `json:"directions,omitzero"`
}

// Directions names the two ways across a line, by the side on which an object ends. The sides are as seen from the
// line's first point towards its second.
type Directions struct {
	Left  string `json:"left"`
	Right string `json:"right"`
}
