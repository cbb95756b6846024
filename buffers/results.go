package buffers

import "slices"

// Results is what elements have found in a buffer. The zero value is none.
type Results struct {
	// Detections is what nms found, best first.
	Detections []Detection
	// Ignored is what nms found and is not reported: it stands in an ignore zone, or is past max-detections.
	// Only redact reads it.
	Ignored []Detection `json:",omitempty"`
	// Sought is the labels that detectors have looked for in the frame, or [AnyLabel]. It is nil if none has looked.
	// Buffers share it, so it must not be changed in place.
	Sought []string `json:",omitempty"`
	// Classes is what classify made of the whole frame, best first for each model.
	Classes []Class
	// Mask is what segment made of the whole frame, or nil.
	Mask *Mask
	// Saliency is how much each part of the frame drove the results, as the element of that name found, or nil.
	Saliency *Heatmap
	// Events is what happened at this buffer.
	Events []Event
	// Counts is, for each line or zone, its counts since the start: "left" and "right", or "inside".
	// Buffers share it, so it must not be changed.
	Counts map[string]map[string]int
}

// AnyLabel stands in [Results.Sought] for all the labels that a detector has.
const AnyLabel = "*"

// Clone returns results that can be changed without changing these.
func (r Results) Clone() Results {
	r.Detections = cloneDetections(r.Detections)
	r.Ignored = cloneDetections(r.Ignored)
	r.Classes = slices.Clone(r.Classes)
	r.Events = slices.Clone(r.Events)
	return r
}

func cloneDetections(all []Detection) []Detection {
	all = slices.Clone(all)
	for i, d := range all {
		all[i] = d.clone()
	}
	return all
}

func (d Detection) clone() Detection {
	d.Keypoints = slices.Clone(d.Keypoints)
	d.Zones = slices.Clone(d.Zones)
	d.Classes = slices.Clone(d.Classes)
	return d
}

// A Detection is an object found in a frame.
type Detection struct {
	Label string  `json:"label"`
	Class int     `json:"class"`
	Score float32 `json:"score"`
	Box   Box     `json:"box"`
	// Track is the object's identity within its source, from 1, or 0 if it has none.
	Track int `json:"track,omitempty"`
	// Zones names those that it stands in.
	Zones []string `json:"zones,omitempty"`
	// Classes and Mask are what classify and segment made of the object's own crop.
	Classes []Class `json:"classes,omitempty"`
	Mask    *Mask   `json:"-"`
	// Keypoints are the landmarks that some models give, in their order.
	// Unlike the box, they may lie outside the frame.
	Keypoints []Point `json:"keypoints,omitempty"`
}

// A Class is one answer of a classifier.
type Class struct {
	Label string  `json:"label"`
	Class int     `json:"class"`
	Score float32 `json:"score"`
	// Model is the name of the model's file, without its folder and extension.
	Model string `json:"model"`
}

// A Mask gives a class to each cell of a grid. Buffers share it, so it must not be changed.
type Mask struct {
	// Box is the part of the frame that the grid covers.
	Box           Box
	Width, Height int
	// Classes holds the cells, row after row. Class 0 is the background.
	Classes []uint8
	// Labels names each class.
	Labels []string
}

// A Heatmap is a grid over the whole upright frame. Buffers share it, so it must not be changed.
type Heatmap struct {
	Width, Height int
	// Heat holds the cells, row after row, from 0 for cold to 255 for hot.
	Heat []uint8
}

// An Event is something that happened. Its type says which other fields apply.
type Event struct {
	// Type is "enter" or "exit" (Zone, Track, Label, and on exit Dwell), "cross" (Line, Direction, Track, Label),
	// "speech" (Start, End), or "clip" (File).
	Type      string `json:"type"`
	Zone      string `json:"zone,omitempty"`
	Line      string `json:"line,omitempty"`
	Direction string `json:"direction,omitempty"`
	Track     int    `json:"track,omitempty"`
	Label     string `json:"label,omitempty"`
	// Dwell, Start and End are in seconds.
	Dwell *float64 `json:"dwell,omitempty"`
	Start *float64 `json:"start,omitempty"`
	End   *float64 `json:"end,omitempty"`
	File  string   `json:"file,omitempty"`
}

// A Point is a place in pixels of the upright frame.
type Point struct {
	X float32 `json:"x"`
	Y float32 `json:"y"`
}

// A Box is a rectangle in pixels of the upright frame.
type Box struct {
	X      float32 `json:"x"`
	Y      float32 `json:"y"`
	Width  float32 `json:"width"`
	Height float32 `json:"height"`
}
