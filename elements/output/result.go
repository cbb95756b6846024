package output

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rounding"
	"github.com/weft/weft/pipeline"
)

// resultCaps is the buffers that have a result.
var resultCaps = buffers.MustParseCaps(buffers.RawVideo + "; " + buffers.RawAudio)

// A result is what users read of one frame, or of some sound, which has no size and no detections.
type result struct {
	Source     string      `json:"source"`
	File       string      `json:"file,omitempty"`
	Attempt    int64       `json:"attempt,omitempty"`
	Frame      int64       `json:"frame"`
	PTS        float64     `json:"pts"`
	Time       string      `json:"time,omitempty"`
	Width      int         `json:"width,omitempty"`
	Height     int         `json:"height,omitempty"`
	Damaged    bool        `json:"damaged,omitempty"`
	Repeated   bool        `json:"repeated,omitempty"`
	Detections []detection `json:"detections,omitzero"`
	keyedResults
	Segments []buffers.Segment `json:"segments,omitempty"`
	reading
}

// keyedResults is [buffers.Results] under the keys of a line. One is converted to the other, so a field that is added
// there does not compile until it has a key here.
type keyedResults struct {
	Detections []buffers.Detection       `json:"-"` // the line has them in a form of its own
	Ignored    []buffers.Detection       `json:"-"`
	Sought     []string                  `json:"-"`
	Classes    []buffers.Class           `json:"classes,omitempty"`
	Mask       *buffers.Mask             `json:"-"` // the line has its segments
	Saliency   *buffers.Heatmap          `json:"-"`
	Text       *buffers.Text             `json:"-"` // the line has it as a reading
	Embedding  []float32                 `json:"embedding,omitempty"`
	Attributes buffers.Attributes        `json:"attributes,omitempty"`
	Events     []buffers.Event           `json:"events,omitempty"`
	Counts     map[string]map[string]int `json:"counts,omitempty"`

	CountsByClass map[string]map[string]map[string]int `json:"counts_by_class,omitempty"`
	CountsSince   map[string]buffers.Since             `json:"counts_since,omitempty"`
}

// A reading is a [buffers.Text] as two keys. Both are absent if no reader has looked.
type reading struct {
	Content   *string  `json:"text,omitempty"`
	TextScore *float32 `json:"text_score,omitempty"`
}

func readingOf(text *buffers.Text) reading {
	if text == nil {
		return reading{}
	}
	return reading{Content: new(text.Content), TextScore: new(rounding.Score(text.Score))}
}

// replay is the reverse of readingOf.
func (r reading) replay() *buffers.Text {
	if r.Content == nil {
		return nil
	}
	return &buffers.Text{Content: *r.Content, Score: *cmp.Or(r.TextScore, new(float32))}
}

// rfc3339Milli has a fixed width, so that times sort as text.
const rfc3339Milli = "2006-01-02T15:04:05.000Z07:00"

// resultOf returns a buffer's result, which may outlive it.
func resultOf(b *buffers.Buffer) result {
	own := b.Clone()
	r := result{
		Source:       b.Source,
		File:         b.File,
		Frame:        b.Frame,
		PTS:          rounding.To(b.PTS.Seconds(), 1e6),
		Damaged:      b.Flags.Has(buffers.Damaged),
		Repeated:     b.Flags.Has(buffers.Repeated),
		keyedResults: keyedResults(own),
		Segments:     segmentsOf(b.Mask),
		reading:      readingOf(b.Text),
	}
	r.Embedding = roundEmbedding(r.Embedding)
	roundClasses(r.Classes)
	if !b.Time.IsZero() {
		r.Time = b.Time.UTC().Format(rfc3339Milli)
	}
	for i := range r.Events {
		e := &r.Events[i]
		e.Box = rounding.Box(e.Box)
		e.Score = rounding.Score(e.Score)
		e.Dwell = roundSeconds(e.Dwell)
		e.Start = roundSeconds(e.Start)
		e.End = roundSeconds(e.End)
	}
	if b.Format.Media == buffers.RawAudio {
		return r
	}
	r.Width, r.Height = b.Format.Upright()
	r.Detections = make([]detection, len(b.Detections))
	for i, d := range own.Detections {
		r.Detections[i] = detectionOf(d, r.Width, r.Height)
	}
	return r
}

// dropEmbeddings removes those of the frame and its detections, which are large.
func (r *result) dropEmbeddings() {
	r.Embedding = nil
	for i := range r.Detections {
		r.Detections[i].Embedding = nil
	}
}

// A replayedAttempt is the attempt of a result that jsonsrc has read.
type replayedAttempt int64

// deliveredResult is resultOf, with the attempt of a fleet's pipeline.
func deliveredResult(h *pipeline.Host, b *buffers.Buffer) result {
	r := resultOf(b)
	replayed, _ := buffers.Attached[replayedAttempt](b)
	r.Attempt = cmp.Or(attemptOf(h.Context()), int64(replayed))
	return r
}

func segmentsOf(mask *buffers.Mask) []buffers.Segment {
	segments := mask.Segments()
	for i, s := range segments {
		segments[i].Area = rounding.To(s.Area, 1e6)
	}
	return segments
}

// maskOf returns the mask without cells that stands for some segments, or nil for none.
func maskOf(segments []buffers.Segment) *buffers.Mask {
	if len(segments) == 0 {
		return nil
	}
	return &buffers.Mask{Summary: segments}
}

// roundEmbedding returns a copy, since buffers share the vector.
func roundEmbedding(vector []float32) []float32 {
	rounded := slices.Clone(vector)
	for i, x := range vector {
		rounded[i] = rounding.To(x, 1e6)
	}
	return rounded
}

func roundClasses(classes []buffers.Class) {
	for i, c := range classes {
		classes[i].Score = rounding.Score(c.Score)
	}
}

func roundSeconds(seconds *float64) *float64 {
	if seconds == nil {
		return nil
	}
	return new(rounding.To(*seconds, 1e6))
}
