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
}
