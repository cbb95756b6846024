package card

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An export is what Ultralytics' exporters record. That of YOLOv5 gives only the names and the stride.
type export struct {
	task     string
	names    []string
	size     [2]int // height, width
	channels int
	endToEnd *bool // nil from exporters older than the key
	isDETR   bool
	units    string // of the boxes
}

// findExport reads Ultralytics' metadata. It returns nil for a model from anywhere else.
//
// An ONNX export has a property for each key. A TFLite export packs one file, with the same keys in a dictionary.
func findExport(m graph.Metadata) (*export, error) {
	if len(m.Files) > 0 {
		return parseExport(packedProperties(m.Files[0].Text), "fractions")
	}
	return parseExport(m.Properties, "pixels")
}

func parseExport(properties map[string]string, units string) (*export, error) {
	hasStrideOrTask := properties["stride"] != "" || properties["task"] != ""
	if properties["names"] == "" || !hasStrideOrTask {
		return nil, nil
	}
	// A description reads like "Ultralytics rtdetr-l model trained on coco.yaml".
	architecture, _, _ := strings.Cut(properties["description"], " trained on")
	e := &export{
		task:   properties["task"],
		isDETR: strings.Contains(strings.ToLower(properties["head"]+architecture), "detr"),
		units:  units,
	}
	var args struct{ NMS bool }
	fields := []struct {
		key  string
		into any
	}{
		{"names", (*classNames)(&e.names)},
		{"imgsz", &e.size},
		{"channels", &e.channels},
		{"end2end", &e.endToEnd},
		{"args", &args},
	}
	for _, field := range fields {
		text := properties[field.key]
		if text == "" {
			continue
		}
		if err := unmarshalLiteral(text, field.into); err != nil {
			return nil, fmt.Errorf("%s cannot be %.40q", field.key, text)
		}
	}
	if args.NMS {
		e.endToEnd = new(true)
	}
	return e, nil
}

// packedProperties turns the dictionary that a TFLite export packs into the properties that an ONNX export has.
// It returns nil for any other file, such as a list of labels.
func packedProperties(text string) map[string]string {
	var values map[string]json.RawMessage
	if err := unmarshalLiteral(text, &values); err != nil {
		return nil
	}
	properties := map[string]string{}
	for key, value := range values {
		text := string(value)
		_ = json.Unmarshal(value, &text) // only a string changes: it loses its quotes
		properties[key] = text
	}
	return properties
}

// classNames is a list, or a dictionary by number.
type classNames []string

func (n *classNames) UnmarshalJSON(data []byte) error {
	var list []string
	if err := json.Unmarshal(data, &list); err == nil {
		*n = list
		return nil
	}
	var numbered map[int]string
	if err := json.Unmarshal(data, &numbered); err != nil {
		return err
	}
	*n = make([]string, len(numbered))
	for class, name := range numbered {
		if class < 0 || class >= len(numbered) {
			return errors.New("the classes are not numbered from 0")
		}
		(*n)[class] = name
	}
	return nil
}

func (e *export) card(m *graph.Model) (*Card, error) {
	if e.task != "" && e.task != "detect" {
		return nil, fmt.Errorf(`it is an Ultralytics model for the task %.40q, and only "detect" is supported`, e.task)
	}
	c := &Card{Labels: Labels{Names: e.names}}
	if len(m.Inputs) != 1 || e.isDETR { // RT-DETR stretches its input, and its rows can pass for any YOLO's
		return c, nil
	}
	if head := e.head(e.outputShape(m)); head != "" {
		c.Head = Head{Type: head, Units: e.units}
	} else if e.task == "" { // it may be a classifier, which is normalised otherwise
		return c, nil
	}
	c.Input = Input{Color: "rgb", Fit: "letterbox", Fill: 114, Std: Numbers{255}}
	if e.channels == 1 {
		c.Input.Color = "gray"
	}
	if hasOpenSize(m.Inputs[0]) {
		c.Input.Height, c.Input.Width = e.size[0], e.size[1]
	}
	return c, nil
}

// outputShape gives the shape of the only output. Where the file leaves all of it open, a trace tells.
func (e *export) outputShape(m *graph.Model) array.Shape {
	if len(m.Outputs) != 1 {
		return nil
	}
	declared := m.Outputs[0].Shape
	if len(declared) == 3 && max(declared[1], declared[2]) != array.Open {
		return declared
	}
	in := m.Inputs[0].Type
	if in.Rank() != 4 || hasOpenSize(m.Inputs[0]) {
		in.Shape = array.Shape{1, cmp.Or(e.channels, 3), e.size[0], e.size[1]}
	}
	in.Shape = in.Shape.With(0, 1)
	if slices.Min(in.Shape) <= 0 {
		return declared
	}
	outputs, err := m.Trace([]*graph.Node{graph.Input(in)})
	if err != nil {
		return declared
	}
	return outputs[0].Shape
}

// endToEndRows is how many boxes an end-to-end model gives, unless its maker chose otherwise.
const endToEndRows = 300

// head returns the only head that agrees with both the metadata and the shape of the output, or "". With C classes:
//
//	yolov8            [1, 4+C, N]
//	yolov5            [1, N, 5+C]
//	yolo-end-to-end   [1, N, 6]
//
// The metadata says whether a model is end-to-end, except from the first exporters of YOLOv10, which have a task but no
// end2end key. Their six columns are also those of a yolov5 with one class, so then only the usual 300 rows count.
func (e *export) head(shape array.Shape) string {
	if len(shape) != 3 {
		return ""
	}
	if e.endToEnd != nil && *e.endToEnd {
		return "yolo-end-to-end"
	}
	rows, columns := shape[1], shape[2]
	fitsV8 := rows == 4+len(e.names)
	fitsV5 := columns == 5+len(e.names)
	mayBeEndToEnd := columns == 6 && e.endToEnd == nil && e.task != ""
	switch {
	case mayBeEndToEnd && !fitsV8 && (!fitsV5 || rows == endToEndRows):
		return "yolo-end-to-end"
	case mayBeEndToEnd, fitsV8 == fitsV5: // it fits two heads, or none
		return ""
	case fitsV8:
		return "yolov8"
	}
	return "yolov5"
}
