package buffers

import (
	"slices"
	"time"
)

// Results is what elements have found in a buffer. The zero value is none.
type Results struct {
	// Detections is what nms found, best first.
	Detections []Detection
	// Ignored is what nms found and is not reported: it stands in an ignore zone, is past max-detections, or has a
	// label that its track has outvoted. Only redact reads it.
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
	// Text is what readtext read in the whole frame, or nil.
	Text *Text `json:",omitempty"`
	// Embedding is what embed made of the whole frame: a vector of length 1, or nil.
	// Buffers share it, so it must not be changed.
	Embedding []float32 `json:",omitempty"`
	// Attributes is what your own elements say of the frame.
	Attributes Attributes `json:",omitempty"`
	// Events is what happened at this buffer.
	Events []Event
	// Counts is, for each line, its crossings in each direction, which is "left" or "right" unless the line names them.
	// For each zone it is those "inside". Buffers share it and the next two, so they must not be changed.
	Counts map[string]map[string]int
	// CountsByClass is Counts for each label: by line or zone, then by label, then by direction or "inside".
	CountsByClass map[string]map[string]map[string]int `json:",omitempty"`
	// CountsSince is when each line or zone began to count.
	CountsSince map[string]Since `json:",omitempty"`
}

// Since is when a count began. It has a Time if there is a clock, and otherwise a PTS.
type Since struct {
	Time time.Time `json:"time,omitzero"`
	// PTS is the place in the file, in seconds.
	PTS *float64 `json:"pts,omitempty"`
}

// OnlyCounts returns results that have these counts, and nothing else.
func (r Results) OnlyCounts() Results {
	return Results{Counts: r.Counts, CountsByClass: r.CountsByClass, CountsSince: r.CountsSince}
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

// Text is what was read in a picture. Buffers share it, so it must not be changed.
type Text struct {
	// Content is empty if there was nothing to read.
	Content string
	// Score is the mean probability of its characters.
	Score float32
}

// A Class is one answer of a classifier.
type Class struct {
	Label string  `json:"label"`
	Class int     `json:"class"`
	Score float32 `json:"score"`
	// Model is the name of the model's file, without its folder and extension.
	Model string `json:"model"`
}

// A Heatmap is a grid over the whole upright frame. Buffers share it, so it must not be changed.
type Heatmap struct {
	Width, Height int
	// Heat holds the cells, row after row, from 0 for cold to 255 for hot.
	Heat []uint8
}

// An Event is something that happened. Its type says which other fields apply:
//
//	enter             Zone, Track, Label, Box
//	exit, loiter      Zone, Track, Label, Box, Dwell
//	crowd             Zone, Inside, Box
//	unwatched         Zone, Inside
//	cross, wrong_way  Line, Direction, Track, Label, Box
//	speech            Start, End, and Text if it was transcribed
//	sound             Label, Score, Start, End, Ongoing
//	clip              File
//
// An element of your own may add events of any other type.
type Event struct {
	Type      string `json:"type"`
	Zone      string `json:"zone,omitempty"`
	Line      string `json:"line,omitempty"`
	Direction string `json:"direction,omitempty"`
	Track     int    `json:"track,omitempty"`
	Label     string `json:"label,omitempty"`
	// Score is the highest that the label had.
	Score float32 `json:"score,omitempty"`
	// Text is what was said.
	Text string `json:"text,omitempty"`
	// Box is where the object was last seen. For a crowd, it is the least box around them all.
	Box Box `json:"box,omitzero"`
	// Inside is how many are in the zone.
	Inside int `json:"inside,omitempty"`
	// Dwell, Start and End are in seconds.
	Dwell *float64 `json:"dwell,omitempty"`
	Start *float64 `json:"start,omitempty"`
	End   *float64 `json:"end,omitempty"`
	File  string   `json:"file,omitempty"`
	// Ongoing says that the sound has not ended. End is then how far it has come, and an event with the same Label and
	// Start will follow.
	Ongoing bool `json:"ongoing,omitempty"`
}
