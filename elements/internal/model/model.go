// Package model lets one family of elements read the card of an infer, which belongs to another family.
package model

import (
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// A Runner is an element that runs a model, such as infer.
type Runner interface {
	// Describe returns what the model and its card say. The element must have started.
	Describe() Description
}

// A Description is what a model and its card say of it.
type Description struct {
	Path  string
	Card  *card.Card
	Shape []int // of the input that buffers feed, with -1 where it is open
}

// A Labeller is an element that gives labels, such as infer.
type Labeller interface{ Labels() []string }

// LabelsBefore returns all the labels that the models before an element can give to what they see, or nil if that is
// not known. Those of a model of sound are left out: the element that reads it names its events.
func LabelsBefore(h *pipeline.Host) (all []string) {
	for _, labeller := range pipeline.AllUpstream[Labeller](h) {
		if runner, runs := labeller.(Runner); runs && runner.Describe().Card.Input.IsSound() {
			all = append([]string{}, all...) // it is known, even if it stays empty
			continue
		}
		labels := labeller.Labels()
		if len(labels) == 0 {
			return nil
		}
		all = append(all, labels...)
	}
	return all
}

// A Detector is an element that reports objects, such as nms.
type Detector interface {
	// DetectedLabels names each class of its model, or is nil if the model's card does not.
	// The elements before it must have started.
	DetectedLabels() []string
}
