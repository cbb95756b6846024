package shm

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft/weft/buffers"
)

// A description is all of a buffer that crosses, apart from its bytes.
type description struct {
	Caps               string
	Source, File       string
	Frame              int64
	PTS, DTS, Duration time.Duration
	Time               time.Time `json:",omitzero"`
	Flags              buffers.Flags
	buffers.Results
	// Masks are those of the detections, whose JSON leaves them out, by their place.
	Masks  map[int]*buffers.Mask `json:",omitempty"`
	Shapes buffers.Shapes        `json:",omitempty"`
}

func describe(b *buffers.Buffer, caps string) description {
	d := description{
		Caps: caps, Source: b.Source, File: b.File, Frame: b.Frame, PTS: b.PTS, DTS: b.DTS, Duration: b.Duration,
		Time: b.Time, Flags: b.Flags, Results: b.Results, Masks: map[int]*buffers.Mask{},
	}
	d.Shapes, _ = buffers.Attached[buffers.Shapes](b)
	for i, detection := range b.Detections {
		if detection.Mask != nil {
			d.Masks[i] = detection.Mask
		}
	}
	return d
}

// fill gives a buffer its metadata, once that is known to be safe to draw.
func (d *description) fill(b *buffers.Buffer) error {
	err := checkMask(d.Mask)
	if heat := d.Saliency; heat != nil {
		err = cmp.Or(err, checkGrid("heatmap", heat.Width, heat.Height, heat.Heat))
	}
	for i, mask := range d.Masks {
		if i < 0 || i >= len(d.Detections) {
			return fmt.Errorf("it has a mask for detection %d, of %d", i, len(d.Detections))
		}
		d.Detections[i].Mask, err = mask, cmp.Or(err, checkMask(mask))
	}
	for _, shape := range d.Shapes {
		if len(shape.Points) < 2 {
			return fmt.Errorf("its zone or line %.80q has %d points", shape.Name, len(shape.Points))
		}
	}
	b.Meta = buffers.Meta{
		Source: d.Source, File: d.File, Frame: d.Frame, PTS: d.PTS, DTS: d.DTS, Duration: d.Duration,
		Time: d.Time, Flags: d.Flags, Results: d.Results,
	}
	if d.Shapes != nil {
		buffers.Attach(b, d.Shapes)
	}
	return err
}

func checkMask(m *buffers.Mask) error {
	if m == nil {
		return nil
	}
	return checkGrid("mask", m.Width, m.Height, m.Classes)
}

func checkGrid(kind string, width, height int, cells []uint8) error {
	if width < 1 || height < 1 || len(cells)%width != 0 || len(cells)/width != height {
		return fmt.Errorf("its %s of %dx%d has %d cells", kind, width, height, len(cells))
	}
	return nil
}

// A spelling is the latest format and its caps, since going from one to the other is slow.
type spelling struct {
	format buffers.Format
	caps   string
}

func (s *spelling) capsOf(f buffers.Format) string {
	if f != s.format {
		*s = spelling{f, f.String()}
	}
	return s.caps
}

func (s *spelling) formatOf(text string) (buffers.Format, error) {
	if text != s.caps {
		caps, err := buffers.ParseCaps(text)
		if err != nil {
			return buffers.Format{}, err
		}
		*s = spelling{caps.Fixate(buffers.Format{}), text}
	}
	if s.format.Media == "" {
		return s.format, fmt.Errorf("its caps %.80q name no format", text)
	}
	return s.format, nil
}
