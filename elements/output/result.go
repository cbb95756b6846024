package output

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/weft/weft/buffers"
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
	Segments []segment `json:"segments,omitempty"`
}

// keyedResults is [buffers.Results] under the keys of a line. One is converted to the other, so a field that is added
// there does not compile until it has a key here.
type keyedResults struct {
	Detections []buffers.Detection       `json:"-"` // the line has them with their segments
	Ignored    []buffers.Detection       `json:"-"`
	Sought     []string                  `json:"-"`
	Classes    []buffers.Class           `json:"classes,omitempty"`
	Mask       *buffers.Mask             `json:"-"` // the line has its segments
	Saliency   *buffers.Heatmap          `json:"-"`
	Events     []buffers.Event           `json:"events,omitempty"`
	Counts     map[string]map[string]int `json:"counts,omitempty"`
}

type detection struct {
	buffers.Detection
	Segments []segment `json:"segments,omitempty"`
}

// A segment is one class of a mask, and the share of the mask that it covers.
type segment struct {
	Label string  `json:"label"`
	Class int     `json:"class"`
	Area  float64 `json:"area"`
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
		PTS:          round(b.PTS.Seconds(), 1e6),
		Damaged:      b.Flags.Has(buffers.Damaged),
		Repeated:     b.Flags.Has(buffers.Repeated),
		keyedResults: keyedResults(own),
		Segments:     segmentsOf(b.Mask),
	}
	roundClasses(r.Classes)
	if !b.Time.IsZero() {
		r.Time = b.Time.UTC().Format(rfc3339Milli)
	}
	for i := range r.Events {
		e := &r.Events[i]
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
		d.Score = round(d.Score, 1e4)
		roundClasses(d.Classes)
		d.Box.X, d.Box.Width = roundSpan(d.Box.X, d.Box.Width)
		d.Box.Y, d.Box.Height = roundSpan(d.Box.Y, d.Box.Height)
		for k, p := range d.Keypoints {
			d.Keypoints[k] = buffers.Point{X: round(p.X, 100), Y: round(p.Y, 100)}
		}
		r.Detections[i] = detection{d, segmentsOf(d.Mask)}
	}
	return r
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

// segmentsOf returns the classes in a mask, but for the background, largest first.
func segmentsOf(mask *buffers.Mask) (segments []segment) {
	if mask == nil {
		return nil
	}
	var cells [256]int
	for _, class := range mask.Classes {
		cells[class]++
	}
	for class, count := range cells {
		if class == 0 || count == 0 {
			continue
		}
		label := strconv.Itoa(class)
		if class < len(mask.Labels) {
			label = mask.Labels[class]
		}
		share := float64(count) / float64(len(mask.Classes))
		segments = append(segments, segment{Label: label, Class: class, Area: round(share, 1e6)})
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(b.Area, a.Area) })
	return segments
}

func roundClasses(classes []buffers.Class) {
	for i, c := range classes {
		classes[i].Score = round(c.Score, 1e4)
	}
}

func roundSeconds(seconds *float64) *float64 {
	if seconds == nil {
		return nil
	}
	return new(round(*seconds, 1e6))
}

// roundSpan rounds the two edges rather than the size, so that a box inside the frame stays inside.
func roundSpan(start, size float32) (float32, float32) {
	from := round(start, 100)
	to := round(start+size, 100)
	return from, max(round(to-from, 100), 0)
}

// round returns the nearest multiple of 1/parts. JSON has no NaN or infinity, so they become 0, as does -0.
func round[F float32 | float64](x F, parts float64) F {
	rounded := math.Round(float64(x)*parts) / parts
	if rounded == 0 || math.IsNaN(rounded) || math.IsInf(rounded, 0) {
		return 0
	}
	return F(rounded)
}
