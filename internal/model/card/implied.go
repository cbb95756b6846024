package card

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// Implied returns the card that a model's own metadata amounts to. What that does not settle is left empty.
func Implied(m *graph.Model) (*Card, error) {
	metadata, err := m.Metadata()
	if err != nil {
		return nil, fmt.Errorf("reading its metadata: %w", err)
	}
	export, err := findExport(metadata)
	if err != nil {
		return nil, fmt.Errorf("reading its metadata: %w", err)
	}
	var c *Card
	if export != nil {
		c = export.card(m)
	} else {
		c, err = described(m, metadata)
	}
	if err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("reading its metadata: %w", err)
	}
	// TFLite Model Maker gives a detector of one class a second, which it neither trains nor names.
	if len(c.Labels.Names) == 1 && m.Classes == 2 {
		c.Labels.Names = append(c.Labels.Names, "")
	}
	if err := c.FitLabels(m); err != nil {
		return nil, fmt.Errorf("reading its metadata: %w", err)
	}
	return c, nil
}

// described is the card of TFLite's own metadata.
func described(m *graph.Model, metadata graph.Metadata) (c *Card, err error) {
	c = &Card{}
	if len(m.Inputs) == 1 && len(metadata.Inputs) == 1 {
		if channels := metadata.Inputs[0].Channels; channels > 1 {
			return nil, fmt.Errorf("its metadata asks for sound of %d channels, and only one is supported", channels)
		}
		c.Input = describedInput(m.Inputs[0], metadata.Inputs[0])
	}
	if len(metadata.Outputs) != len(m.Outputs) {
		return c, nil
	}
	for _, output := range metadata.Outputs {
		if output.Calibrated {
			return nil, fmt.Errorf("its metadata asks to calibrate the scores in %.40q, which is not supported",
				output.Name)
		}
		if output.Threshold != nil {
			c.Threshold = output.Threshold
		}
		if output.Labels != "" && c.Labels.Names == nil {
			err = c.Labels.unpack(metadata.Files, output.Labels)
			if err != nil {
				return nil, err
			}
		}
	}
	if len(m.Outputs) == 1 && m.Outputs[0].Rank() == 2 && m.Outputs[0].Shape[1] == len(c.Labels.Names) {
		c.Head.Type = "classes"
	} else if len(m.Outputs) == 4 {
		c.Head = describedDetector(metadata.Outputs)
	}
	return c, nil
}

func describedInput(port graph.Port, m graph.Meaning) Input {
	if m.Rate > 0 {
		return describedSound(port, m.Rate)
	}
	in := Input{Color: m.Color}
	if hasOpenSize(port) {
		in.Width, in.Height = m.Width, m.Height
	}
	switch {
	case port.DType == array.Uint8, port.DType.IsInteger() && port.Scale == 0:
		// The schema has normalising and quantising cancel out, and Google's runtimes do neither.
	case len(m.Mean) > 0 && len(m.Std) > 0:
		in.Mean, in.Std = m.Mean, m.Std
	case !port.DType.IsInteger():
		in.Color = "" // a colour alone would imply a scale
	}
	return in
}

// describedSound has windows overlap by half. A short sound that the edge of one cuts in two is then whole in the next.
func describedSound(port graph.Port, rate int) Input {
	in := Input{Rate: rate}
	if port.Rank() > 0 && slices.Max(port.Shape) > 1 {
		in.Window = slices.Max(port.Shape)
		in.Overlap = in.Window / 2
	}
	return in
}

func hasOpenSize(picture graph.Port) bool {
	return picture.Rank() > 0 && slices.Contains(picture.Shape[1:], array.Open)
}

// describedDetector finds the outputs of TFLite_Detection_PostProcess, by the names that Google's metadata writers
// give them.
func describedDetector(outputs []graph.Meaning) Head {
	find := func(names ...string) *int {
		for i, output := range outputs {
			if slices.Contains(names, output.Name) {
				return &i
			}
		}
		return nil
	}
	h := Head{
		Type: "postprocessed", Boxes: find("location", "locations"), Classes: find("category", "classes"),
		Scores: find("score", "scores"), Count: find("number of detections"), Units: "fractions",
	}
	if slices.Contains([]*int{h.Boxes, h.Classes, h.Scores, h.Count}, nil) {
		return Head{}
	}
	boxes := outputs[*h.Boxes]
	if boxes.InPixels {
		h.Units = "pixels"
	}
	switch {
	case slices.Equal(boxes.Edges, []int{0, 1, 2, 3}):
		h.Order = "xy"
	case slices.Equal(boxes.Edges, []int{1, 0, 3, 2}):
		h.Order = "yx"
	default:
		return Head{}
	}
	return h
}

// unpack reads the labels from one of the files that are packed in a model.
func (l *Labels) unpack(files []graph.File, name string) error {
	i := slices.IndexFunc(files, func(f graph.File) bool { return f.Name == name })
	if i < 0 {
		return fmt.Errorf("its metadata names the labels %.80q, which are not packed in it", name)
	}
	err := l.parse(strings.TrimPrefix(files[i].Text, "\ufeff"))
	if err != nil {
		return fmt.Errorf("its labels %.80q: %w", name, err)
	}
	return nil
}
