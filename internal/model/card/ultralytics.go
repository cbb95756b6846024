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
	units    string
}

// findExport returns nil for a model from anywhere else.
func findExport(m graph.Metadata) (*export, error) {
	properties, units := m.Properties, "pixels"
	if len(m.Files) > 0 {
		properties, units = packedProperties(m.Files[0].Text), "fractions"
	}
	if properties["names"] == "" || properties["stride"] == "" && properties["task"] == "" {
		return nil, nil
	}
	e := &export{task: properties["task"], units: units}
	e.isDETR = strings.Contains(strings.ToLower(properties["head"]+strings.Split(properties["description"], " trained on")[0]), "detr")
	read := func(key string, into any) error {
		if text := properties[key]; text != "" && unmarshalPython(text, into) != nil {
			return fmt.Errorf("%s cannot be %.40q", key, text)
		}
		return nil
	}
	var args struct{ NMS bool }
	err := cmp.Or(read("names", (*classNames)(&e.names)), read("imgsz", &e.size), read("channels", &e.channels),
		read("end2end", &e.endToEnd), read("args", &args))
	if args.NMS {
		e.endToEnd = new(true)
	}
	return e, err
}

// packedProperties reads the one dictionary that a TFLite export packs, as ONNX's properties would give it.
func packedProperties(text string) map[string]string {
	var values map[string]json.RawMessage
	if !strings.HasPrefix(text, "{") || unmarshalPython(text, &values) != nil {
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
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(n))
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
	if in.Shape = in.Shape.With(0, 1); slices.Min(in.Shape) > 0 {
		if outputs, err := m.Trace([]*graph.Node{graph.Input(in)}); err == nil {
			return outputs[0].Shape
		}
	}
	return declared
}

// endToEndRows is how many boxes an end-to-end model gives, unless its maker chose otherwise.
const endToEndRows = 300

// head returns the only head that agrees with both the metadata and the output, or "".
func (e *export) head(shape array.Shape) string {
	if len(shape) != 3 {
		return ""
	}
	rows, columns, classes := shape[1], shape[2], len(e.names)
	mayBeEndToEnd := columns == 6 && e.endToEnd == nil && e.task != ""
	switch v8, v5 := rows == 4+classes, columns == 5+classes; {
	case e.endToEnd != nil && *e.endToEnd, mayBeEndToEnd && !v8 && (!v5 || rows == endToEndRows):
		return "yolo-end-to-end"
	case mayBeEndToEnd, v8 == v5:
		return ""
	case v8:
		return "yolov8"
	}
	return "yolov5"
}
