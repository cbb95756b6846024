package card

import (
	"fmt"

	"github.com/weft/weft/internal/engine/graph"
)

// placeholder is what TensorFlow's label files have on their first line, for the background that its SSDs never report.
const placeholder = "???"

// FitLabels checks the labels of a detector that picks its own classes, since its outputs do not show how many it has.
// It drops a leading "???" that makes them one too many.
func (c *Card) FitLabels(m *graph.Model) error {
	names, classes := c.Labels.Names, pickedClasses(c.Head, m)
	if classes == 0 || len(names) == 0 || len(names) == classes {
		return nil
	}
	if len(names) == classes+1 && names[0] == placeholder {
		c.Labels.Names = names[1:]
		return nil
	}
	return WrongLabelCount(len(names), classes)
}

// WrongLabelCount is the error for labels that would give classes each other's names.
func WrongLabelCount(labels, classes int) error {
	return fmt.Errorf("its labels number %d, but the model has %d classes; list one for each, from class 0",
		labels, classes)
}

// pickedClasses returns how many classes a model picks among, or 0 if it does not pick or its file does not say.
func pickedClasses(head Head, m *graph.Model) int {
	switch head.Type {
	case "postprocessed":
		return m.Classes
	case "yolo-end-to-end":
		metadata, err := m.Metadata()
		if err != nil { // a card is how one gets round damaged metadata
			return 0
		}
		if export, err := findExport(metadata); export != nil && err == nil {
			return len(export.names)
		}
	}
	return 0
}
